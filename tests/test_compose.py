"""compose, through a real pseudo-terminal."""

import os
import re
import select
import signal
import subprocess
import time

import pytest

from poetgen.text.verse import parse_verse
from poetgen.verse.checker import check
from tests.helpers import POETGEN, ROOT

pty = pytest.importorskip("pty")


def heed_ctrl_c():
    """A shell starts background jobs, this test run perhaps among them, with it ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Terminal:
    def __init__(self, folder, model):
        self.fd, child = pty.openpty()
        env = {**os.environ, "PYTHONPATH": str(ROOT), "TERM": "dumb", "LC_ALL": "C.UTF-8"}
        command = [*POETGEN, "compose", "--form", "五绝", "--seed", "1", "--model", model]
        self.process = subprocess.Popen(
            command, stdin=child, stdout=child, stderr=child, env=env, cwd=folder, preexec_fn=heed_ctrl_c
        )
        os.close(child)

    def read(self):
        """Up to the next prompt, or the end."""
        screen = b""
        while not re.search(rb"(line \d|\))> $", screen):
            assert select.select([self.fd], [], [], 60)[0], screen.decode()
            try:
                screen += os.read(self.fd, 4096)
            except OSError:
                break
        return screen.decode()

    def type(self, text):
        os.write(self.fd, text.encode() + b"\n")
        return self.read()


@pytest.fixture
def terminal(tmp_path, tiny_models):
    opened = Terminal(tmp_path, tiny_models / "causal")
    yield opened
    opened.process.kill()
    opened.process.wait()
    os.close(opened.fd)


def offers(screen):
    return re.findall(r"\[\d\] (\w{5})  [平仄中]{5}", screen)


def test_a_whole_dialogue(terminal, tmp_path):
    first, more = offers(terminal.read()), offers(terminal.type("m"))
    assert len(set(first)) >= 4 and more and not set(first) & set(more)
    assert f"1  {more[1]}" in terminal.type("2")
    assert "line 1> " in terminal.type("u")
    assert "孤平" in terminal.type("碧河入海流")
    terminal.type("u")
    assert "has 5" in terminal.type("孤舟泊晚江上月")
    assert "fits the rules" in terminal.type("孤舟泊晚江")
    assert "must rhyme" in terminal.type("落日满山秋")
    filled = offers(terminal.type("落日__窗"))
    assert filled and all(re.fullmatch("落日..窗", line) for line in filled)
    terminal.type("1")
    assert "done" in terminal.type("f")
    revised = offers(terminal.type("b 3"))
    terminal.type("1")
    (tmp_path / "taken.txt").write_text("mine")
    assert "already exists" in terminal.type("s taken.txt") and (tmp_path / "taken.txt").read_text() == "mine"
    terminal.type("s poem.txt")
    lines = parse_verse((tmp_path / "poem.txt").read_text(encoding="utf-8")).lines
    assert lines[:3] == ("孤舟泊晚江", filled[0], revised[0]) and check(lines, "strict").regular
    os.write(terminal.fd, b"\x04")
    assert f"{lines[2]}，{lines[3]}。" in terminal.read() and terminal.process.wait(30) == 0


def test_ctrl_c_prints_the_draft(terminal):
    chosen = offers(terminal.read())[0]
    terminal.type("1")
    time.sleep(0.5)  # readline misses a signal that comes between its prompt and its read
    terminal.process.send_signal(signal.SIGINT)
    assert f"{chosen}，□□□□□。" in terminal.read() and terminal.process.wait(30) == 0
