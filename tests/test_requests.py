"""Saying what the poem should be."""

import json
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest

from poetgen import ConflictError, PoetgenError, Request
from poetgen.text.script import simplify
from poetgen.text.traditional import to_traditional
from poetgen.verse.books import find_book
from poetgen.verse.layout import lay_out_request
from poetgen.verse.rules import can_be_word
from tests.helpers import SEARCHES, STRATEGIES, faults, process

each_strategy = pytest.mark.parametrize("strategy", STRATEGIES)


@each_strategy
def test_four_keywords_appear_whole_at_a_phrase(tiny_poet, strategy):
    words = ["梅花", "故乡", "洞庭湖", "雪"]
    for poem in tiny_poet.generate(keywords=words, strategy=strategy, n=2, seed=0):
        assert faults(poem) == []
        for word in words:
            assert any(can_be_word(line.find(word), len(word), 7) for line in poem.lines)


@each_strategy
def test_everything_at_once(tiny_poet, strategy):
    options = {"title": "秋夜", "style": "杜甫", "acrostic": "张三丰", "keyword": "明月", "rhyme": "阳"}
    (poem,) = tiny_poet.generate(template="_______，__江____。", strategy=strategy, seed=0, **options)
    assert [line[0] for line in poem.lines[:3]] == list("张三丰") and poem.lines[1][2] == "江"
    assert "明月" in poem.text and faults(poem) == []


@pytest.mark.parametrize(
    ("given", "shown"), [("谁问归期", "谁问归期"), ("龍飛鳳舞", "龍飛鳳舞"), ("王鑫𠀀", "王鑫𠀀"), ("沈乾昇", "沈乾昇")]
)
def test_acrostic_heads(tiny_poet, given, shown):
    (poem,) = tiny_poet.generate(acrostic=given, strategy="beam")
    assert "".join(line[0] for line in poem.lines).startswith(shown)
    assert faults(poem) == [] and "<" not in poem.text


def test_acrostic_ends_and_diagonal(tiny_poet):
    (ends,) = tiny_poet.generate(acrostic="生日快乐", acrostic_at="end", strategy="greedy")
    assert "".join(line[-1] for line in ends.lines) == "生日快乐" and ends.notes
    (diagonal,) = tiny_poet.generate(acrostic="山高水长", acrostic_at="diagonal", strategy="greedy")
    assert "".join(line[number] for number, line in enumerate(diagonal.lines)) == "山高水长"


@pytest.mark.parametrize(
    ("template", "form", "fixed"),
    [
        ("孤舟_____，_______。…", "七绝", {0: "孤", 1: "舟"}),
        ("孤舟＿?？□_，", "七绝", {0: "孤", 1: "舟"}),
        ("孤舟", "七绝", {0: "孤", 1: "舟"}),
        ("_____,____江", "五绝", {9: "江"}),
        ("_ _ _ _ 江，", "五绝", {4: "江"}),
        ("_____ _____ _____ _____ 山", "五律", {20: "山"}),
        ("___，_____。_______，_______。____江。", "忆江南", {26: "江"}),
    ],
)
def test_templates(template, form, fixed):
    layout = lay_out_request(template=template)
    assert (layout.form.name, layout.typed) == (form, fixed)


def test_half_width_punctuation_gives_the_same_poem(tiny_poet):
    first, second = (tiny_poet.generate(template=f"孤舟泊晚江{mark}", seed=1)[0] for mark in ",，")
    assert first.lines == second.lines and first.lines[0] == "孤舟泊晚江"


def test_the_model_is_told_what_lies_ahead(tiny_poet):
    (poem,) = tiny_poet.generate(template="_____，___江_。", strategy="greedy")
    assert tiny_poet.model.vocabulary.ids["江"] in poem.token_ids[: poem.scored[0]]


def test_the_users_faults_are_kept_and_named_and_the_rest_is_right(tiny_poet):
    (poem,) = tiny_poet.generate(template="碧河入海流，", strategy="beam")
    assert [fault[:2] for fault in faults(poem)] == [("孤平", 1)]
    assert "孤平" in poem.notes[0]


def test_rhymes_that_clash_are_both_named(tiny_poet):
    with pytest.raises(ConflictError, match="江.*秋"):
        tiny_poet.generate(template="_____，____江。_____，____秋。")
    with pytest.raises(ConflictError, match="东.*秋"):
        tiny_poet.generate(template="_____，____秋。", rhyme="东")


def test_it_does_not_recite(tiny_poet):
    assert all(line in tiny_poet.model.lines for line in ("白日依山尽", "黄河入海流", "奔流到海不复回"))
    for poem in tiny_poet.generate(template="白日依山尽，", strategy="beam", n=20):
        assert not any(line in tiny_poet.model.lines for line in poem.lines[1:])
    assert tiny_poet.generate(template="白日依山尽，黄河_海流", strategy="beam")[0].lines[1] != "黄河入海流"


def test_no_looping_but_reduplication(tiny_poet):
    (poem,) = tiny_poet.generate(template="山", strategy="beam")
    assert len(set("".join(poem.lines))) >= 26
    (poem,) = tiny_poet.generate(template="萧萧", strategy="beam")
    assert poem.lines[0].startswith("萧萧") and faults(poem) == []


