import random
import shutil

import numpy as np
import pytest

from poetgen import Poet
from poetgen.corpus.records import CleanPoem
from poetgen.critic import ratings as stored
from poetgen.critic.critic import CRITIC_FILE, Critic, Stack, network
from poetgen.critic.features import FIGURES, Features, features
from poetgen.critic.fitting import fit
from poetgen.critic.negatives import REAL, real_and_spoiled
from poetgen.critic.ratings import Rating, rank_correlation, read_ratings
from poetgen.engines.checksums import save_tensors
from tests.helpers import SPRING_VIEW, STORK_TOWER


def linear(weights, bias):
    """A network whose score is `weights` times the mean of the characters' features, and `bias`."""
    nothing = np.zeros((1, 1))
    rest = {"mean": nothing, "end": nothing, "line_bias": nothing[0], "line": nothing[0], "direct": np.ones(1)}
    return {"character": weights[:, None], "character_bias": np.array([1e3]), "bias": np.array([bias - 1e3]), **rest}


@pytest.mark.parametrize(("narrow", "broad", "score"), [(5, 5.8, 5), (5, 3, 5), (2, 6.5, 6.5), (-3, -4, 1)])
def test_the_broad_network_speaks_only_far_above_the_narrow(narrow, broad, score):
    critic = Critic(linear(np.zeros(3), narrow), linear(np.zeros(3), broad))
    assert critic.scores([Features(np.ones((7, 3)), np.array([3, 4]))]) == pytest.approx([score], abs=0.001)
    assert critic.for_generated().scores([Features(np.ones((7, 3)), np.array([3, 4]))]) == pytest.approx(
        [max(1, narrow)], abs=0.001
    )


def test_the_default_takes_the_finalist_that_the_critic_likes(tiny_models, tmp_path):
    folder = shutil.copytree(tiny_models / "causal", tmp_path / "model")
    poet, options = Poet.load(folder), {"form": "五绝", "title": "秋江", "seed": 0}
    (plain,) = poet.generate(**options)
    assert plain.lines == poet.generate(**options, strategy="guided")[0].lines and poet.score(plain)[0].critic is None

    (read,) = features(poet.model, [CleanPoem(plain.text.replace("\n", ""), "五绝", "秋江", occasion=plain.occasion)])
    seen = read.characters.astype(float).mean(0)
    weights = np.zeros_like(seen)
    weights[FIGURES:] = -seen[FIGURES:]  # it dislikes whatever is like that poem
    weights *= 40 / (weights @ weights)
    Critic(*[linear(weights, 2 - float(weights @ seen))] * 2).save(folder)
    (chosen,) = poet.generate(**options)
    assert chosen.lines != plain.lines and chosen.details["critic"] > 2
    scores = [score.critic for score in poet.score([plain, chosen])]
    assert scores == pytest.approx([2, chosen.details["critic"]], abs=0.05)


def test_the_fit_learns_a_taste_for_line_ends_whatever_each_readers_scale():
    rng = np.random.default_rng(0)
    shapes = [np.array(lengths) for lengths in ((5, 5), (7, 3, 4))]
    poems = [Features(rng.normal(3, 2, (shapes[n % 2].sum(), FIGURES + 2)), shapes[n % 2]) for n in range(4000)]
    taste = np.array([poem.characters[poem.lengths.cumsum() - 1, 0].mean() for poem in poems])
    scores = (4 + taste / 2 + rng.normal(0, 0.5, 400).repeat(10)).tolist()
    groups = [str(index // 10) for index in range(4000)]
    critic = fit([Rating(CleanPoem("", ""), *each) for each in zip(scores, groups, strict=True)][:3500], poems[:3500])
    predicted, unseen = np.array(critic.scores(poems[3500:])), np.array(scores[3500:])
    assert rank_correlation(unseen, predicted, groups[3500:]) > 0.9
    assert predicted.mean() == pytest.approx(unseen.mean(), abs=0.3)
    assert rank_correlation(unseen, -unseen, groups[3500:]) == pytest.approx(-1)
    assert network(critic.narrow, Stack.of(poems[3500:3504])) == pytest.approx(predicted[:4], abs=1e-4)  # padded


def test_a_spoiled_poem_differs_in_its_own_way_and_scores_less():
    other = CleanPoem("春风吹柳岸，细雨湿芳洲。独立无人问，江天一叶舟。", "五绝", "江上")
    poems = [CleanPoem(STORK_TOWER, "五绝", "登鹳雀楼"), other] * 40 + [CleanPoem(SPRING_VIEW, "五律", "春望")]
    ratings = [each for each in real_and_spoiled(poems, 60, random.Random(0)) if each.group.startswith("pair")]
    most = {"line": 5, "rhyme": 1, "title": 0, "half": 10, "order": 20}
    for real, spoiled in zip(ratings[::2], ratings[1::2], strict=True):
        assert real.score == REAL > spoiled.score and real.group == spoiled.group and real.poem != spoiled.poem
        assert sum(a != b for a, b in zip(real.poem.text, spoiled.poem.text, strict=True)) <= most[spoiled.source]
        assert (real.poem.title != spoiled.poem.title) == (spoiled.source == "title")
    assert {rating.source for rating in ratings[1::2]} == set(most)


def test_learn_critic_fits_any_model_from_the_shipped_ratings(tiny_cli, tiny_models, tmp_path, monkeypatch):
    ratings = read_ratings()
    assert all(1 <= rating.score <= 10 and rating.weakest <= len(rating.poem.lines) for rating in ratings)
    monkeypatch.setattr(stored, "ratings_for_critic", lambda: ratings[: 40 * 400 : 40])
    folder = shutil.copytree(tiny_models / "causal", tmp_path / "model")
    assert "among one search's poems" in tiny_cli("learn-critic", "--model", folder, "--spoiled", 0).out
    assert 1 <= tiny_cli("score", STORK_TOWER, "--model", folder, "--json").rows[0]["critic"] <= 10
    assert "already exists" in tiny_cli("learn-critic", "--model", folder).err
    save_tensors(folder / CRITIC_FILE, {"weights": np.zeros(3)})
    assert "learn-critic" in tiny_cli("score", STORK_TOWER, "--model", folder).err
