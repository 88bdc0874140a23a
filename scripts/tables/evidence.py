"""What the corpus says about readings: votes for a character's tone and rhyme class, from slots that leave no doubt."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np

from poetgen.corpus.records import CleanPoem
from poetgen.verse.rules import can_be_word

ODDS = 8  # how much likelier real lines of this type must make one tone than the other
UNKNOWN, LEVEL, OBLIQUE = 0, 1, 2
ORDERS = ("aBbAaBbA", "ABbAaBbA", "bAaBbAaB", "BAaBbAaB")
TYPES = "aAbB"
SHAPES = {"五绝": (4, 5), "七绝": (4, 7), "五律": (8, 5), "七律": (8, 7)}


@dataclass
class Evidence:
    tones: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    words: dict[tuple[str, int, str], Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """(character, 0 for the neighbour before it or 1 for the one after, that neighbour) -> votes for its tone"""
    elsewhere: dict[str, Counter[tuple[str, str, str]]] = field(default_factory=lambda: defaultdict(Counter))
    """character -> votes for (tone, neighbour before, neighbour after), if its second tone is frequent"""
    rhymes: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    rhyme_words: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """a line's last two characters -> votes for the level class of the second"""


def key_tones(line_type: str, length: int) -> np.ndarray:
    """The tones of the second, fourth (of seven) and last characters, which no accepted variant changes."""
    tones = np.zeros(length, np.uint8)
    tones[length - 4] = OBLIQUE if line_type in "aA" else LEVEL
    if length == 7:
        tones[1] = LEVEL if line_type in "aA" else OBLIQUE
    tones[-1] = LEVEL if line_type.isupper() else OBLIQUE
    return tones


