"""A user's mistake exits 2, with a line or two that name the cause."""

import json
import shlex
import shutil
import subprocess

import pytest

from tests.helpers import POETGEN, ROOT, STORK_TOWER

MISTAKES = {
    "generate --strategy best": "group-beam",
    "generate --strategy beam --temperature 0.5": "--temperature has no effect on beam",
    "generate --strategy greedy --beam-size 3": "--beam-size",
    "generate --strategy beam --top-p 0.5": "top-k or top-p",
    "generate --gamma 1": "diverse-beam",
    "generate --strategy beam --carry-penalty": "--carry-penalty",
    "generate --strategy group-beam --ngram 3": "--diversity-function",
    "generate --strategy group-beam --beam-size 10 --groups 4": "equal groups",
    "generate --strategy diverse-beam --gamma nan": "--gamma",
    "generate --strategy diverse-beam --gamma much": "auto",
    "generate --temperature nan": "--temperature",
    "generate --temperature 0": "--temperature",
    "generate --strategy top-p --top-p 1.5": "--top-p",
    "generate --strategy beam --beam-size 1000000": "2,000",
    "generate --strategy beam --beam-size 2000 --form 沁园春": "at most",
    "generate -n 0": "-n",
    "generate -n many": "-n",
    "generate --seed -1": "--seed",
    "generate --colour": "--colour",
    "generate --form 浣西沙": "浣溪沙",
    "generate --form missing.yaml": "missing.yaml",
    "generate --rhyme 雪": "level",
    "generate --rhyme east": "east",
    "generate --rules none --rhyme 东": "--rules none",
    "generate --form 如梦令 --pattern a": "--pattern",
    "generate --pattern x": "aBbA",
    "generate --keyword moon": "Chinese",
    "generate --keyword ''": "--keyword",
    "generate --keyword 一,二,三,四,五": "limit is 4",
    "generate --keyword 春风江南天": "tones",
    "generate --form 五绝 --keyword 两个黄鹂鸣翠柳": "no room",
    "generate --acrostic 一二三四五 --form 五绝": "4 lines",
    "generate --acrostic 山 --template 水": "template has 水",
    "generate --acrostic-at end": "--acrostic",
    "generate --template 一二三四五六七八九，": "9 characters",
    "generate --template abc": "not a",
    "generate --style 杜子美": "styles",
    "generate --occasion xyzzy": "--occasion",
    "generate --avoid 123": "--avoid",
    "generate --prompt 春": "Hugging Face",
    "generate --parallel-model x": "no effect",
    "generate --model missing": "missing",
    "generate --device tpu": "tpu",
    "generate --input missing.jsonl": "missing.jsonl",
    "generate --beam-size 2000": "--beam-size",
    "generate --precision half": "int8",
    "generate --form free": "Hugging Face",
    "generate --form free --title 春": "--title has no effect",
    "generate --form free --strategy mask-predict": "only verse",
    "generate --form free --length-penalty 2": "--length-penalty has no effect",
    "generate --max-tokens 5": "--form free",
    "generate --plugin missing.py": "missing.py",
    "trace --strategy beam,top-k --gamma 1": "--gamma has no effect",
    "trace --strategy beam,beam": "twice",
    "compare --top-k 2 --top-k 3": "--sweep",
    "compare --title 春 --title=秋": "twice",
    "compare --sweep gamma --sweep top-k": "twice",
    "compare --sweep gamma=1,1": "twice",
    "compare --strategy beam --sweep gamma": "no effect",
    "trace --html notes.txt": ".html",
    "trace --step --json": "--step",
    "check missing.txt": "neither a file",
    "check 白日依山尽 --rhyme-book 广韵": "平水韵",
    "score 江上□□月，山中": "lost characters",
    "rhymes east": "Chinese",
    "compare --sweep colour": "--sweep",
    "compare --strategy beam --top-k 3": "--top-k",
    "compare --plot plot.bmp": ".svg",
    "train --preset huge": "smoke",
    "train --minutes nan": "minutes",
    "train --minutes 1 --steps 1": "Give one",
    "train missing.txt": "missing.txt",
    "train --resume missing": "missing",
    "train --resume missing --seed 1": "--seed",
    "data fetch": "Could not download",
}


def assert_refused(result, cause):
    assert (result.status, result.out) == (2, "")
    assert cause in result.err and len(result.err.splitlines()) <= 2


@pytest.mark.parametrize("command", MISTAKES)
def test_mistakes(tiny_cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    assert_refused(tiny_cli(*shlex.split(command)), MISTAKES[command])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("layers: [", "not valid YAML"),
        ("depth: 3", "depth"),
        ("layers: two", "layers must be a whole number (≥ 1, ≤ 48), not 'two'"),
        ("heads: true", "heads must be a whole number"),
        ("minutes: .inf", "minutes must be a number (> 0)"),
        ("negatives: 0", "negatives must be a number (> 0, ≤ 1)"),
        ("adam_rate: -1e-3", "adam_rate"),
        ("compile: maybe", "compile must be true or false"),
        ("width: 50", "multiple"),
    ],
)
def test_bad_presets(cli, tmp_path, content, cause):
    (tmp_path / "preset.yaml").write_text(content)
    assert_refused(cli("train", "--preset", tmp_path / "preset.yaml"), cause)


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json", "poetgen.json", "lines.bin"])
def test_a_truncated_model(cli, tiny_models, tmp_path, name):
    folder = shutil.copytree(tiny_models / "causal", tmp_path / "model")
    (folder / name).write_bytes((folder / name).read_bytes()[:64])
    assert_refused(cli("generate", "--model", folder), "damaged")


@pytest.mark.parametrize(("key", "value"), [("num_attention_heads", 0), ("rope_theta", -1), ("hidden_size", "8")])
def test_a_bad_value_in_a_models_config_is_named(cli, tiny_models, tmp_path, key, value):
    path = shutil.copytree(tiny_models / "causal", tmp_path / "model") / "config.json"
    config = json.loads(path.read_bytes()) | {key: value}
    del config["poetgen_sha256"]
    path.write_text(json.dumps(config))
    assert_refused(cli("generate", "--model", path.parent), key)


@pytest.mark.parametrize("content", ["name: 小令", "stanzas: 3", "stanzas: [[平]]", "stanzas: 平平1。\nrhyme: 东"])
def test_bad_tune_files(cli, tmp_path, content):
    (tmp_path / "tune.yaml").write_text(content, encoding="utf-8")
    assert_refused(cli("check", "春风", "--form", tmp_path / "tune.yaml"), "a list of `stanzas:`")


def test_a_newer_format(cli, tmp_path):
    (tmp_path / "poetgen.json").write_text(json.dumps({"format_version": 99}))
    assert_refused(cli("generate", "--model", tmp_path), "Upgrade")


def test_a_file_past_the_limit(cli, tmp_path):
    with open(tmp_path / "huge.txt", "wb") as file:
        file.truncate(2**30)
    assert_refused(cli("check", tmp_path / "huge.txt"), "limit")


@pytest.mark.parametrize("command", [["check", "poems.txt"], ["trace", "--form", "七律", "--model", "model"]])
def test_a_closed_pipe_is_quiet(tmp_path, tiny_models, command, monkeypatch):
    shutil.copytree(tiny_models / "causal", tmp_path / "model")
    (tmp_path / "poems.txt").write_text(f"{STORK_TOWER}\n" * 2000, encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    with subprocess.Popen([*POETGEN, *command], cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.close()
        assert run.stderr.read() == b""
