"""Nothing is overwritten, shared or left half written; and the launcher copes with the system that it finds."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

from poetgen import PoetgenError
from poetgen.cli import terminal
from poetgen.files import claimed_folder, locked_folder, write_atomically
from tests.helpers import ROOT


def test_runs_that_start_together_get_folders_of_their_own(tmp_path):
    together = Barrier(4, timeout=20)

    def run(_):
        together.wait()
        with claimed_folder(None, tmp_path / "runs") as folder:
            (folder / "model").touch()
            return folder.name

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(run, range(4))) == ["1", "2", "3", "4"]


def test_a_folder_is_held_for_as_long_as_its_run(tmp_path):
    with claimed_folder(tmp_path / "run") as folder:
        for second in (claimed_folder, locked_folder):
            with pytest.raises(PoetgenError, match="Another run"), second(folder):
                pass
        (folder / "model").touch()
    with pytest.raises(PoetgenError, match="not empty"), claimed_folder(folder):
        pass
    with locked_folder(folder) as again:
        assert (again / "model").exists()


def test_a_refused_run_leaves_nothing(tmp_path):
    for wanted in (None, tmp_path / "a" / "b"):
        with pytest.raises(KeyError), claimed_folder(wanted, tmp_path / "runs"):
            raise KeyError
    assert not list(tmp_path.iterdir())


def test_a_file_that_windows_holds_open_is_replaced_once_it_is_let_go(tmp_path, monkeypatch):
    replace, refusals = Path.replace, [PermissionError(), PermissionError()]

    def windows(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", windows)
    write_atomically(tmp_path / "a", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


@pytest.mark.parametrize("name, own", [("a.svg", "<svg/>"), ("a.html", "<p>"), ("a.csv", "name,strategy,requests,x")])
def test_only_poetgens_own_files_are_replaced(tmp_path, name, own):
    path = tmp_path / name
    path.write_text("title,content")
    with pytest.raises(PoetgenError, match="--force"):
        terminal.check_writable(path, (path.suffix,))
    terminal.check_writable(path, (path.suffix,), force=True)
    terminal.write_file(path, own)
    terminal.check_writable(path, (path.suffix,))


@pytest.mark.parametrize(
    "platform, argument, typed",
    [
        ("linux", "my runs/1", "'my runs/1'"),
        ("linux", "春风", "春风"),
        ("win32", "runs\\1", "runs\\1"),
        ("win32", "C:\\my runs\\", '"C:\\my runs\\\\"'),
        ("win32", "a&b", '"a&b"'),
    ],
)
def test_printed_commands_are_quoted_for_the_platform(monkeypatch, platform, argument, typed):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        quoted = terminal.quoted(argument)
    assert quoted == typed


def test_a_librarys_warning_does_not_reach_the_user():
    code = """
from poetgen.cli.terminal import prepare_process
prepare_process()
import logging, warnings
warnings.simplefilter("always")
warnings.warn("old")
logging.getLogger("library").warning("odd")
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, cwd=ROOT)
    assert (result.returncode, result.stderr) == (0, b"")


# A Python that makes environments, and whose pip has no build of the tested torch.
STAND_IN = """#!/bin/sh
echo "$*" >>"$LOG"
case "$*" in
-c*) exit {too_old} ;;
"-m venv"*) rm -rf "$4"; mkdir -p "$4/bin"; cp "$0" "$4/bin/python" ;;
*torch==*) echo "ERROR: No matching distribution found for torch==2"; exit 1 ;;
*install*) printf '#!/bin/sh\\necho started' >"${{0%python}}poetgen"; chmod +x "${{0%python}}poetgen" ;;
esac
"""


@pytest.fixture
def launch(tmp_path):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for name in ("old", "new"):
        (tmp_path / name).write_text(STAND_IN.format(too_old=int(name == "old")))
        (tmp_path / name).chmod(0o755)

    def run(python):
        env = {**os.environ, "PYTHON": str(tmp_path / python), "LOG": str(tmp_path / "log")}
        return subprocess.run([tmp_path / "scripts/poetgen"], env=env, capture_output=True, text=True)

    return run


def test_the_launcher_refuses_an_old_python(launch, tmp_path):
    result = launch("old")
    assert result.returncode == 2 and "3.11 or later" in result.stderr and not (tmp_path / ".venv").exists()


def test_the_launcher_rebuilds_a_bad_environment_and_takes_another_torch(launch, tmp_path):
    (tmp_path / ".venv/bin").mkdir(parents=True)
    shutil.copy(tmp_path / "old", tmp_path / ".venv/bin/python")
    first = launch("new")
    assert first.stdout == "started\n" and "other releases" in first.stderr
    assert launch("new").stderr == ""
    (tmp_path / ".venv/bin/python").unlink()
    assert launch("new").stdout == "started\n" and (tmp_path / "log").read_text().count("-m venv") == 2
