"""The forms beyond 绝句 and 律诗: from the request to the poem, and back through the checker."""

import random
import re
from itertools import product

import numpy as np
import pytest

from poetgen import PoetgenError
from poetgen.constraints.lattice import Lattice
from poetgen.constraints.lead_in import leads
from poetgen.options import options_of
from poetgen.strategies import strategies
from poetgen.verse.books import find_book
from poetgen.verse.checker import check
from poetgen.verse.forms import all_variants, find_form, variants
from poetgen.verse.judging import judge
from poetgen.verse.layout import lay_out_request
from poetgen.verse.meter import meter_of
from poetgen.verse.notation import write_stanzas
from poetgen.verse.parallelism import unanswered
from poetgen.verse.shapes import regulated
from tests.helpers import SPRING_VIEW, STORK_TOWER, STRATEGIES, WHITE_EMPEROR, faults

SHAPES = {
    "五排": ({"lines": 10}, (5,) * 10),
    "七排": ({}, (7,) * 12),
    "五古": ({"lines": 6}, (5,) * 6),
    "七古": ({"lines": 4, "variant": "平韵"}, (7,) * 4),
    "六绝": ({}, (6,) * 4),
    "对联": ({"length": "11"}, (4, 7, 4, 7)),
    "春联": ({"length": "5"}, (5, 5, 4)),
}


def lengths(poem):
    return tuple(map(len, poem.lines))


def quick(strategy):
    known = options_of(strategies()[strategy])
    return {"strategy": strategy} | {name: 4 for name in ("beam_size", "rounds") if name in known}


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_form_under_every_strategy(tiny_poet, strategy):
    for form, (options, shape) in SHAPES.items():
        (poem,) = tiny_poet.generate(form=form, seed=0, **quick(strategy), **options)
        assert (poem.form, lengths(poem)) == (form, shape)
        assert faults(poem) == [] and not re.search(r"(\w).+\1", poem.text, re.DOTALL), poem.text


def test_a_long_poem_needs_no_more_options_than_a_short_one():
    widths = {max(map(len, meter_of(regulated(5, lines), "standard", rescue=True))) for lines in (4, 8, 48)}
    assert len(widths) == 1


def test_the_lattice_keeps_exactly_the_cheapest_paths():
    form, rng = regulated(5, 4), np.random.default_rng(0)
    lattice = Lattice.of(form, meter_of(form, "standard", rescue=True))

    def paths(each):
        every = product(*map(np.flatnonzero, each.live))
        return {path for path in every if all(each.links[n, path[n], path[n + 1]] for n in range(3))}

    for _ in range(20):
        costs = rng.integers(0, 2, lattice.live.shape).astype(float)
        totals = {path: costs[range(4), path].sum() for path in paths(lattice)}
        assert paths(lattice.cheapest(costs)) == {path for path in totals if totals[path] == min(totals.values())}


@pytest.mark.parametrize("length", range(4, 31))
def test_couplets_of_every_length(tiny_poet, length):
    (poem,) = tiny_poet.generate(form="对联", length=str(length), strategy="top-p", seed=length)
    half = len(poem.lines) // 2
    assert sum(lengths(poem)) == 2 * length and lengths(poem)[:half] == lengths(poem)[half:]
    assert faults(poem) == []
    assert not unanswered("".join(poem.lines[:half]), "".join(poem.lines[half:]))


@pytest.mark.parametrize(
    ("line", "is_upper"),
    [
        ("山外青山楼外楼", False),
        ("春满乾坤福满门", False),
        ("海纳百川", False),
        ("无边落木萧萧下", True),
        ("海纳百川，有容乃大", True),
        ("春回大地，福满万家门", False),
        ("风声雨声读书声，声声入耳", True),
        ("上联：一二三四五六七八九", True),
    ],
)
def test_a_given_line_is_answered_in_its_own_shape(tiny_poet, line, is_upper):
    given = line.removeprefix("上联：").split("，")
    for poem in tiny_poet.generate(form="对联", template=line, strategy="top-p", n=4, seed=0):
        upper, lower = poem.lines[: len(given)], poem.lines[len(given) :]
        own, answer = map("".join, (upper, lower) if is_upper else (lower, upper))
        assert own == "".join(given) and list(map(len, upper)) == list(map(len, lower))
        assert ("P" if is_upper else "Z") in find_book("平水韵").tones_in_line((lower if is_upper else upper)[-1])[-1][
            0
        ]
        assert [answer.index(each) for each in answer] == [own.index(each) for each in own]
        assert not set(own) & set(answer)


