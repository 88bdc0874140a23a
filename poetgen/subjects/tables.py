"""The tables in data/subjects."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from poetgen.paths import DATA
from poetgen.subjects.wording import normalise

FOLDER = DATA / "subjects"


def rows(name: str, separator: str | None = "\t") -> Iterator[list[str]]:
    for row in (FOLDER / name).read_text(encoding="utf-8").splitlines():
        if not row.startswith("#"):
            yield row.split(separator)


def phrases(cell: str) -> tuple[str, ...]:
    """A cell's words, in the form in which they are looked for in a sentence."""
    return tuple(normalise(word) if word.isascii() else word for word in cell.split())


@dataclass(frozen=True)
class Occasion:
    name: str
    mood: str  # empty if any mood suits it
    taboos: tuple[str, ...]
    english: str
    synonyms: tuple[str, ...]


@dataclass(frozen=True)
class Mood:
    name: str
    taboos: tuple[str, ...]
    english: str
    synonyms: tuple[str, ...]
    signs: tuple[str, ...]  # the words that show it in a sentence


@dataclass(frozen=True)
class Person:
    name: str  # as a title has it: 父, 内, 友人母
    taboo: str = ""  # the set of words for the other sex
    age: str = ""  # old, young, or empty


@dataclass(frozen=True)
class Thing:
    kind: str  # the slot of titles.tsv that it fills
    name: str
    spellings: tuple[str, ...]  # what a poem without it must not say
    ambiguous: bool = False


@cache
def occasions() -> dict[str, Occasion]:
    return {
        name: Occasion(name, mood, tuple(taboos.split()), english, phrases(synonyms))
        for name, mood, taboos, english, synonyms in rows("occasions.tsv")
    }


@cache
def moods() -> dict[str, Mood]:
    table = {}
    for name, taboos, english, synonyms, others in rows("moods.tsv"):
        # Alone, 乐 and 闲 say too little: 音乐, 闲话.
        signs = [word for word in phrases(f"{name} {synonyms}") if len(word) > 1 or word in "悲哀愁"]
        table[name] = Mood(name, tuple(taboos.split()), english, phrases(synonyms), (*signs, *phrases(others)))
    return table


@cache
def cues() -> list[tuple[str, str, bool]]:
    """(word, occasion, whether the word all but settles it)"""
    return [
        (word, occasion, cell is strong)
        for occasion, strong, weak in rows("cues.tsv")
        for cell in (strong, weak)
        for word in phrases(cell)
    ]


@cache
def cue_patterns() -> list[tuple[re.Pattern[str], str, bool]]:
    """As `cues`, for turns of phrase."""
    someone = "[父母爸妈爹娘爷奶公婆姥叔伯舅姨姑哥姐弟妹儿女子妻夫伴师友学事蜜导他她你]"
    number = r"(?:\d+|[一二两三四五六七八九十百几半]+)"
    return [
        (re.compile(pattern.replace("NUMBER", number).replace("SOMEONE", someone)), occasion, strength == "strong")
        for occasion, strength, pattern in rows("patterns.tsv")
    ]


@cache
def people() -> dict[str, Person]:
    return {word: Person(name, taboo, age) for name, taboo, age, words in rows("people.tsv") for word in phrases(words)}


@cache
def things() -> dict[str, Thing]:
    table = {}
    for kind, head, *words in rows("things.txt", None):
        name, _, spellings = head.partition("/")
        for word in [name, *words] if len(name) > 1 else words:
            thing = Thing(kind, name, tuple((spellings or name).split(",")), ambiguous=word.startswith("?"))
            table[phrases(word.lstrip("?"))[0]] = thing
    return table


@cache
def taboo_set(name: str) -> frozenset[str]:
    words: set[str] = set()
    for entry in _taboo_entries()[name]:
        if entry.startswith("@"):
            words |= taboo_set(entry[1:])
        elif entry.startswith("["):
            words |= set(entry.strip("[]"))
        else:
            words.add(entry)
    return frozenset(words)


@cache
def _taboo_entries() -> dict[str, list[str]]:
    entries: dict[str, list[str]] = {}
    for name, *words in rows("taboos.txt", None):
        entries.setdefault(name, []).extend(words)
    return entries


@cache
def real_words() -> dict[str, str]:
    """A character -> those that make a word of the corpus after it."""
    return dict(rows("words.tsv"))


@cache
def nouns() -> frozenset[str]:
    """Words of two characters that the corpus's titles use."""
    return frozenset(word for row in rows("nouns.txt", None) for word in row)
