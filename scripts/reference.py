"""Write docs/commands.md from the commands' own help.

python -m scripts.reference
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from poetgen.cli.app import build_app


def _commands(group: Any, path: str) -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _commands(command, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def reference() -> str:
    """An option is described where it first appears; later commands only name it."""
    parts = ["# Commands\n\nGenerated from `--help` by `python -m scripts.reference`."]
    described = set()
    for name, command in _commands(typer.main.get_command(build_app()), "poetgen"):
        rows, shared = [], []
        for option in command.params:
            names = ", ".join(option.opts) if option.opts[0].startswith("-") else option.metavar or option.name.upper()
            plain = option.default is None or option.default is False
            text = (option.help or "") + ("" if plain else f" Default: {option.default}.")
            if (names, text) in described:
                shared.append(f"`{names}`")
            else:
                rows.append("| `{}` | {} |".format(names.replace("|", "\\|"), text.strip()))
            described.add((names, text))
        parts += [f"## {name}", command.help]
        if rows:
            parts.append("\n".join(["| option | meaning |", "|---|---|", *rows]))
        if shared:
            parts.append(f"As above: {', '.join(shared)}.")
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    (Path(__file__).parent.parent / "docs" / "commands.md").write_text(reference(), encoding="utf-8")
