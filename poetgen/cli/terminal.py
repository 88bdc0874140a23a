"""Results go to standard output, and everything else to standard error. Users' text is never read as markup."""

import codecs
import io
import json
import logging
import os
import re
import shlex
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from poetgen.errors import PoetgenError, system_reason
from poetgen.files import SIGNATURE, write_atomically, written_by_poetgen
from poetgen.language import _, translate

if TYPE_CHECKING:
    from rich.console import Console

# What could move the cursor, retitle the window or reverse the text. Everything printed passes through `_harmless`.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_OWN_COLOUR = re.compile(r"(\x1b\[(?:(?:[0124]|3[1-6]);?)+m)")


def _harmless(text: str) -> str:
    return _CONTROL.sub("", text)


def prepare_process() -> None:
    """Every character of a poem must get out whatever the locale, and no library's warning may."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            chinese = codecs.lookup(stream.encoding).name in ("gbk", "gb2312", "gb18030")
            stream.reconfigure(encoding="gb18030" if chinese else "utf-8", errors="replace")
    if not sys.warnoptions:  # -W or PYTHONWARNINGS brings them back
        warnings.simplefilter("ignore")
        warnings.showwarning = lambda *arguments, **options: None  # some libraries set filters of their own
        logging.disable(logging.WARNING)
        os.environ.setdefault("TORCH_CPP_LOG_LEVEL", "ERROR")


def _console(stderr: bool) -> "Console":
    from rich.console import Console
    from rich.segment import Segment

    class HarmlessConsole(Console):
        def render(self, *arguments: Any, **options: Any) -> Iterable[Segment]:
            for segment in super().render(*arguments, **options):
                yield segment if segment.control else Segment(_harmless(segment.text), segment.style)

    return HarmlessConsole(stderr=stderr, markup=False, highlight=False, emoji=False)


def results() -> "Console":
    return _console(stderr=False)


@cache
def messages() -> "Console":
    return _console(stderr=True)


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def silence(quiet: bool) -> None:
    messages().quiet = quiet


def emit(text: str) -> None:
    text = translate(text)
    parts = _OWN_COLOUR.split(text) if wants_colour() else [text]
    print("".join(part if index % 2 else _harmless(part) for index, part in enumerate(parts)), flush=True)


def emit_json(record: dict[str, Any]) -> None:
    utf8 = (sys.stdout.encoding or "").lower().startswith("utf")
    text = json.dumps(record, ensure_ascii=not utf8, allow_nan=False)
    emit(_CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", text))


def say(text: str) -> None:
    text = translate(text)
    if "rich.console" in sys.modules:  # a progress bar may be on the screen
        messages().print(text, soft_wrap=True)
    else:
        print(_harmless(text), file=sys.stderr)


def say_error(message: str) -> None:
    print(_harmless(translate(_("Error: {message}", message=message))), file=sys.stderr)


@contextmanager
def progress() -> Iterator[Callable[[str, float, float | None], None]]:
    """Yields report(what, done, total). Without a terminal nothing is drawn."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = (BarColumn(24), TaskProgressColumn(), TextColumn("{task.description}", markup=False))
    console = messages()
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=None)

        def report(what: str, done: float, total: float | None) -> None:
            bar.tasks[0].total = total
            bar.update(task, description=translate(what), completed=done)

        yield report


def write_file(path: Path, text: str | bytes, encoding: str = "utf-8") -> None:
    if isinstance(text, str) and path.suffix.lower() in (".html", ".htm", ".svg"):
        text = f"{text.rstrip()}\n{SIGNATURE}\n"
    try:
        write_atomically(path, text.encode(encoding, "replace") if isinstance(text, str) else text)
    except OSError as error:
        raise PoetgenError(_("Cannot write {path}: {reason}.", path=path, reason=system_reason(error))) from error


def check_writable(path: Path | None, suffixes: tuple[str, ...], force: bool = False) -> None:
    """Before the work, not after it. The suffix also keeps a slip from overwriting some other kind of file."""
    if path and (path.suffix.lower() not in suffixes or path.is_dir()):
        raise PoetgenError(
            _("Cannot write {path}: give a file name that ends in {suffix}.", path=path, suffix=suffixes[0])
        )
    if path and not path.parent.is_dir():
        raise PoetgenError(_("Cannot write {path}: the folder {folder} does not exist.", path=path, folder=path.parent))
    if path and not force and path.exists() and path.stat().st_size and not written_by_poetgen(path):
        raise PoetgenError(
            _("{path} exists, and poetgen did not write it. Give another name, or --force to replace it.", path=path)
        )


def quoted(argument: object) -> str:
    """An argument of a printed command, as the user's shell takes it."""
    text = str(argument)
    if sys.platform != "win32":
        return text if re.fullmatch(r"[\w@%+=:,./-]+", text) else shlex.quote(text)
    # Double quotes are the only ones that both cmd.exe and PowerShell know.
    if re.fullmatch(r"[\w:./\\-]+", text):
        return text
    return '"' + re.sub(r'(\\*)("|$)', lambda found: found[1] * 2 + found[2] * 2, text) + '"'
