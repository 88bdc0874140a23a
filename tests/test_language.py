"""Every message has a Chinese translation, and only what people read changes with the language."""

import ast
import json
import re
import string
import subprocess
import sys

import polib
import pytest

from poetgen import PoetgenError, check
from poetgen.cli.app import COMMANDS
from poetgen.language import CATALOGUE, _, set_language, system_language, translate
from scripts.messages import is_marked, messages, modules
from scripts.reference import reference
from tests.helpers import ROOT

FAULTY = "白日依山尽，黄河入海流。欲看千里目，更上一高山。"
TRANSLATIONS = {entry.msgid: entry.msgstr for entry in polib.pofile(str(CATALOGUE)).translated_entries()}
ENGLISH_SENTENCE = re.compile(r"\b(the|is|of|has|no|not|with|and|or|for|in)\b(?![-<])", re.IGNORECASE)

# Their English is markup, or words to look for in what users type.
NO_MESSAGES = """render/chart render/picture subjects/asked_form subjects/negation subjects/recipient training/batches
corpus/plain/division corpus/plain/headings corpus/plain/page""".split()
NOT_SHOWN = {"SIGNATURE", "COMMANDS", "_NAMES"}
SHOWING = {"PoetgenError", "ConflictError", "say", "say_error", "emit", "report", "Table", "add_column", "flag_type"}
COMMAND_YAML_OR_SQL = r"\s*(poetgen |name: |SELECT |INSERT |PRAGMA |CREATE |fts5)"
PROSE = r"[A-Za-z]{2}[,:.]? +[A-Za-z{(]|[}\d,] +[a-z]{2}|(\b[Aa] | \()[a-z]{2}|^[A-Z][a-z]+\.$"


def wording(node):
    """A string's own words: an f-string's fields become {}, and options and Rich's styles go."""
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    text = "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in parts)
    return re.sub(r"--[a-z-]+|\b(bold|dim|underline|strike|red|green)\b", "", text)


def is_for_programs(node):
    if isinstance(node, ast.Call):
        called = ast.unparse(node.func)
        return called.startswith("re.") or called.endswith((".split", "AttributeError", "TypeError", "Literal"))
    if isinstance(node, ast.Assign):
        return ast.unparse(node.targets[0]) in NOT_SHOWN
    return (
        isinstance(node, ast.Compare | ast.Assert)
        or isinstance(node, ast.Expr)
        and isinstance(node.value, ast.Constant)
    )


def unmarked(node, shown=False):
    """The strings that read as English, or that hold a word and go straight to the user."""
    if is_for_programs(node):
        return
    if isinstance(node, ast.JoinedStr) or isinstance(node, ast.Constant) and isinstance(node.value, str):
        if re.match(COMMAND_YAML_OR_SQL, wording(node)):
            return
        if re.search("[a-z]{2}" if shown else PROSE, wording(node)):
            yield node
            return
    showing = isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] in SHOWING
    for field, value in ast.iter_fields(node):
        children = value if isinstance(value, list) else [value]
        if is_marked(node) and field == "args" and isinstance(children[0], ast.Constant):
            continue
        if field not in ("annotation", "returns") or not isinstance(value, ast.Constant):
            for child in children:
                if isinstance(child, ast.AST):
                    yield from unmarked(child, showing and field == "args" or getattr(node, "arg", "") == "help")


def fields(template):
    """A Chinese reader needs no English gloss."""
    return {name for text, name, spec, conversion in string.Formatter().parse(template) if name} - {"english"}


def test_every_message_is_translated_with_its_own_fields():
    assert messages().keys() == TRANSLATIONS.keys(), "run python -m scripts.messages, and translate what it lists"
    assert [text for text, chinese in TRANSLATIONS.items() if fields(text) != fields(chinese)] == []
    assert [
        text for text, chinese in TRANSLATIONS.items() if ENGLISH_SENTENCE.search(re.sub("{.*?}", "", chinese))
    ] == []


def test_no_english_is_left_unmarked():
    found = [
        f"{path}:{node.lineno}: {wording(node)}"
        for path, tree in modules()
        if path.removeprefix("poetgen/").removesuffix(".py") not in NO_MESSAGES
        for node in unmarked(tree)
    ]
    assert found == [], 'mark each as _("… {name} …", name=…)'


@pytest.mark.parametrize(
    "code",
    [
        'raise PoetgenError(f"Cannot read {path}.")',
        'terminal.say("Done")',
        'typer.Option(help="Seed")',
        'Table("reason")',
        'notes.append(f"{count} poems")',
        '_("Cannot go on: {why}", why="too long")',
        '_(f"Cannot read {path}.")',
    ],
)
def test_the_scan_finds_unmarked_english(code):
    assert list(unmarked(ast.parse(code)))


def test_no_function_hides_the_mark_with_a_variable():
    for path, tree in modules():
        for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
            comprehensions = [node.target for node in ast.walk(function) if isinstance(node, ast.comprehension)]
            harmless = {node for target in comprehensions for node in ast.walk(target)}
            names = [node for node in ast.walk(function) if isinstance(node, ast.Name) and node not in harmless]
            hidden = any(name.id == "_" and isinstance(name.ctx, ast.Store) for name in names)
            assert not (hidden and any(map(is_marked, ast.walk(function)))), f"{path}: {function.name}"


