"""Bring data/locale/zh.po up to date with the messages in the code, and list those that need a translation.

python -m scripts.messages
"""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polib
import typer

from poetgen.cli.app import build_app
from poetgen.language import CATALOGUE
from poetgen.render.page import page_labels
from poetgen.scorers.base import Scorer
from poetgen.strategies import strategies

ROOT = Path(__file__).parent.parent
_HEADER = {"Project-Id-Version": "poetgen", "Language": "zh_CN", "Content-Type": "text/plain; charset=UTF-8"}


def modules() -> Iterator[tuple[str, ast.Module]]:
    for path in sorted((ROOT / "poetgen").rglob("*.py"), key=Path.as_posix):
        yield path.relative_to(ROOT).as_posix(), ast.parse(path.read_text(encoding="utf-8"))


def is_marked(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "_"


def _descriptions(command: Any) -> Iterator[str]:
    yield command.help
    for each in getattr(command, "commands", {}).values():
        yield from _descriptions(each)


def messages() -> dict[str, str]:
    """Each message, and where it first appears. Docstrings that are shown, and scorers' names, need no mark."""
    found: dict[str, str] = {}
    for path, tree in modules():
        for call in sorted(filter(is_marked, ast.walk(tree)), key=lambda call: (call.lineno, call.col_offset)):
            if isinstance(call.args[0], ast.Constant):
                found.setdefault(call.args[0].value, path)
    for text in _descriptions(typer.main.get_command(build_app())):
        found.setdefault(text, "poetgen/cli")
    for strategy in strategies().values():
        found.setdefault(strategy.explanation(), "poetgen/strategies")
    for scorer in Scorer.__subclasses__():
        if scorer.__module__.startswith("poetgen."):
            found.setdefault(scorer.name, "poetgen/scorers")
    for text in page_labels():
        found.setdefault(text, "poetgen/render/trace.js")
    return found


def refresh() -> list[str]:
    """Returns the untranslated messages. Those no longer used stay, commented out, until all are translated."""
    old = {entry.msgid: entry.msgstr for entry in polib.pofile(str(CATALOGUE))}
    catalogue = polib.POFile(wrapwidth=0)
    catalogue.metadata = _HEADER
    for text, path in messages().items():
        flags = ["python-brace-format"] if re.search(r"{\w", text) else []
        catalogue.append(polib.POEntry(msgid=text, msgstr=old.pop(text, ""), occurrences=[(path, "")], flags=flags))
    missing = [entry.msgid for entry in catalogue.untranslated_entries()]
    if missing:
        catalogue.extend(polib.POEntry(msgid=text, msgstr=old[text], obsolete=True) for text in old if old[text])
    catalogue.save(str(CATALOGUE), newline="\n")
    return missing


if __name__ == "__main__":
    for message in refresh():
        print(message)
