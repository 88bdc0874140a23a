"""Training examples for the forms that the corpus does not name: 排律, 古体, 六绝 and couplets with clauses."""

import random
from functools import cache
from itertools import pairwise

from poetgen.corpus.records import CI, COUPLET, LONG_REGULATED, OLD_STYLE, OTHER, SIX_CHARACTER, CleanPoem
from poetgen.verse.books import find_book
from poetgen.verse.form import MAX_LINE

_CLASHES = 0.1  # share of a 排律's lines whose second and fourth characters may have one tone
_UNPUNCTUATED = 0.3  # share of the couplets whose clauses run together, to teach long lines


@cache
def _tone(character: str) -> str:
    """P, Z, or both."""
    return find_book("平水韵").tones(character)[0]


def _same_tone(first: str, second: str) -> bool:
    return _tone(first) == _tone(second) and len(_tone(first)) == 1


def kind_by_shape(poem: CleanPoem) -> str:
    lines = poem.lines
    lengths = set(map(len, lines))
    if lengths == {6} and len(lines) == 4:
        return SIX_CHARACTER
    if lengths not in ({5}, {7}) or len(lines) % 2 or len(lines) < 6:
        return OTHER
    clashes = sum(_same_tone(line[1], line[3]) for line in lines)
    level = all("P" in _tone(line[-1]) for line in lines[1::2])
    return LONG_REGULATED if level and len(lines) >= 10 and clashes <= _CLASHES * len(lines) else OLD_STYLE


def couplet_with_clauses(poem: CleanPoem, rng: random.Random) -> CleanPoem | None:
    """A 律诗's two middle couplets, dealt into one. A 词's parallel lines, with a second pair if it has one."""
    lines = poem.lines
    pairs = _parallel_pairs(poem)[:2] if poem.kind == CI else [(lines[2], lines[3]), (lines[4], lines[5])]
    if not pairs:
        return None
    if rng.random() < 0.5 and len(pairs) == 2:  # as is customary, the first clause ends in the other tone
        pairs[0] = (pairs[0][1], pairs[0][0])
    joined = sum(len(upper) for upper, _ in pairs) <= MAX_LINE and rng.random() < _UNPUNCTUATED
    between = "" if joined else "，"
    upper, lower = (between.join(half) for half in zip(*pairs, strict=True))
    text = f"{upper}{'。' if '，' in upper else '，'}{lower}。"
    return poem._replace(text=text, kind=COUPLET, title="", tune="")


def _parallel_pairs(poem: CleanPoem) -> list[tuple[str, str]]:
    """Lines of one length that open a sentence with opposed tones, the shortest first and each oblique half first."""
    found = []
    for (upper, lower), before, between in zip(pairwise(poem.lines), "。" + poem.marks, poem.marks, strict=False):
        alike = len(upper) == len(lower) and len(upper) in (4, 6, 7) and set(upper).isdisjoint(lower)
        opposed = alike and all(
            {_tone(a), _tone(b)} == {"P", "Z"} for a, b in zip(upper[1::2], lower[1::2], strict=True)
        )
        if opposed and before + between == "。，":
            found.append((upper, lower) if _tone(upper[-1]) == "Z" else (lower, upper))
    return sorted(found, key=lambda pair: len(pair[0]))