def test_the_old_couplet_names_answer_either_line_too(tiny_poet):
    (poem,) = tiny_poet.generate(form="couplet7", template="山外青山楼外楼", strategy="greedy")
    assert poem.lines[1] == "山外青山楼外楼" and faults(poem, "standard") == []


def test_a_doubled_keyword_is_answered(tiny_poet):
    (poem,) = tiny_poet.generate(form="对联", keywords=["萧萧"], strategy="greedy")
    assert "萧萧" in poem.text and faults(poem) == []


def test_a_banner_for_a_finished_pair(tiny_poet):
    (poem,) = tiny_poet.generate(form="春联", template="天增岁月人增寿，春满乾坤福满门", strategy="greedy")
    assert poem.text == f"天增岁月人增寿，春满乾坤福满门。\n{poem.lines[2]}" and len(poem.lines[2]) == 4


@pytest.mark.parametrize(
    ("options", "name", "shape"),
    [
        ({"template": "海纳百川，____。"}, "对联", (4, 4)),
        ({"template": "山_____，______，______，______"}, "六绝", (6,) * 4),
        ({"template": "，".join(["山____"] * 10)}, "五排", (5,) * 10),
        ({"form": "五古", "template": "，".join(["山____"] * 14)}, "五古", (5,) * 14),
        ({"form": "五古", "template": STORK_TOWER}, "五古", (5,) * 8),
        ({"form": "七排", "acrostic": "一二三四五六七八九十百千万"}, "七排", (7,) * 14),
        ({"form": "集句", "lines": 8}, "集句", (7,) * 8),
        ({"form": "集句", "lines": 8, "variant": "五律"}, "集句", (5,) * 8),
        ({"form": "集句", "acrostic": "一二三四五"}, "集句", (7,) * 8),
        ({"form": "集句", "template": "白日依山尽，"}, "集句", (5,) * 4),
        ({"lines": 10}, "七排", (7,) * 10),
        ({"length": "４＋５"}, "对联", (4, 5, 4, 5)),
        ({"form": "对联", "template": "春风__，_____；____，____家"}, "对联", (4, 5, 4, 5)),
        ({"form": "对联", "template": "春风"}, "对联", (7, 7)),
        ({"form": "对联", "template": "春风得意", "length": "7"}, "对联", (7, 7)),
    ],
)
def test_the_shape_that_a_request_comes_to(options, name, shape):
    form = lay_out_request(**options).form
    assert (form.name, form.lengths) == (name, shape)


def test_an_ambiguous_template_says_what_it_was_taken_for():
    assert "七绝" in lay_out_request(template="孤舟").notes[0]
    assert lay_out_request(template="孤舟___，_____，_____，_____").notes == ()
    assert lay_out_request(template="孤舟", form="五绝").notes == ()


def test_the_rhyme_or_the_template_chooses_the_variant():
    requests = ({}, {"rhyme": "东"}, {"rhyme": "月"}, {"template": "_____，_____，_____，____山"})
    assert [lay_out_request(form="五古", **each).form.variant for each in requests] == ["仄韵", "平韵", "仄韵", "平韵"]


def test_an_acrostic_of_two_heads_a_couplets_lines():
    assert lay_out_request(form="对联", length="4+7", acrostic="福寿").typed == {0: "福", 11: "寿"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"form": "五排", "lines": 11}, "even number from 10 to 48"),
        ({"form": "七古", "lines": 1000}, "even number from 4 to 34"),
        ({"form": "五律", "lines": 12}, "五排"),
        ({"form": "集句", "lines": 6}, "4 or 8"),
        ({"lines": 0}, "even number"),
        ({"form": "对联", "length": "31"}, "4 to 30"),
        ({"form": "对联", "length": "4+0"}, "4 to 30"),
        ({"form": "对联", "length": "seven"}, "4 to 30"),
        ({"form": "对联", "template": "山" * 31}, "4 to 30"),
        ({"form": "七绝", "length": "7"}, "no effect"),
        ({"form": "七绝", "variant": "仄韵"}, "no variants"),
        ({"form": "五古", "variant": "9"}, "仄韵, 平韵"),
        ({"variant": "1"}, "needs --form"),
        ({"form": "六绝", "pattern": "aBbA"}, "no effect"),
        ({"answer": "白日依山尽，黄河入海流。欲穷千里目，更上一层。"}, "Line 4"),
        ({"answer": "白日依山尽，黄河入海流。"}, "rhymes"),
        ({"answer": "hello"}, "--answer"),
        ({"answer": STORK_TOWER, "form": "七绝"}, "七绝"),
        ({"answer": STORK_TOWER, "rhyme": "东"}, "settles"),
        ({"answer": STORK_TOWER, "pattern": "ABbA"}, "first line"),
        ({"answer": STORK_TOWER, "template": "_____，____风"}, "流"),
    ],
)
def test_a_shape_that_cannot_be(options, cause):
    with pytest.raises(PoetgenError, match=cause):
        lay_out_request(**options)


