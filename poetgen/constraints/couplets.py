"""A couplet's tones and repeats, which follow from whatever the user gave of either line."""

from collections.abc import Mapping
from itertools import islice, product

from poetgen.constraints.given import given_tones
from poetgen.verse.books import Book
from poetgen.verse.form import Form
from poetgen.verse.rules import line_patterns

_OTHER = {"P": "Z", "Z": "P"}
_MOST_PATTERNS = 24

Pair = tuple[str, str]  # the tones of a clause, and of the clause that answers it


def couplet_echoes(form: Form, fixed: Mapping[int, str]) -> dict[int, int]:
    """Where one line repeats a character, so does the other: position -> the earlier position that it repeats."""
    half, echoes = form.starts[len(form.opposed)], {}
    for given, other in ((0, half), (half, 0)):
        line = [fixed.get(given + index) for index in range(half)]
        for index, character in enumerate(line):
            if character and line.index(character) < index:
                echoes[other + index] = other + line.index(character)
    return echoes


def couplet_patterns(form: Form, book: Book, fixed: Mapping[int, str], level: str) -> list[str]:
    """Whole patterns, in which the lines are opposed at the end of every foot."""
    heard = form.split("".join(_symbol(used or listed) for used, listed in given_tones(form, book, fixed)))
    repeats = couplet_echoes(form, fixed)
    clauses = []
    for upper, lower in form.opposed:
        # Counting back from the last clause, the upper line's end Z P P Z Z P P (马蹄韵).
        ending = "ZPPZ"[(len(form.opposed) - 1 - upper) % 4]
        columns = [
            (target - start, source - start)
            for target, source in repeats.items()
            for start in (form.starts[upper], form.starts[lower])
            if start <= source < target < start + form.lengths[upper]
        ]
        clauses.append(_clause_patterns((heard[upper], heard[lower]), ending, columns, level))
    banner = "." * (form.size - 2 * form.starts[len(form.opposed)])
    return [
        "".join(upper for upper, _ in pairs) + "".join(lower for _, lower in pairs) + banner
        for pairs in islice(product(*clauses), _MOST_PATTERNS)
    ]


def _symbol(tones: str) -> str:
    return tones if len(tones) == 1 else "."


def _feet(length: int) -> list[int]:
    return sorted({*range(1, length, 2), length - 1})


def _clause_patterns(heard: Pair, ending: str, repeats: list[tuple[int, int]], level: str) -> list[Pair]:
    """`heard` has the tones of the user's characters. `repeats` are the columns that hold one character."""
    length = len(heard[0])
    ending = heard[0][-1] if heard[0][-1] != "." else _OTHER.get(heard[1][-1], ending)
    for each_level in dict.fromkeys((level, "standard")):
        fitting = [
            pair
            for pair in _regular_pairs(length, ending, each_level)
            if all(
                given[at] in (".", tones[at]) for tones, given in zip(pair, heard, strict=True) for at in _feet(length)
            )
            and all({tones[first], tones[second]} != {"P", "Z"} for tones in pair for first, second in repeats)
        ]
        if fitting:
            return fitting
    return [_mirror(heard, _regular_pairs(length, ending, level)[0][0], repeats)]


def _regular_pairs(length: int, ending: str, level: str) -> list[Pair]:
    """The feet alternate in tone. An odd clause ends as a line of regulated verse does."""
    if length % 2 == 0 or length <= 3:
        upper = (f".{_OTHER[ending]}.{ending}" * length)[-length:] if length != 3 else f".{_OTHER[ending]}{ending}"
        return [(upper, upper.translate(str.maketrans(_OTHER)))]
    pairs = []
    for first, second in ("aB", "bA") if ending == "Z" else ("Ab", "Ba"):
        for upper, lower in product(line_patterns(first, 5, level), line_patterns(second, 5, "strict")):
            if all(upper[at] != lower[at] for at in _feet(5)):
                pairs.append((_lengthen(upper, length), _lengthen(lower, length)))
    return pairs


def _lengthen(tones: str, length: int) -> str:
    while len(tones) < length:
        tones = f".{_OTHER[tones[1]]}{tones}"
    return tones


def _mirror(heard: Pair, usual: str, repeats: list[tuple[int, int]]) -> Pair:
    """An irregular line has no regular partner, so it gets its mirror image."""
    upper = ["."] * len(usual)
    for at in reversed(_feet(len(usual))):
        alike = [upper[other] for pair in repeats if at in pair for other in pair if upper[other] != "."]
        upper[at] = heard[0][at] if heard[0][at] != "." else _OTHER.get(heard[1][at]) or (alike or [usual[at]])[0]
    return "".join(upper), "".join(_OTHER.get(tone, ".") for tone in upper)
