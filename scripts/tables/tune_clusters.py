"""The corpus's 词 as arrays of sounds, gathered by tune and then by variant."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate

import numpy as np

from poetgen.corpus.download import POETRY_SOURCE, fetch
from poetgen.corpus.records import CI, CleanPoem
from poetgen.text.script import HAN_RUN, simplify_verse
from poetgen.verse.books import find_book
from poetgen.verse.form import MAX_CHARACTERS, MAX_LINE
from scripts.tables.tune_names import (
    EXEMPLARS,
    HALVES,
    LONGEST_HALF,
    MASTERS,
    MISSING,
    NOT_TUNES,
    PATTERNS,
    listed_poems,
    standard_name,
)

LEVEL, OBLIQUE = 1, 2  # and 0 for a character that could be either
MARKS = " 、，。"  # a mark's index is how strong a break it is
PAUSE, CLAUSE, STOP = 1, 2, 3
# Parts of 词林正韵, from 1, that Song poets often rhyme together.
KINDRED = ((3, 5), (6, 11, 13), (7, 14), (15, 16), (17, 18, 19))
TONE_TOLERANCE = 0.16  # of the positions that end a foot, between two poems of one variant
SONG = "宋"

BOOK = find_book("词林正韵")


@cache
def _parts(character: str) -> int:
    """A bit for each part that it is used in."""
    readings = BOOK.readings(character)
    used = [reading for reading in readings if reading.used] or readings
    return sum({1 << BOOK.classes.index(reading.rhyme) for reading in used})


def loosened(parts: np.ndarray) -> np.ndarray:
    for kin in KINDRED:
        bits = sum(1 << (part - 1) for part in kin)
        parts = np.where(parts & bits, parts | bits, parts)
    return parts


@dataclass(eq=False)
class Poem:
    author: str
    dynasty: str
    text: str  # characters alone
    tones: np.ndarray  # [size]
    marks: np.ndarray  # [size], the mark after each character
    feet: np.ndarray  # [size], whether it ends a foot or a line
    parts: np.ndarray  # [size]
    stanza_ends: tuple[int, ...] | None  # in characters, if its source shows them
    exemplar: bool = False
    default: bool = False
    followed: bool = False

    @property
    def rank(self) -> int:
        """Lower for a poem that is likelier to be the pattern."""
        if self.followed or self.exemplar:
            return -len(MASTERS) if self.followed else -1
        return MASTERS.index(self.author) if self.author in MASTERS else len(MASTERS) + (self.dynasty != SONG)

    @property
    def by_master(self) -> bool:
        return self.rank < len(MASTERS)

    @cached_property
    def rhymed(self) -> np.ndarray:
        """[size]: the breaks that rhyme with one of the two nearest stops on either side."""
        rhymed, parts = np.zeros(len(self.text), bool), loosened(self.parts)
        stops = np.flatnonzero(self.marks == STOP)
        for position in np.flatnonzero(self.marks >= CLAUSE):
            near = [*stops[stops < position][-2:], *stops[stops > position][:2]]
            rhymed[position] = any(
                parts[position] & parts[other] and self.tones[position] | self.tones[other] != LEVEL | OBLIQUE
                for other in near
            )
        return rhymed


def read_stanza_ends() -> dict[str, tuple[int, ...]]:
    """poetry-source gives each stanza a row. A poem's characters -> where its stanzas end."""
    found = {}
    for file in fetch(lambda *_: None, POETRY_SOURCE):
        if file.name.startswith("ci."):
            for record in json.loads(file.read_bytes()):
                rows = ["".join(HAN_RUN.findall(row)) for row in record["content"]]
                if len(rows) <= 4:
                    found[simplify_verse("".join(rows))] = tuple(accumulate(map(len, rows[:-1])))
    return found


