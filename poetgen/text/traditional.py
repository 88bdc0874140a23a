"""Simplified -> traditional script. A character with several traditional forms is chosen by its neighbours."""

from collections.abc import Iterator
from functools import cache

import opencc

from poetgen.paths import DATA

Weights = dict[tuple[str, str], dict[str, float]]  # (simplified character, clue) -> traditional form -> weight


def clues(line: str, index: int) -> Iterator[str]:
    """What is known about a character's place: nothing, its neighbours, and those next but one."""
    padded = f"^^{line}$$"
    yield "*"
    for mark, offset in (("<", 1), (">", 3), ("«", 0), ("»", 4)):
        yield mark + padded[index + offset]


@cache
def _table() -> tuple[dict[str, str], Weights]:
    forms: dict[str, str] = {}
    weights: Weights = {}
    for row in (DATA / "script" / "traditional.tsv").read_text(encoding="utf-8").splitlines():
        if not row.startswith("#"):
            simple, form, *cells = row.split("\t")
            forms[simple] = forms.get(simple, "") + form
            for cell in " ".join(cells).split():
                clue, weight = cell.split(":")
                weights.setdefault((simple, clue), {})[form] = float(weight)
    return forms, weights


@cache
def usual_form(character: str) -> str:
    converted: str = _converter().convert(character)
    return converted


@cache
def _converter() -> opencc.OpenCC:
    return opencc.OpenCC("s2t")


def choose(forms: str, weights: Weights, line: str, index: int) -> str:
    found = [weights.get((line[index], clue), {}) for clue in clues(line, index)]
    return max(forms, key=lambda form: sum(of_clue.get(form, 0.0) for of_clue in found))


def to_traditional(line: str) -> str:
    forms, weights = _table()
    return "".join(
        choose(forms[character], weights, line, index) if character in forms else usual_form(character)
        for index, character in enumerate(line)
    )
