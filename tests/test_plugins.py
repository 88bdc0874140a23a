"""--plugin and the examples, the public functions, and the commands of the tutorial and the lecture."""

import re
import shlex
import shutil

import numpy as np
import pytest

import poetgen
from poetgen.strategies import strategies
from tests.helpers import ROOT, STORK_TOWER, STRATEGIES, process
from tests.test_text import build_text_model

EXAMPLES = ROOT / "docs" / "examples"


def test_typical_sampling_keeps_what_is_nearest_the_entropy():
    poetgen.load_plugin(EXAMPLES / "typical.py")
    p = np.array([[0.4, 0.25, 0.2, 0.1, 0.05, 0]])  # the entropy, 1.42, is nearest the surprise of 0.25, then of 0.2
    kept = [np.flatnonzero(strategies()["typical"](tau=tau).keep(p)).tolist() for tau in (0.2, 0.4, 0.5)]
    assert kept == [[1], [1, 2], [0, 1, 2]]


def test_a_plugins_strategy_works_in_every_command(tiny_cli):
    options = ["--plugin", EXAMPLES / "typical.py", "--form", "line5", "--seed", 0]
    (poem,) = tiny_cli("generate", *options, "--strategy", "typical", "--tau", 0.3, "--json").rows
    out = tiny_cli("trace", *options, "--strategy", "typical", "--tau", 0.3).out
    assert poem["strategy"] == "typical" and poem["text"] in out and "Typical sampling" in out and "--plugin" in out
    rows = tiny_cli("compare", *options, "--sweep", "tau", "--requests", 1, "--json").rows
    assert [row["name"] for row in rows] == ["typical tau=0.2", "typical tau=0.5", "typical tau=0.9"]
    assert "--strategy typical" in tiny_cli("generate", *options, "--tau", 0.3).err
    assert "0.001 to 1" in tiny_cli("generate", *options, "--strategy", "typical", "--tau", 3).err


def test_a_plugin_from_outside_the_checkout(tmp_path, tiny_models):
    shutil.copy(EXAMPLES / "typical.py", tmp_path / "mine.py")
    result = process(
        "generate", "--strategy", "typical", "--plugin=mine.py", "--model", tiny_models / "causal", cwd=tmp_path
    )
    assert result.returncode == 0 and len(result.stdout.decode().split()) == 2
    assert b"--tau" in process("generate", "--plugin", "mine.py", "--help", cwd=tmp_path).stdout


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_plugins_constraint_binds_every_strategy(tiny_cli, strategy):
    options = ["generate", "--plugin", EXAMPLES / "lipogram.py", "--form", "line7", "--strategy", strategy, "--seed", 0]
    line = tiny_cli(*options).out.strip()
    other = tiny_cli(*options, "--without", line).out.strip()
    assert len(other) == 7 and not set(line) & set(other)


def test_a_plugins_scorer_goes_to_the_strategies_that_take_one(tiny_cli):
    options = ["--plugin", EXAMPLES / "favour.py", "--form", "五绝", "--favour", "梅湖雪", "--bonus", 50, "--seed", 0]
    assert set("梅湖雪") <= set(tiny_cli("generate", *options).out)
    assert "--favour has no effect on beam" in tiny_cli("generate", *options, "--strategy", "beam").err
    assert tiny_cli("compare", *options, "--strategy", "auto,beam", "--requests", 1, "-n", 1).status == 0


HEAD = (
    "from dataclasses import dataclass\nfrom poetgen import *\n@register\n@dataclass(frozen=True)\nclass A(Sampler):\n"
)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("\n1 / 0", "line 2: ZeroDivisionError"),
        ("def (", "line 1: SyntaxError"),
        ("x = 1", "registers nothing"),
        (HEAD + "  name = 'beam'", "beam is taken"),
        (HEAD + "  pass", "needs a name"),
        (HEAD + "  name = 'a'", "keep"),
        (HEAD + "  name = 'a'\n  keep = 0\n  form: str = option('', '')", "form, which is taken"),
        (HEAD + "  name = 'a'\n  keep = 0\n  top_k: float = option(0.5, '')", "top_k"),
        (HEAD.replace("@dataclass(frozen=True)\n", "") + "  name = 'a'", "@dataclass"),
    ],
)
def test_a_faulty_plugin_is_named(tiny_cli, tmp_path, code, cause):
    (tmp_path / "bad.py").write_text(code)
    result = tiny_cli("generate", "--plugin", tmp_path / "bad.py")
    assert result.status == 2 and cause in result.err


def test_check_is_public(tiny_poet):
    assert poetgen.check(STORK_TOWER).regular and not poetgen.check(["碧河入海流"]).regular
    assert poetgen.check(tiny_poet.generate(strategy="greedy")[0], rules="strict").regular


@pytest.mark.parametrize("page", ["extending.md", "lecture.md", "lab.md"])
def test_the_docs_commands_run(tiny_cli, tmp_path, monkeypatch, page):
    shutil.copytree(EXAMPLES, tmp_path / "docs" / "examples")
    build_text_model(tmp_path / "openai-community" / "gpt2")
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    commands = re.findall(r"^poetgen (.*)", "".join(re.findall(r"```sh\n(.*?)```", text, re.S)), re.M)
    assert len(commands) == 10 if page == "lecture.md" else commands
    for command in commands:
        result = tiny_cli(*shlex.split(re.sub(r"--requests \d+", "--requests 1", command)))
        assert result.status == 0 and result.out, (command, result.err)
    for code in re.findall(r"```python\n(import.*?)```", text, re.S):
        exec(code, {"__name__": __name__})
