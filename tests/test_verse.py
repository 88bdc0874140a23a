"""The masks against the checker, which shares none of their logic."""

import random

import pytest

from poetgen import PoetgenError, Request
from poetgen.options import options_of
from poetgen.strategies import strategies
from poetgen.verse.books import BOOKS, find_book
from poetgen.verse.checker import check
from poetgen.verse.forms import find_form, tunes
from poetgen.verse.judging import judge
from tests.helpers import STRATEGIES, faults, repeated


def hot(strategy):
    return {
        "strategy": strategy,
        **({"temperature": 1.5} if "temperature" in options_of(strategies()[strategy]) else {}),
    }


@pytest.mark.parametrize("form", ["五绝", "七绝", "五律", "七律", "菩萨蛮"])
@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_strategy_writes_strict_original_verse(tiny_poet, form, strategy):
    for poem in tiny_poet.generate(
        form=form, n=2 if strategy in ("auto", "guided", "mask-predict") else 10, seed=0, **hot(strategy)
    ):
        verdict = check(poem.lines, "strict", form=find_form(form))
        assert verdict.faults == []
        assert [note for note in verdict.notes if note.rule in ("罕读", "未收")] == []
        assert not repeated(poem)
        assert not any(line in tiny_poet.model.lines for line in poem.lines)


def test_tunes_of_every_kind_can_be_written(tiny_poet):
    unusual = [tune for tune in tunes() if tune.echoes or tune.rhyme_echoes or max(tune.rhymes) > 3]
    chosen = [*unusual, *random.Random(0).sample(tunes(), 12)]
    results = tiny_poet.write_batch(Request(form=tune.name, strategy="greedy") for tune in chosen)
    for tune, result in zip(chosen, results, strict=True):
        (poem,) = result.poems
        assert judge(poem.lines, tune, "strict").faults == [] and not repeated(poem), tune.name


def test_a_rhyme_that_changes_takes_another_class(tiny_poet):
    form = find_form("钗头凤")
    for poem in tiny_poet.generate(form="钗头凤", strategy="top-p", n=20, seed=0):
        rhymes = judge(poem.lines, form, "strict").rhymes
        assert rhymes[form.rhymes.index(1) + 1] != rhymes[form.rhymes.index(2) + 1]


@pytest.mark.parametrize("book", BOOKS)
@pytest.mark.parametrize("form", ["七律", "西江月"])
def test_every_book(tiny_poet, book, form):
    for poem in tiny_poet.generate(form=form, rhyme_book=book, n=10, seed=0, **hot("top-k")):
        assert faults(poem, book=book) == []


@pytest.mark.parametrize("rhyme", ["江", "三江", "上平三江", "窗"])
def test_a_thin_rhyme_class_and_a_fixed_pattern(tiny_poet, rhyme):
    for poem in tiny_poet.generate(form="七律", rhyme=rhyme, pattern="平起入韵", n=6, seed=0, **hot("top-p")):
        verdict = check(poem.lines, "strict")
        assert verdict.regular and verdict.pattern == "平起入韵" and set(verdict.rhymes.values()) == {"江"}


def test_the_search_chooses_among_patterns_and_rhymes(tiny_poet):
    verdicts = [check(poem.lines) for poem in tiny_poet.generate(form="五绝", n=200, seed=0, **hot("top-p"))]
    assert len(verdicts) == 200 and all(verdict.regular for verdict in verdicts)
    assert len({verdict.pattern for verdict in verdicts}) == 4
    assert len({verdict.rhymes[2] for verdict in verdicts}) > 15


def test_standard_and_none_loosen_the_rules(tiny_poet):
    options = {"form": "五律", "n": 40, "seed": 0, "strategy": "top-p"}
    standard = tiny_poet.generate(rules="standard", **options)
    assert not any(faults(poem, "standard") for poem in standard) and any(faults(poem) for poem in standard)
    assert any(faults(poem, "standard") for poem in tiny_poet.generate(rules="none", **options))
    assert any(repeated(poem) for poem in tiny_poet.generate(allow_repeats=True, **options))


def test_keywords_appear_without_the_rules_too(tiny_poet):
    for poem in tiny_poet.generate(
        form="line7", rules="none", keywords=["梅花", "故乡", "雪"], strategy="top-p", n=20, seed=0
    ):
        assert all(word in poem.text for word in ("梅花", "故乡", "雪"))


def test_a_users_own_form(tiny_poet, tmp_path):
    path = tmp_path / "own.yaml"
    path.write_text(
        "name: 小令\nstanzas:\n  - 平仄仄, 仄平平1。\n  - .z.ppz2。 中仄2。 中平中仄仄平平1。\n", encoding="utf-8"
    )
    (poem,) = tiny_poet.generate(form=str(path), strategy="beam")
    assert [len(line) for line in poem.lines] == [3, 3, 6, 2, 7] and poem.text.count("\n") == 1
    assert check(poem.lines, "strict", form=find_form(str(path))).regular


def random_request(rng):
    form = find_form(
        rng.choice(["五绝", "七绝", "五律", "七绝", "line7", "couplet5", "六绝", "如梦令", "忆江南", "浣溪沙"])
    )
    strategy = rng.choice(STRATEGIES)
    words = "梅花 故乡 明月 秋 洞庭湖 春风 桃花 长安 一片冰心 鑫 萧萧 白发 生长 看".split()
    options = {"form": form.name, "seed": rng.randrange(100), "rhyme_book": rng.choice(list(BOOKS)), **hot(strategy)}
    if "beam_size" in options_of(strategies()[strategy]):
        options["beam_size"] = 4
    if strategy == "mask-predict":
        options["rounds"] = 3
    options["keywords"] = rng.sample(words, rng.choice([0, 1, 2, 4]))
    fixed = {}
    if rng.random() < 0.5:
        fixed = {rng.randrange(form.size): rng.choice("山水风月花雪鑫长看中一") for _ in range(rng.randint(1, 4))}
        options["template"] = "，".join(form.split("".join(fixed.get(at, "_") for at in range(form.size))))
    if rng.random() < 0.3:
        options["acrostic"] = "".join(rng.sample("张三丰李龙飞", min(2, len(form.lengths))))
        options["acrostic_at"] = rng.choice(["head", "end", "diagonal"])
    if rng.random() < 0.2:
        options["rhyme"] = rng.choice("东江阳先")
    return options, fixed


@pytest.mark.parametrize("seed", range(8))
def test_any_request_gives_poems_that_meet_it_or_a_named_conflict(tiny_poet, seed):
    rng, written = random.Random(seed), 0
    for options, fixed in (random_request(rng) for _ in range(15)):
        try:
            result = tiny_poet.write(Request(**options))
        except PoetgenError as error:
            assert any(cause in str(error) for cause in ("rhyme", "keyword", "acrostic")), options
            continue
        written += 1
        (poem,), form = result.poems, find_form(options["form"])
        text = "".join(poem.lines)
        assert tuple(map(len, poem.lines)) == form.lengths
        assert all(text[position] == character for position, character in fixed.items()), options
        assert all(any(word in line for line in poem.lines) for word in options["keywords"]), options
        supplied = "".join([*fixed.values(), *options["keywords"], options.get("acrostic", "")])
        assert repeated(poem) <= set(supplied), options
        found = judge(poem.lines, form, "strict", find_book(options["rhyme_book"])).faults
        if not fixed and "acrostic" not in options:
            assert found == [], options
        assert len(poem.notes) == len(found) or form.opposed, options
    assert written >= 9