@pytest.mark.parametrize(
    "variables, expected",
    [
        ({"LANG": "zh_CN.UTF-8"}, "zh"),
        ({"LANG": "zh_TW.Big5"}, "zh"),
        ({"LANG": "en_US.UTF-8", "LC_MESSAGES": "zh_CN"}, "zh"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, "en"),
        ({"LANG": "zh_CN.UTF-8", "LANGUAGE": ""}, "zh"),
        ({"LC_ALL": "en_GB", "LANGUAGE": "fr:zh_CN:en"}, "zh"),
        ({"LC_ALL": "zh_CN", "LANGUAGE": "en:zh"}, "en"),
        ({"LANG": "fr_FR"}, "en"),
    ],
)
def test_the_locale_sets_the_language(monkeypatch, variables, expected):
    for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert system_language() == expected


def test_lang_overrides_the_locale_wherever_it_stands(tiny_cli, monkeypatch):
    assert "不合律" in tiny_cli("check", FAULTY, "--lang=zh_CN").out
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    assert "出韵 第 4 句第 5 字：“山”属删韵" in tiny_cli("check", FAULTY).out
    assert "not regular" in tiny_cli("--lang", "en", "check", FAULTY).out
    refused = tiny_cli("--lang", "fr", "check", FAULTY)
    assert refused.status == 2 and refused.err.startswith("错误：--lang")


@pytest.mark.parametrize(
    "command",
    [
        "--help",
        "data inspect --help",
        *(f"{name} --help" for name in COMMANDS),
        f"check {FAULTY}",
        "check 白日依山尽abc",
        "forms 如梦令",
        "rhymes 看",
        f"score {FAULTY}",
        "generate --about 给爸爸祝寿，不要酒 --strategy greedy -n 2",
        "trace --form line5 --removed --strategy group-beam --beam-size 4 --groups 2",
        "trace --form line5 --strategy top-k,parallel",
        "compare --form line5 --strategy greedy,top-k --requests 2 -n 2",
        "generate --form 七决",
        "generate --top-k 3",
        "generate --input missing.jsonl",
        "generate --tilte 春",
        "generate --title",
        "generate --json=1",
        "genrate",
        "compare -n 0",
        "compare -n x",
        "generate -n x",
        "train --minutes x",
        "rhymes",
        "check 春 秋",
        "data",
    ],
)
def test_what_people_read_is_chinese(tiny_cli, command):
    result = tiny_cli("--lang", "zh", *command.split())
    shown = result.out + result.err
    assert re.search("[\u4e00-\u9fff]", shown) and not ENGLISH_SENTENCE.search(shown), shown
    assert not re.search("Missing|Invalid|Option |Usage|Default|unexpected", shown)


@pytest.mark.parametrize(
    "command",
    [
        f"check {FAULTY} --json",
        "check 白日依山尽abc --json",
        "generate --template 山山山山山 --form 五绝 --strategy greedy --seed 1 --json",
        "generate --about 给爸爸祝寿 --strategy greedy --seed 1",
        "trace --form line5 --removed --beam-size 3 --seed 1 --json",
        "forms 如梦令 --yaml",
    ],
)
def test_what_programs_read_does_not_change(tiny_cli, command):
    english, chinese = (tiny_cli("--lang", name, *command.split()).out for name in ("en", "zh"))
    assert english and english == chinese


def test_rows_of_requests_keep_their_english_notes_and_errors(tiny_cli, tmp_path):
    (path := tmp_path / "rows.jsonl").write_text('{"about": "给爸爸祝寿"}\n{"form": "无"}', encoding="utf-8")
    result = tiny_cli("--lang", "zh", "generate", "--input", path, "--strategy", "greedy")
    assert result.rows[0]["notes"][0].startswith("Understood") and "There is no" in result.rows[1]["error"]["message"]
    assert "有 1 行失败" in result.err


def test_python_and_the_command_reference_stay_english():
    english = reference()
    set_language("zh")
    assert reference() == english and "use a character" in check(FAULTY).faults[0].message
    with pytest.raises(PoetgenError, match="cannot be"):
        check(FAULTY, rules="loose")


def test_only_marked_text_is_translated():
    set_language("zh")
    assert translate("regular") == "regular"
    assert translate(_("Error: {message}", message="{regular}")) == "错误：{regular}"
    assert translate(_("Error: {message}", message=PoetgenError(_("regular")))) == "错误：合律"


def test_the_page_follows_the_language(tiny_cli, tmp_path):
    tiny_cli("--lang", "zh", "trace", "--form", "line5", "--beam-size", "2", "--html", page := tmp_path / "trace.html")
    record = json.loads(re.search('type="application/json">(.*)</script>', page.read_text(encoding="utf-8"))[1])
    assert record["labels"]["next step"] == "下一步" and record["traces"][0]["headers"] == ["代价"]


def test_english_reads_no_catalogue():
    code = "import sys; from poetgen.cli.app import run; run(['check', '春']); print('polib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, cwd=ROOT).stdout.endswith(b"False\n")
