"""Parallelism (对仗): whether two lines answer each other, character by character.

Each common character has a short vector and a bias, fitted to the middle couplets of the corpus's 律诗. For two
characters, the product of their vectors plus their biases is the log odds that they face each other in a real couplet
rather than in two lines paired at random. So 山 and 水 score about 2, and 山 and 不 about -2.
"""

from collections.abc import Sequence
from functools import cache
from operator import mul

from poetgen.paths import DATA

TABLE = DATA / "words" / "parallels.tsv"
DIMENSIONS = 24
DIGITS = "".join(map(chr, range(48, 123)))  # each number is one of these: the middle one is 0
STEP = 0.1
THRESHOLD = -1.5  # a pair of lines that scores less is not parallel

FUNCTION_WORDS = "之乎者也而以于其与所矣焉兮哉乃且则为的了"  # may face themselves
_SAME = -2.0  # any other character that faces itself
_LONE_DOUBLING = -3.0  # 萧萧 against two different characters


@cache
def _rows() -> dict[str, str]:
    rows = TABLE.read_text(encoding="utf-8").splitlines()
    return {row[0]: row[2:] for row in rows if not row.startswith("#")}


@cache
def _entry(character: str) -> tuple[float, ...] | None:
    """Its bias, then its vector."""
    row = _rows().get(character)
    return tuple((ord(digit) - ord(DIGITS[len(DIGITS) // 2])) * STEP for digit in row) if row else None


def vectors(characters: Sequence[str]) -> tuple[list[tuple[float, ...]], list[tuple[float, ...]]]:
    """Two tables for arrays: first[a] · second[b] is `pair_score` for different characters, and 0 if one is unknown."""
    entries, unknown = list(map(_entry, characters)), (0.0,) * (DIMENSIONS + 2)
    return (
        [(entry[0], 1.0, *entry[1:]) if entry else unknown for entry in entries],
        [(1.0, *entry) if entry else unknown for entry in entries],
    )


def pair_score(first: str, second: str) -> float:
    ours, theirs = _entry(first), _entry(second)
    if not ours or not theirs:
        return 0.0
    if first == second:
        return 0.0 if first in FUNCTION_WORDS else _SAME
    return float(ours[0] + theirs[0] + sum(map(mul, ours[1:], theirs[1:])))


def pair_scores(upper: str, lower: str) -> list[float]:
    """For two simplified lines of one length."""
    scores = list(map(pair_score, upper, lower))
    for column in range(1, len(upper)):
        doubled = [line[column] == line[column - 1] for line in (upper, lower)]
        known = all(_entry(character) for line in (upper, lower) for character in line[column - 1 : column + 1])
        if known and doubled[0] != doubled[1]:
            scores[column] += _LONE_DOUBLING
    return scores


def line_score(upper: str, lower: str) -> float:
    return sum(pair_scores(upper, lower))


def unanswered(upper: str, lower: str) -> list[int]:
    """The columns that most keep the lines from being parallel; none if they are."""
    scores = pair_scores(upper, lower)
    if sum(scores) >= THRESHOLD:
        return []
    return [column for column, score in enumerate(scores) if score <= max(min(scores), min(scores) / 3)]