@pytest.mark.parametrize(
    ("original", "form", "rhymes"),
    [
        (WHITE_EMPEROR, "七绝", "间还_山"),
        (SPRING_VIEW, "五律", "_深_心_金_簪"),
        ("千山鸟飞绝，万径人踪灭。孤舟蓑笠翁，独钓寒江雪。", "五古", "绝灭_雪"),
        ("昨夜雨疏风骤，浓睡不消残酒。试问卷帘人，却道海棠依旧。知否，知否？应是绿肥红瘦。", "如梦令", "骤酒_旧否否瘦"),
    ],
)
def test_an_answer_keeps_the_form_and_the_rhymes(tiny_poet, original, form, rhymes):
    for poem in tiny_poet.generate(answer=original, strategy="top-p", n=6, seed=0):
        assert poem.form == form and faults(poem, "standard") == []
        assert all(rhyme in ("_", line[-1]) for rhyme, line in zip(rhymes, poem.lines, strict=True))
        assert (1 in check(poem.lines).rhymes) == (rhymes[0] != "_") or form == "五古"


def test_an_answers_lines_lead_into_its_rhymes(tiny_poet):
    assert "青" in leads()["山"] and "人" not in leads()["山"]
    for poem in tiny_poet.generate(answer=WHITE_EMPEROR, strategy="top-p", n=10, seed=0):
        assert poem.lines[3][-2] in leads()["山"]


def test_a_forms_customs_are_kept_and_judged(tiny_poet, tmp_path):
    stanza = "中仄平平仄1!。中平仄1^。仄1=、仄1=。中仄平平，中平中仄&，中仄平平仄1?。"
    (tmp_path / "own.yaml").write_text(f"stanzas:\n  - {stanza}\n", encoding="utf-8")
    form, book = find_form(str(tmp_path / "own.yaml")), find_book("词林正韵")
    assert write_stanzas(form)[0].replace("!", "") == stanza.replace("!", "")
    for poem in tiny_poet.generate(form=str(tmp_path / "own.yaml"), strategy="top-p", n=8, seed=0):
        assert len({line[-1] for line in poem.lines[:4]}) == 1
        assert book.is_entering(poem.lines[0][-1]) and book.is_entering(poem.lines[6][-1])
        assert not unanswered(*poem.lines[4:6]) and judge(poem.lines, form, "strict").regular
    broken = ["夜静春山去", "归何处", "处", "处", "白日青山", "何当不得", "万里长江月"]
    assert {fault.rule for fault in judge(broken, form, "strict").faults} == {"入声", "叠句"}
    assert {note.rule for note in judge(broken, form).notes} >= {"入声", "叠句", "对仗"}


def test_variants_are_written_as_asked(tiny_poet):
    others = [form for form in all_variants() if form.writable and form is not variants(form)[0]]
    for form in random.Random(0).sample(others, 12):
        (poem,) = tiny_poet.generate(form=form.name, variant=form.variant, strategy="greedy")
        assert lengths(poem) == form.lengths and judge(poem.lines, form, "strict").regular, form.title
    with pytest.raises(PoetgenError, match="known only to `check`"):
        form = next(form for form in all_variants() if not form.writable and form.variant)
        lay_out_request(form=form.name, variant=form.variant)


def test_the_catalogue_is_searched_and_sorted(tiny_cli):
    def listed(*arguments):
        return tiny_cli("forms", *arguments, "--json").rows

    sizes = [sum(row["lengths"]) for row in listed("--sort", "length")]
    uses = [row["poems"] for row in listed() if row["family"] == "tune"]
    assert sizes == sorted(sizes) and uses == sorted(uses, reverse=True) and len(listed("--all")) > len(sizes)
    assert {"临江仙", "西江月", "念奴娇"} <= {row["name"] for row in listed("江")}  # the last by its alias 酹江月
    assert {"七律", "玉楼春"} <= {row["name"] for row in listed("--search", "56")}
    assert "渔歌子" in [row["name"] for row in listed("--search", "7+7+3+3")]
    assert listed("五古", "--variant", "2")[0]["variant"] == "平韵" and "--variant" in tiny_cli("forms", "临江仙").out
    assert tiny_cli("forms", "--search", "没有这个").status == 2