@each_strategy
@pytest.mark.parametrize("first", ["无边落木萧萧下", "春风得意马蹄疾", "一二三四五六七"])
def test_a_couplet_answers_its_first_line(tiny_poet, strategy, first):
    (poem,) = tiny_poet.generate(form="couplet7", template=first, strategy=strategy, seed=0)
    second, book = poem.lines[1], find_book("平水韵")
    for index in (1, 3, 5, 6):
        (above, _), (below, _) = (book.tones_in_line(line)[index] for line in poem.lines)
        assert set(above + below) == {"P", "Z"}
    assert not set(first) & set(second)
    assert [first.index(c) for c in first] == [second.index(c) for c in second]


def test_traditional_script_is_chosen_in_context(tiny_poet):
    lines = ["白发三千丈", "花发满枝头", "白云千万里", "人云亦如此", "梦里不知身", "雨后见皇后"]
    expected = ["白髮三千丈", "花發滿枝頭", "白雲千萬里", "人云亦如此", "夢裏不知身", "雨後見皇后"]
    assert [to_traditional(line) for line in lines] == expected
    plain, traditional = (tiny_poet.generate(title="江上", seed=0, script=s)[0] for s in ("simplified", "traditional"))
    assert traditional.text != plain.text and simplify(traditional.text).replace("著", "着") == plain.text


def test_input_gives_a_row_for_each_request(tiny_cli, tmp_path):
    requests = [{}, {"keywords": ["梅花"], "form": "五绝"}, {"form": "没有"}, {}, {"top_k": "many"}]
    path = tmp_path / "requests.jsonl"
    path.write_text("\n".join([*map(json.dumps, requests), "", "{broken"]))
    rows = tiny_cli("generate", "--input", path, "--seed", 5, "--strategy", "top-k").rows
    assert ["error" in row for row in rows] == [False, False, True, False, True, True]
    assert "梅花" in "|".join(rows[1]["lines"]) and rows[5]["error"]["row"] == 7
    assert rows[0]["lines"] != rows[3]["lines"]
    assert (
        tiny_cli("generate", "--strategy", "top-k", "--seed", rows[3]["seed"], "--json").rows[0]["lines"]
        == rows[3]["lines"]
    )


def test_numbers_as_exports_write_them():
    assert Request(top_k="5", seed=7.0, top_p=" 0.5") == Request(top_k=5, seed=7, top_p=0.5)


def test_a_request_takes_what_python_users_pass():
    assert Request(keywords="明月").keywords == Request(keyword=["明月"]).keywords == ("明月",)
    request = Request(n=np.int64(3), seed=np.uint32(1), temperature=np.float32(0.5), keywords=np.array(["明月"]))
    assert request == Request(n=3, seed=1, temperature=0.5, keywords=["明月"]) and type(request.n) is int
    assert replace(request, temperature=None, top_k=4).options == {"top_k": 4}
    for bad in ({"n": True}, {"n": 1.5}, {"title": 5}, {"keywords": [None]}, {"beam": 3}, {"strategy": 3}):
        with pytest.raises(PoetgenError):
            Request(**bad)


def test_score_takes_poems_and_strings(tiny_poet):
    (poem,) = tiny_poet.generate(form="忆江南", strategy="greedy")
    assert tiny_poet.score(poem)[0].cost == pytest.approx(poem.cost, abs=1e-2)
    (poem,) = tiny_poet.generate(strategy="greedy")
    assert [score.cost for score in tiny_poet.score([poem, poem.text])] == pytest.approx([poem.cost] * 2, abs=1e-2)


def test_a_reported_seed_reproduces_the_run(tiny_cli):
    first = tiny_cli("generate")
    assert tiny_cli("generate", *first.err.split()).out == first.out != tiny_cli("generate").out


@each_strategy
def test_n_gives_distinct_poems_or_a_reason(tiny_poet, strategy):
    result = tiny_poet.write(Request(form="line5", strategy=strategy, n=25, seed=0))
    assert len({poem.text for poem in result.poems}) == len(result.poems)
    assert (len(result.poems) == 25) != any("of 25" in note for note in result.notes)
    assert len(result.poems) == 25 or strategy == "greedy" or strategy not in SEARCHES


@pytest.mark.parametrize(("env", "encoding"), [({"LC_ALL": "C"}, "utf-8"), ({"PYTHONIOENCODING": "gbk"}, "gb18030")])
def test_any_locale(tiny_models, env, encoding):
    result = process("generate", "--keyword", "秋", "--strategy", "greedy", "--model", tiny_models / "causal", env=env)
    assert result.returncode == 0 and "秋" in result.stdout.decode(encoding)


def test_rows_show_their_progress_on_a_terminal(tiny_cli, tmp_path, monkeypatch):
    reports = []
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr("poetgen.cli.terminal.progress", lambda: nullcontext(lambda *report: reports.append(report)))
    (path := tmp_path / "rows.jsonl").write_text('{"form": "五绝"}\n{"form": "五绝"}\n', encoding="utf-8")
    assert len(tiny_cli("generate", "--input", path, "--strategy", "greedy").rows) == 2
    assert reports and all(total == 2 for *_, total in reports)


def test_a_rhyme_too_thin_for_a_long_poem_is_named(tiny_cli):
    refused = tiny_cli("generate", "--form", "五排", "--lines", 48, "--rhyme", "江")
    assert refused.status == 2 and "24 different rhymes, and 江 has only" in refused.err