def regular_poems(poems: list[CleanPoem], kind: str, tone_of: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The poems that fit just one order: code points [poems, lines, length], and line types [poems, lines]."""
    count, length = SHAPES[kind]
    text = "".join(poem.text for poem in poems if poem.kind == kind and len(poem.text) == count * (length + 1))
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32).reshape(-1, count, length + 1)[..., :-1]
    tones = tone_of[codes]
    keys = [np.stack([key_tones(line_type, length) for line_type in order[:count]]) for order in ORDERS]
    fits = np.stack([((tones == UNKNOWN) | (key == UNKNOWN) | (tones == key)).all((1, 2)) for key in keys], 1)
    sure = fits.sum(1) == 1
    types = np.array([[TYPES.index(line_type) for line_type in order[:count]] for order in ORDERS])
    return codes[sure], types[fits[sure].argmax(1)]


def slot_votes(tones: np.ndarray) -> np.ndarray:
    """tones: [lines, length] of one type -> the tone that each slot calls for given the rest of its line, if any."""
    length = tones.shape[1]
    patterns = tones @ 3 ** np.arange(length - 1, -1, -1)
    seen = np.bincount(patterns, minlength=3**length).reshape((3,) * length)
    for axis in range(length):  # an unknown tone stands for both
        seen = np.moveaxis(seen, axis, 0)
        seen[UNKNOWN] = seen[LEVEL] + seen[OBLIQUE]
        seen = np.moveaxis(seen, 0, axis)
    votes = np.zeros_like(tones)
    for column in range(length):
        level, oblique = (np.take(seen, [tone] * 3, axis=column).ravel() + 1 for tone in (LEVEL, OBLIQUE))
        votes[:, column] = np.select([level >= ODDS * oblique, oblique >= ODDS * level], [LEVEL, OBLIQUE])[patterns]
    return votes


def ballots(lines: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """[votes, 4]: a character, its tone, and the characters before and after it that can make a word with it."""
    length, rows = lines.shape[1], []
    for column in range(length):
        voting = votes[:, column] > 0
        own, nothing = lines[voting], np.zeros(voting.sum(), np.uint32)
        before = own[:, column - 1] if can_be_word(column - 1, 2, length) else nothing
        after = own[:, column + 1] if can_be_word(column, 2, length) else nothing
        rows.append(np.stack([own[:, column], votes[voting, column], before, after], 1))
    return np.concatenate(rows)


def tally(rows: np.ndarray) -> list[tuple[list[int], int]]:
    """Each distinct row of a character, a tone and neighbours, with its count."""
    sizes = (0x40000, 3, 0x40000, 0x40000)[: rows.shape[1]]
    keys, counts = np.unique(np.ravel_multi_index(tuple(rows.T), sizes), return_counts=True)
    return list(zip(np.stack(np.unravel_index(keys, sizes), 1).tolist(), counts.tolist(), strict=True))


def count_tones(evidence: Evidence, cast: np.ndarray, polyphones: set[str]) -> None:
    for (code, tone), count in tally(cast[:, :2]):
        evidence.tones[chr(code)][" PZ"[tone]] = count
    torn = [ord(c) for c, votes in evidence.tones.items() if min(votes["P"], votes["Z"]) > 0.05 * votes.total()]
    in_words = cast[np.isin(cast[:, 0], [*torn, *map(ord, polyphones)])]
    for side in (0, 1):
        for (code, tone, other), count in tally(in_words[:, [0, 1, 2 + side]]):
            if other:
                evidence.words[chr(code), side, chr(other)][" PZ"[tone]] = count
    for (code, tone, before, after), count in tally(cast[np.isin(cast[:, 0], torn)]):
        evidence.elsewhere[chr(code)][" PZ"[tone], chr(before), chr(after)] = count


def count_level_rhymes(evidence: Evidence, codes: np.ndarray, level_class: dict[str, str]) -> None:
    """A rhyme votes for the class that the poem's other rhymes agree on."""
    for poem in codes[:, 1::2, -2:].copy().view("U2")[..., 0].tolist():
        classes = [level_class.get(word[1]) for word in poem]
        for index, word in enumerate(poem):
            others = {other for other in classes[:index] + classes[index + 1 :] if other}
            if len(others) == 1:
                rhyme = others.pop()
                evidence.rhymes[word[1]][rhyme] += 1
                evidence.rhyme_words[word][rhyme] += 1


def count_oblique_rhymes(evidence: Evidence, poem: CleanPoem, classes: dict[str, str], parts: dict[str, str]) -> None:
    """In 词 and old-style verse the rhyme may change, so only the two rhymes beside one say what it is."""
    ends = [sentence[-1] for sentence in poem.text.split("。") if sentence]
    for before, character, after in zip(ends, ends[1:], ends[2:], strict=False):
        if before in classes and after in classes and parts[classes[before]] == parts[classes[after]]:
            evidence.rhymes[character].update([classes[before], classes[after]])


def gather(
    poems: list[CleanPoem], listed: dict[str, list[tuple[str, str]]], polyphones: set[str], parts: dict[str, str]
) -> Evidence:
    """`listed` has each character's (class, tone) in the book, and `parts` each class's part of 词林正韵."""
    tone_of = np.zeros(0x40000, np.uint8)
    level_class, oblique_class = {}, {}
    for character, readings in listed.items():
        level = [rhyme for rhyme, tone in readings if tone == "P"]
        tone_of[ord(character)] = OBLIQUE if not level else LEVEL if len(level) == len(readings) else UNKNOWN
        if len(level) == 1:
            level_class[character] = level[0]
        if not level and len({parts[rhyme] for rhyme, _ in readings}) == 1:
            oblique_class[character] = readings[0][0]

    evidence, cast = Evidence(), []
    for kind in SHAPES:
        codes, types = regular_poems(poems, kind, tone_of)
        count_level_rhymes(evidence, codes, level_class)
        for line_type in range(len(TYPES)):
            lines = codes[types == line_type]
            cast.append(ballots(lines, slot_votes(tone_of[lines])))
    count_tones(evidence, np.concatenate(cast), polyphones)
    for poem in poems:
        if poem.kind not in SHAPES:
            count_oblique_rhymes(evidence, poem, oblique_class, parts)
    return evidence
