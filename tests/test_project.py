"""The layers, the start-up, the wheel and the command reference."""

import ast
import os
import subprocess
import sys
import zipfile

import pytest

from scripts.reference import reference
from tests.helpers import ROOT, STORK_TOWER

LAYERS = """cli render api tools poet tracing writer text_task task poem resolving request subjects training
strategies scorers critic search constraints spec engines corpus verse text parts options seeds files errors
language paths""".split()


def test_imports_point_down():
    for path in (ROOT / "poetgen").rglob("*.py"):
        layer = path.relative_to(ROOT / "poetgen").parts[0].removesuffix(".py")
        if layer.startswith("__"):
            continue
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("poetgen."):
                assert LAYERS.index(node.module.split(".")[1]) >= LAYERS.index(layer), f"{path} imports {node.module}"


@pytest.mark.parametrize(
    "arguments", [["--help"], ["check", STORK_TOWER], ["forms"], ["rhymes", "东"], ["generate", "--form", "无"]]
)
def test_quick_commands_load_neither_torch_nor_jieba(arguments):
    code = (
        "import sys; from poetgen.cli.app import run; run(sys.argv[1:]); print({'torch', 'jieba'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, cwd=ROOT)
    assert result.stdout.endswith(b"set()\n")


def test_check_loads_no_schema_library_and_parses_few_tunes():
    code = (
        "import sys; from poetgen.cli.app import run; run(sys.argv[1:]); from poetgen.verse.forms import _parsed; "
        "print('msgspec' in sys.modules, _parsed.cache_info().currsize < 50)"
    )
    result = subprocess.run([sys.executable, "-c", code, "check", STORK_TOWER], capture_output=True, cwd=ROOT)
    assert result.stdout.split()[-2:] == [b"False", b"True"]


def test_the_wheel_writes_a_poem_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert "poetgen/render/trace.html" in wheel.namelist()
    code = "import poetgen.paths as p; print(p.MODELS, p.DATA); from poetgen.cli.app import main; main()"
    env = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    command = [sys.executable, "-c", code, "generate", "--strategy", "parallel"]
    folders, *poem = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True).stdout.decode().splitlines()
    assert folders.count(str(tmp_path / "site")) == 2 and [len(row) for row in poem] == [16, 16]


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text(encoding="utf-8") == reference(), "run: python -m scripts.reference"
