"""Rhyme books: each character's readings, and which of them poets really use."""

import re
from functools import cache, cached_property
from typing import NamedTuple

from poetgen.errors import PoetgenError
from poetgen.paths import DATA
from poetgen.text.script import simplify
from poetgen.verse.rules import can_be_word

BOOKS = {"平水韵": "pingshui", "词林正韵": "cilin", "中华新韵": "xinyun", "中华通韵": "tongyun"}
_SHORT_NAMES = {"平水": "平水韵", "词林": "词林正韵", "新韵": "中华新韵", "通韵": "中华通韵"}
_NUMBERING = re.compile("^(?:[上下]平声?|[上去入]声)?[一二三四五六七八九十]*(?=.$)")


class Reading(NamedTuple):
    rhyme: str  # the class
    tone: str  # P or Z
    used: bool  # False for a reading that is listed, but rare in the corpus


def _rows(name: str) -> list[list[str]]:
    text = (DATA / "prosody" / f"{name}.tsv").read_text(encoding="utf-8")
    return [row.split("\t") for row in text.splitlines() if not row.startswith("#")]


@cache
def word_tones() -> tuple[dict[str, str], dict[str, str]]:
    """Two-character words that settle the tone of their first character, and those that settle their second's."""
    first: dict[str, str] = {}
    second: dict[str, str] = {}
    for character, tone, before, after in _rows("words"):
        first.update({character + other: tone for other in after})
        second.update({other + character: tone for other in before})
    return first, second


class Book:
    def __init__(self, name: str) -> None:
        self.name = name
        self.members: dict[tuple[str, str], str] = {}  # (class, tone) -> used characters, commonest rhyme first
        self._simplified: dict[str, list[Reading]] = {}
        self._traditional: dict[str, list[Reading]] = {}  # only characters that differ from their simplified form
        for rhyme, tone, used, rare, traditional in _rows(BOOKS[name]):
            self.members[rhyme, tone] = used
            for table, characters, reading in (
                (self._simplified, used, Reading(rhyme, tone, True)),
                (self._simplified, rare, Reading(rhyme, tone, False)),
                (self._traditional, traditional, Reading(rhyme, tone, True)),
            ):
                for character in characters:
                    table.setdefault(character, []).append(reading)

    @cached_property
    def classes(self) -> list[str]:
        return list(dict.fromkeys(rhyme for rhyme, _ in self.members))

    def readings(self, character: str, traditional: str = "") -> list[Reading]:
        """Of a simplified character. The traditional one that it came from may have only some of them."""
        readings = self._simplified.get(character, [])
        if own := self._traditional.get(traditional):
            kept = [reading for reading in readings if reading._replace(used=True) in own]
            return kept if any(reading.used for reading in kept) else own
        return readings

    def tones_in_line(self, line: str, traditional: str = "") -> list[tuple[str, str]]:
        """For each character, the tones that poets use in that word, and all that the book lists."""
        first, second = word_tones()
        tones = []
        for index, character in enumerate(line):
            used, listed = self.tones(character, traditional[index : index + 1])
            if len(listed) == 2:
                by_word = {
                    table.get(line[start : start + 2])
                    for table, start in ((second, index - 1), (first, index))
                    if can_be_word(start, 2, len(line))
                }
                used = "".join(tone for tone in listed if tone in by_word) or used
            tones.append((used, listed))
        return tones

    @cache  # noqa: B019  # books are few and live as long as the process
    def tones(self, character: str, traditional: str = "") -> tuple[str, str]:
        """The tones that poets use, and all that the book lists."""
        readings = self.readings(character, traditional)
        used = {reading.tone for reading in readings if reading.used}
        return "".join(sorted(used)), "".join(sorted({reading.tone for reading in readings}))

    def find_classes(self, name: str, tone: str) -> list[str]:
        """By a class's name (东, 一东, 上平一东, 第一部), or by a character in it."""
        plain = simplify(name.strip()).removesuffix("韵") or "韵"
        for rhyme in self.classes:
            short = _NUMBERING.sub("", plain)
            named = plain in (rhyme, rhyme.strip("第")) or short == rhyme or (len(plain) > 1 and rhyme[1:] == plain)
            if named and (rhyme, tone) in self.members:
                return [rhyme]
        readings = self.readings(plain) if len(plain) == 1 else []
        in_tone = [reading for reading in readings if reading.tone == tone]
        if in_tone:
            return [reading.rhyme for reading in in_tone if reading.used] or [in_tone[0].rhyme]
        if readings or plain in self.classes:
            wanted = "level (平)" if tone == "P" else "oblique (仄)"
            raise PoetgenError(f"This form needs a rhyme that is {wanted}, and {name} is not in {self.name}.")
        raise PoetgenError(f"{name} is neither a class nor a character of {self.name}. Try `poetgen rhymes 东`.")


@cache
def _load(name: str) -> Book:
    return Book(name)


def find_book(name: str) -> Book:
    plain = simplify(name.strip()).lower()
    plain = {**_SHORT_NAMES, **{pinyin: book for book, pinyin in BOOKS.items()}}.get(plain, plain)
    if plain not in BOOKS:
        raise PoetgenError(f"There is no rhyme book {name}. Use one of: {', '.join(BOOKS)}.")
    return _load(plain)
