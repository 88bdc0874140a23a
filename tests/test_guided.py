"""The guided beam's terms of merit, each on the tiny model."""

from dataclasses import replace

import numpy as np
import pytest

from poetgen import Request
from poetgen.corpus.line_index import LineIndex
from poetgen.corpus.phrases import pair_counts
from poetgen.engines.prompt import interleave
from poetgen.scorers.formulas import Formulas
from poetgen.scorers.near_copy import NearCopy
from poetgen.scorers.parallel import Parallel
from poetgen.scorers.scenery import Scenery
from poetgen.scorers.subject import Subject
from poetgen.scorers.wording import Fresh, Natural
from poetgen.search.steps import Beam
from poetgen.strategies.guided import Guided
from poetgen.verse.parallelism import line_score


def written(poet, *scorers, **options):
    strategy = Guided(beam_size=8, temperature=0.001, scorers=scorers)
    (task,) = poet.run([Request(**{"form": "五绝", "title": "秋江", "seed": 0, **options}, strategy=strategy)])
    return task, task.ranked()[0].candidate.tokens


def merit(poet, scorer, prefix, character, logp=0, **options):
    """The scorer's term for one character after a prefix."""
    task, _ = written(poet, **options)
    task.found.clear()
    (search,) = task.next_searches()
    search.begin()
    tokens, logp = (
        np.array([[poet.alphabet.ids[each] for each in prefix]]),
        np.full((1, poet.alphabet.size), logp, "f4"),
    )
    table = scorer.start(search)(Beam(tokens, None, None, logp, None, None, {}, {}))
    return table[0, poet.alphabet.ids[character]]


def cost(poet, prompt, tokens):
    return poet.model.score([interleave(poet.model.glue(prompt), tokens)])[0].costs.sum()


def test_the_subject_term_favours_what_the_title_makes_likelier(tiny_poet):
    def gain(*scorers):
        task, tokens = written(tiny_poet, *scorers)
        return cost(tiny_poet, replace(task.prompt, title="", occasion=""), tokens) - cost(
            tiny_poet, task.prompt, tokens
        )

    assert gain(Subject(weight=20)) > gain() > gain(Subject(weight=-20))


def test_a_formula_is_charged_unless_the_title_has_it(tiny_poet):
    assert merit(tiny_poet, Formulas(), "不知", "何") < merit(tiny_poet, Formulas(), "不知", "楼") == 0
    assert merit(tiny_poet, Formulas(), "不知", "何", title="不知何处") == 0


def test_a_surprising_character_is_charged(tiny_poet):
    assert merit(tiny_poet, Natural(), "白", "日", logp=-9) < merit(tiny_poet, Natural(), "白", "日", logp=-3) == 0


def test_a_stock_pair_and_a_doubled_character_are_charged(tiny_poet):
    assert merit(tiny_poet, Fresh(), "不", "知") < merit(tiny_poet, Fresh(), "不", "山") == 0
    assert merit(tiny_poet, Fresh(), "不", "知", title="贺新婚") == 0
    assert merit(tiny_poet, Fresh(weight=0), "山", "山") < 0


def test_a_line_that_ends_in_no_word_is_charged(tiny_poet):
    assert "山楼" in pair_counts() and "山忧" not in pair_counts()
    assert merit(tiny_poet, Natural(), "白日依山", "楼") == 0 > merit(tiny_poet, Natural(), "白日依山", "忧")
    assert merit(tiny_poet, Natural(), "白日山", "忧") == 0


@pytest.mark.parametrize(
    ("title", "prefix", "clashes", "fits"),
    [("秋夜", "一片桃", "花", "山"), ("江上", "细雨明", "月", "朝"), ("江上", "夜深斜", "阳", "月")],
)
def test_a_season_hour_or_weather_that_clashes_is_charged(tiny_poet, title, prefix, clashes, fits):
    assert merit(tiny_poet, Scenery(), prefix, clashes, title=title) < 0
    assert merit(tiny_poet, Scenery(), prefix, fits, title=title) == 0


def test_the_parallel_term_makes_the_middle_couplets_answer(tiny_poet):
    def answering(*scorers):
        task, tokens = written(tiny_poet, *scorers, form="五律")
        lines = task.spec.form.split(task.spell(tokens))
        return line_score(lines[2], lines[3]) + line_score(lines[4], lines[5])

    assert answering(Parallel(weight=5)) > answering() + 10


def test_every_built_in_term_is_a_reward_or_a_charge_as_named():
    weights = [value for scorer in Guided().scorers for value in vars(scorer).values()]
    assert weights and min(weights) >= 0


@pytest.mark.parametrize("place", [2, 6])
def test_a_line_one_character_from_a_corpus_line_is_avoided(tiny_poet, monkeypatch, place):
    options = {"form": "line7", "title": "秋江"}
    task, tokens = written(tiny_poet, **options)
    line = task.spell(tokens)
    logp = tiny_poet.model.decoder([interleave(task.glue[: place + 1], tokens[: place + 1])[0][:-1]], 1, 1).logp[0, 0]
    rival = next(each for token in np.argsort(-logp) if (each := tiny_poet.alphabet.characters[token]) not in line)
    monkeypatch.setattr(tiny_poet.model, "lines", LineIndex.build([line[:place] + rival + line[place + 1 :]]))
    assert written(tiny_poet, **options)[1] == tokens != written(tiny_poet, NearCopy(weight=50), **options)[1]
