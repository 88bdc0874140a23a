"""Rhyme books: each character's readings, and which of them poets really use."""

import re
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.text.script import simplify
from poetgen.verse.readings import Sense, prosody_rows, senses
from poetgen.verse.rules import can_be_word

BOOKS = {"平水韵": "pingshui", "词林正韵": "cilin", "中华新韵": "xinyun", "中华通韵": "tongyun"}
_SHORT_NAMES = {"平水": "平水韵", "词林": "词林正韵", "新韵": "中华新韵", "通韵": "中华通韵"}
_MANDARIN = ("中华新韵", "中华通韵")
_ENTERING = {
    "平水韵": frozenset("屋沃觉质物月曷黠屑药陌锡职缉合叶洽"),
    "词林正韵": frozenset(f"第十{unit}部" for unit in "五六七八九"),
}
_NUMBERING = re.compile("^(?:[上下]平声?|[上去入]声)?[一二三四五六七八九十]*(?=.$)")


class Reading(NamedTuple):
    rhyme: str  # the class
    tone: str  # P or Z
    used: bool  # False for a reading that is listed, but rare in the corpus


class Book:
    def __init__(self, name: str) -> None:
        self.name = name
        self.entering_classes = _ENTERING.get(name, frozenset())
        self._rows = prosody_rows(BOOKS[name])
        # (class, tone) -> used characters, commonest rhyme first
        self.members = {(rhyme, tone): used for rhyme, tone, used, *_ in self._rows}

    @cache  # noqa: B019  # books are few and live as long as the process
    def _listed(self, character: str) -> list[Reading]:
        """Searching the rows is quicker than indexing the whole book for one poem."""
        return [
            Reading(rhyme, tone, character in used)
            for rhyme, tone, used, rare, _ in self._rows
            if character in used or character in rare
        ]

    @cached_property
    def _traditional(self) -> dict[str, list[Reading]]:
        """Only the characters that have fewer readings than their simplified form."""
        table: dict[str, list[Reading]] = {}
        for rhyme, tone, __, __, traditional in self._rows:
            for character in traditional:
                table.setdefault(character, []).append(Reading(rhyme, tone, True))
        return table

    @cached_property
    def classes(self) -> list[str]:
        return list(dict.fromkeys(rhyme for rhyme, _ in self.members))

    def readings(self, character: str, traditional: str = "") -> list[Reading]:
        """Of a simplified character. The traditional one that it came from may have only some of them."""
        readings = self._listed(character) if len(character) == 1 else []
        if own := self._traditional.get(traditional):
            kept = [reading for reading in readings if reading._replace(used=True) in own]
            return kept if any(reading.used for reading in kept) else own
        return readings

    @cached_property
    def _senses(self) -> dict[str, list[Sense]]:
        return senses("words_mandarin" if self.name in _MANDARIN else "words_classical")

    def tones_in_line(self, line: str, traditional: str = "") -> list[tuple[str, str]]:
        """For each character, the tones that poets use in that word, and all that the word does not rule out."""
        tones = list(map(self.tones, line, traditional) if traditional else map(self.tones, line))
        for index, (used, listed) in enumerate(tones):
            if len(listed) > 1:
                tones[index] = self._in_word(line, index, used, listed)
        return tones

    def _in_word(self, line: str, index: int, used: str, listed: str) -> tuple[str, str]:
        before, after = _neighbours(line, index)
        called_for = [sense for sense in self._senses.get(line[index], ()) if sense.is_usual(before, after)]
        by_word = "".join(sorted({sense.tone for sense in called_for}))
        if any(sense.is_firm(before, after) for sense in called_for):
            return by_word, by_word
        return by_word or used, listed

    def end_readings(self, line: str, traditional: str = "") -> list[Reading]:
        """The readings of a line's last character that its word does not rule out."""
        readings = self.readings(line[-1], traditional[-1:])
        before, __ = _neighbours(line, len(line) - 1)
        for sense in self._senses.get(line[-1], ()):
            if sense.is_firm(before, ""):
                kept = [reading for reading in readings if reading.tone == sense.tone]
                named = [reading._replace(used=True) for reading in kept if reading.rhyme in sense.classes.split()]
                return named or kept or readings
        return readings

    @cache  # noqa: B019
    def word_tones(self) -> tuple[dict[str, str], dict[str, str]]:
        """Two-character words that settle their first character's tone, and those that settle their second's.

        Words that only confirm a character's one usual tone are left out.
        """
        first: dict[str, str] = {}
        second: dict[str, str] = {}
        for character, own in self._senses.items():
            used, listed = self.tones(character)
            for sense in own:
                if len(listed) == 2 and sense.tone != used:
                    first.update(dict.fromkeys(sense.words_beginning(character), sense.tone))
                    second.update(dict.fromkeys(sense.words_ending(character), sense.tone))
        return first, second

    @cache  # noqa: B019
    def word_rhymes(self) -> dict[str, frozenset[str]]:
        """Two-character words that leave their second character only some of the classes that it has in its tone."""
        words: dict[str, frozenset[str]] = {}
        for character, own in self._senses.items():
            for sense in own:
                in_tone = [reading for reading in self.readings(character) if reading.tone == sense.tone]
                classes = frozenset(reading.rhyme for reading in in_tone if reading.rhyme in sense.classes.split())
                if classes and any(reading.used and reading.rhyme not in classes for reading in in_tone):
                    words.update(dict.fromkeys(sense.words_ending(character), classes))
        return words

    def is_entering(self, character: str) -> bool:
        """Whether poets use it in the entering tone (入声). Mandarin has lost that, so every book asks 平水韵."""
        old = _load("平水韵")
        return any(reading.used and reading.rhyme in old.entering_classes for reading in old.readings(character))

    @cache  # noqa: B019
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
            wanted = _("level (平)") if tone == "P" else _("oblique (仄)")
            raise PoetgenError(
                _(
                    "This form needs a rhyme that is {wanted}, and {name} is not in {book}.",
                    wanted=wanted,
                    name=name,
                    book=self.name,
                )
            )
        raise PoetgenError(
            _(
                "{name} is neither a class nor a character of {book}. Try `poetgen rhymes 东`.",
                name=name,
                book=self.name,
            )
        )


def _neighbours(line: str, index: int) -> tuple[str, str]:
    """The characters before and after, each empty unless it can make a word with this one."""
    before = line[index - 1] if can_be_word(index - 1, 2, len(line)) else ""
    after = line[index + 1] if can_be_word(index, 2, len(line)) else ""
    return before, after


@cache
def _load(name: str) -> Book:
    return Book(name)


@lru_cache(maxsize=32)
def find_book(name: str) -> Book:
    plain = simplify(name.strip()).lower()
    plain = {**_SHORT_NAMES, **{pinyin: book for book, pinyin in BOOKS.items()}}.get(plain, plain)
    if plain not in BOOKS:
        raise PoetgenError(_("There is no rhyme book {name}. Use one of: {names}.", name=name, names=", ".join(BOOKS)))
    return _load(plain)
