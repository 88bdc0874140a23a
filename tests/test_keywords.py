"""Keywords with a template are placed whenever a place exists. Real poems show that one does."""

import random

import pytest

from poetgen import PoetgenError, Request
from poetgen.constraints.verse import verse_rules
from poetgen.paths import DATA
from poetgen.resolving.resolve import resolve
from poetgen.text.verse import parse_verse
from poetgen.verse.checker import check
from scripts.measure.templates import solvable_requests
from tests.helpers import faults


def test_keywords_cut_from_a_real_poem_find_a_place_in_what_is_left(tiny_poet):
    rows = (DATA / "held_out_sample.txt").read_text(encoding="utf-8").splitlines()
    requests = list(solvable_requests((parse_verse(row).lines for row in rows), random.Random(0)))
    assert len(requests) > 30
    for request, result in zip(requests, tiny_poet.write_batch(requests), strict=True):
        assert not isinstance(result, PoetgenError), (request.template, request.keywords)
        (poem,) = result.poems
        assert all(any(word in line for line in poem.lines) for word in request.keywords)
        assert all(own in ("_", new) for own, new in zip(request.template, "，".join(poem.lines), strict=True))
        assert faults(poem) == [], poem.text


def test_a_keyword_may_have_to_be_the_rhyme(tiny_poet):
    template = "风雪满__，相思___。__霜__，__后来惭。"
    (poem,) = tiny_poet.generate(template=template, keywords=["江南", "萧萧"], strategy="greedy")
    assert "江南" in poem.text and "萧萧" in poem.text and faults(poem) == []


def test_a_keyword_may_complete_a_line_of_the_corpus(tiny_poet):
    (poem,) = tiny_poet.generate(template="白日依山尽，__入海流", keywords=["黄河"], strategy="greedy")
    assert "黄河" in poem.text
    (poem,) = tiny_poet.generate(template="白日依山尽，__入海流。欲穷千里目，更上一层楼。", keywords=["黄河"])
    assert poem.lines[1] == "黄河入海流"


@pytest.mark.parametrize(
    ("words", "cause"), [(["梅花"], "tones and rhyme"), (["洞庭湖"], "no room"), (["层楼", "山楼"], "cannot all")]
)
def test_where_no_place_exists_the_cause_is_named(tiny_poet, words, cause):
    with pytest.raises(PoetgenError, match=cause):
        tiny_poet.generate(template="白日依山尽，黄河入海流。欲穷千里目，更上一__。", keywords=words)


def test_the_users_characters_keep_the_readings_and_the_rescue_that_they_need(tiny_poet):
    for poem in tiny_poet.generate(template="野火烧不_，_____。", form="五绝", strategy="top-p", n=8, seed=0):
        assert faults(poem) == [] and check(poem.lines).has_note("拗救")


def test_no_word_takes_a_rare_reading_away(tiny_poet):
    rules = verse_rules(
        resolve(Request(form="五绝", template="_____，_____，_____，白日当_窗")), tiny_poet.alphabet, None
    )
    (mask,) = next(each for each in rules.constraints if each.name == "reading").masks[18]
    assert not mask[tiny_poet.alphabet.ids["时"]] and mask[tiny_poet.alphabet.ids["梅"]]
