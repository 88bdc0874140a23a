"""Chinese prose in rows. Rich and typer break at spaces, and it has few."""

import re

from rich.cells import cell_len

_UNBREAKABLE = re.compile(r"[（“]?(?:[!-~]+|.)[，。、；：？）”]* *")


def wrapped(text: str, width: int) -> list[str]:
    rows = [""]
    for piece in _UNBREAKABLE.findall(text):
        if rows[-1] and cell_len(rows[-1] + piece.rstrip()) > width:
            rows.append("")
        rows[-1] += piece
    return [row.rstrip() for row in rows]
