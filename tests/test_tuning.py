import pytest

from poetgen.corpus.prepare import Corpus, Split
from poetgen.corpus.records import CleanPoem
from poetgen.critic.features import with_subject
from poetgen.critic.ratings import Rating, grouped, ratings_for_critic, read_ratings
from poetgen.engines.loading import load_engine
from poetgen.training import epochs
from scripts.rating import tune as tuning
from tests.helpers import SPRING_VIEW, STORK_TOWER

POEMS = [
    CleanPoem(STORK_TOWER, "五绝", "江上"),
    CleanPoem("春风吹柳岸，细雨湿芳洲。独立无人问，江天一叶舟。", "五绝", "江上"),
]


def lead_of_the_first(folder):
    engine = load_engine(folder, "cpu")
    first, second = engine.score([with_subject(engine, poem) for poem in POEMS])
    return second.costs.sum() - first.costs.sum()


@pytest.mark.parametrize(("scores", "sign"), [((8, 2), 1), ((2, 8), -1)])
def test_tuning_makes_the_better_rated_poem_likelier(tiny_models, tmp_path, monkeypatch, scores, sign):
    monkeypatch.setattr(epochs, "written_poems", list)
    monkeypatch.setattr(tuning, "GROUPS_A_STEP", 1)
    corpus = Corpus()
    corpus.split = Split([CleanPoem(SPRING_VIEW, "五律")], [], [])
    ratings = [Rating(poem, score, str(n)) for n in range(10) for poem, score in zip(POEMS, scores, strict=True)]
    assert len(list(tuning.tune(tiny_models / "causal", tmp_path / "tuned", ratings, corpus))) == 10
    assert sign * (lead_of_the_first(tmp_path / "tuned") - lead_of_the_first(tiny_models / "causal")) > 0.05


def test_the_critic_takes_the_newest_round_whole_and_a_group_has_one_title():
    ratings, taken = read_ratings(), ratings_for_critic()
    newest = ratings[-1].group.split()[0]
    assert {rating for rating in ratings if rating.group.split()[0] == newest} < set(taken) < set(ratings)
    assert all(len({taken[n].poem.title for n in group}) == 1 for group in grouped([each.group for each in taken]))
