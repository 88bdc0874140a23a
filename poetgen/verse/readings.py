"""Words that settle the reading of a character with several: 长江 and 生长, 远行 and 两行."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from poetgen.paths import DATA


def prosody_rows(name: str) -> list[list[str]]:
    text = (DATA / "prosody" / f"{name}.tsv").read_text(encoding="utf-8")
    return [row.split("\t") for row in text.splitlines() if not row.startswith("#")]


class Sense(NamedTuple):
    """One reading of a character, and the neighbours that call for it."""

    tone: str
    classes: str  # separated by spaces; empty if the words leave the class open
    firm_before: str  # beside these no other reading is right
    firm_after: str
    usual_before: str  # beside these poets prefer it
    usual_after: str

    def is_firm(self, before: str, after: str) -> bool:
        """An empty neighbour is one that cannot make a word with the character."""
        return _among(before, self.firm_before) or _among(after, self.firm_after)

    def is_usual(self, before: str, after: str) -> bool:
        return self.is_firm(before, after) or _among(before, self.usual_before) or _among(after, self.usual_after)

    def words_beginning(self, character: str) -> Iterator[str]:
        return (character + other for other in self.firm_after + self.usual_after)

    def words_ending(self, character: str) -> Iterator[str]:
        return (other + character for other in self.firm_before + self.usual_before)


def _among(neighbour: str, neighbours: str) -> bool:
    return bool(neighbour) and neighbour in neighbours


@cache
def senses(table: str) -> dict[str, list[Sense]]:
    found: dict[str, list[Sense]] = {}
    for character, *cells in prosody_rows(table):
        found.setdefault(character, []).append(Sense(*cells))
    return found
