"""The default corpus's poems under their own titles, each with a measure of how well it is known."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from poetgen.paths import DATA
from poetgen.text.script import HAN_RUN, simplify, simplify_verse
from poetgen.text.verse import SLOTS, DamagedText, parse_verse, strip_notes, tidy

CLASSIC, GREAT_POET, KNOWN_POET = 1.0, 0.45, 0.25
_ANTHOLOGIES = ("三百首", "年级", "小学", "初中", "高中")  # in the tags that chinese-poetry gives a poem


class RealPoem(NamedTuple):
    text: str  # simplified, with a mark after each line, and □ for a lost character
    title: str
    author: str
    dynasty: str
    fame: float  # from 0 to 1

    @property
    def lines(self) -> list[str]:
        return SLOTS.findall(self.text)

    @property
    def is_classic(self) -> bool:
        return self.fame > GREAT_POET

    def to_json(self) -> dict[str, str]:
        return {"author": self.author, "dynasty": self.dynasty, "title": self.title, "source": self.source}

    @property
    def source(self) -> str:
        author = "·".join(filter(None, (self.dynasty, self.author)))
        return f"{author}《{self.title}》" if self.title else author


@cache
def _well_known() -> tuple[dict[str, float], frozenset[str]]:
    """The poets, and the lines."""
    rows = (DATA / "words" / "well_known.txt").read_text(encoding="utf-8").splitlines()
    great, known, *lines = (row.split() for row in rows if not row.startswith("#"))
    poets = dict.fromkeys(known, KNOWN_POET) | dict.fromkeys(great, GREAT_POET)
    return poets, frozenset(line for row in lines for line in row)


@cache
def _plain_name(name: str) -> str:
    return simplify(name.strip())


def read_real_poems(file: Path) -> Iterator[RealPoem]:
    """From a file of chinese-poetry or poetry-source. Training cleans titles and drops editions; a search must not."""
    poets, famous_lines = _well_known()
    for record in json.loads(file.read_bytes()):
        try:
            verse = parse_verse("".join(record.get("paragraphs") or record.get("content") or ()), keep_gaps=True)
        except DamagedText:
            continue
        text, author = simplify_verse(verse.text), _plain_name(record.get("author") or record.get("authorName") or "")
        dynasty = record.get("dynasty") or ("唐" if ".tang." in file.name else "宋")
        in_anthology = any(name in tag for tag in record.get("tags", ()) for name in _ANTHOLOGIES)
        fame = poets.get(author, 0.0)
        if in_anthology or not famous_lines.isdisjoint(HAN_RUN.findall(text)):
            fame = CLASSIC - (GREAT_POET - fame) / 4  # later poets quote such a line, so the poet breaks the tie
        yield RealPoem(text, _title(record), author, dynasty, fame)


def _title(record: dict[str, Any]) -> str:
    title = record.get("title") or (record.get("rhythmic") or "").split("・")[0]
    return " ".join(simplify(strip_notes(tidy(title))).split()).replace(",", "，")
