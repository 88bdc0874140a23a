"""A poem after cleaning, and its kinds."""

import hashlib
from typing import NamedTuple

from poetgen.text.script import HAN_RUN
from poetgen.verse.forms import REGULATED

_BY_SHAPE = {form.lengths: form.name for form in REGULATED}
FOUR_FORMS = tuple(_BY_SHAPE.values())
CI = "词"
COUPLET = "对联"
OTHER = "杂"
# Kinds that a model of format 1 has no token for.
LONG_REGULATED, OLD_STYLE, SIX_CHARACTER, NEW_YEAR_COUPLET = "排律", "古体", "六绝", "春联"


class CleanPoem(NamedTuple):
    text: str  # simplified, with one of ，。、 after each line
    kind: str  # one of FOUR_FORMS, CI, COUPLET or OTHER
    title: str = ""
    author: str = ""
    dynasty: str = ""
    tune: str = ""
    label: str = ""
    occasion: str = ""
    mood: str = ""
    later: bool = False  # from the default corpus's second collection, which is scored apart

    @property
    def lines(self) -> list[str]:
        return HAN_RUN.findall(self.text)

    @property
    def marks(self) -> str:
        return HAN_RUN.sub("", self.text)

    @property
    def lot(self) -> float:
        """A number in [0, 1) that depends on the characters alone, and decides the split."""
        digest = hashlib.sha256("".join(self.lines).encode()).digest()
        return int.from_bytes(digest[:6], "big") / 2**48


def regulated_form(lines: list[str] | tuple[str, ...]) -> str | None:
    return _BY_SHAPE.get(tuple(map(len, lines)))