def hear(poem: CleanPoem, stanza_ends: dict[str, tuple[int, ...]]) -> Poem:
    text, tones, marks, feet = "".join(poem.lines), [], [], []
    for line, mark in zip(poem.lines, poem.marks, strict=True):
        tones += [{"P": LEVEL, "Z": OBLIQUE}.get(used, 0) for used, _ in BOOK.tones_in_line(line)]
        stutters = len(line) <= 3 and len(set(line)) == 1 and mark == "。"  # 错错错 is three rhymes
        marks += [STOP if stutters else 0] * (len(line) - 1) + [MARKS.index(mark)]
        feet += [column % 2 == 1 or column == len(line) - 1 for column in range(len(line))]
    arrays = np.array(tones, np.uint8), np.array(marks, np.uint8), np.array(feet), np.array(list(map(_parts, text)))
    return Poem(poem.author, poem.dynasty, text, *arrays, stanza_ends.get(text))


def by_tune(poems: list[CleanPoem]) -> dict[str, list[Poem]]:
    """Two tunes may share another name, so a poem under one counts only in a size that the tune is known in."""
    stanza_ends, named, doubtful = read_stanza_ends(), defaultdict(list), defaultdict(list)
    for poem in [*(CleanPoem(text, CI, tune=name) for name, text in map(str.split, MISSING)), *poems]:
        name, sure = standard_name(poem.tune)
        lengths = list(map(len, poem.lines))
        if name not in NOT_TUNES and len(name) > 1 and sum(lengths) <= MAX_CHARACTERS and max(lengths) <= MAX_LINE:
            name = HALVES[name] if name in HALVES and sum(lengths) <= LONGEST_HALF else name
            (named if sure else doubtful)[name].append(hear(poem, stanza_ends))
    for name, others in doubtful.items():
        sizes = {len(poem.text) for poem in named[name]}
        named[name] += [poem for poem in others if len(poem.text) in sizes or not sizes]
    for listing in (EXEMPLARS, PATTERNS):
        for name, author, opening, default in listed_poems(listing):
            poem = next((poem for poem in named[name] if poem.text.startswith(opening)), None)
            if poem is None:
                print(f"The corpus lacks {author}'s {name} ({opening}).")
            else:
                poem.author, poem.default = author, default
                poem.exemplar, poem.followed = listing is EXEMPLARS, listing is PATTERNS or default
    return dict(named)


def _differences(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Two [poems, size] -> [poems, poems]: at how many positions one poem has `ours` and the other `theirs`."""
    counts = ours.astype(np.float32) @ theirs.astype(np.float32).T
    return counts + counts.T


def _alike(poems: list[Poem]) -> np.ndarray:
    """[poems, poems]: whether two poems of one size break, rhyme and sound alike, as far as editions and poets do."""
    tones, marks, feet, rhymed = (
        np.stack([getattr(p, name) for p in poems]) for name in ("tones", "marks", "feet", "rhymed")
    )
    level, oblique = tones == LEVEL, tones == OBLIQUE
    lines = (marks >= CLAUSE).sum(1)
    lines = np.minimum(lines[:, None], lines)
    early = np.roll(marks, 3, axis=1) > 0  # some editions mark the pause after three characters, and some do not
    firm = (marks == STOP) | ((marks == CLAUSE) & ~early)
    alike = _differences(firm, marks == 0) <= lines // 8
    alike &= _differences(level & feet, oblique & feet) <= 1 + TONE_TOLERANCE * feet.sum(1).mean()
    alike &= _differences(level & rhymed & (marks == STOP), oblique & (marks == STOP)) <= lines // 10
    alike &= _differences(rhymed & (marks == STOP), ~rhymed & (marks != STOP)) <= 1 + lines // 10
    alike &= _differences(level[:, -1:], oblique[:, -1:]) == 0
    np.fill_diagonal(alike, True)
    return alike


def clusters(poems: list[Poem]) -> list[list[Poem]]:
    """A tune's poems by variant, the commonest first. The first of each is its most typical poem."""
    found = []
    for size in Counter(len(poem.text) for poem in poems):
        sized = sorted((poem for poem in poems if len(poem.text) == size), key=lambda poem: poem.rank)
        alike, left = _alike(sized), np.ones(len(sized), bool)
        neighbours = alike.sum(1)
        while left.any():
            centre = int(np.where(left, neighbours, -1).argmax())
            members = np.flatnonzero(alike[centre] & left)
            left[members] = False
            neighbours -= alike[:, members].sum(1)
            found.append([sized[centre], *(sized[member] for member in members if member != centre)])
    return sorted(found, key=lambda members: -len(members))
