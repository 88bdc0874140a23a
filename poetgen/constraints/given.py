"""Fitting the rules around the characters that the user fixed."""

from collections.abc import Mapping

import numpy as np

from poetgen.constraints.alphabet import tone_bits
from poetgen.constraints.keywords import phrase_starts
from poetgen.constraints.lattice import Lattice
from poetgen.engines.interface import Floats
from poetgen.errors import ConflictError
from poetgen.verse.books import Book
from poetgen.verse.forms import Form
from poetgen.verse.rules import line_patterns

BLANK = "_"
_BROKEN, _RARE = 10_000, 100


def given_tones(form: Form, book: Book, fixed: Mapping[int, str]) -> list[tuple[str, str]]:
    """For each position the used tones and the listed ones; both are empty at a blank."""
    text = "".join(fixed.get(position, BLANK) for position in range(form.size))
    return [tones for line in form.split(text) for tones in book.tones_in_line(line)]


def lane_costs(lattice: Lattice, book: Book, fixed: Mapping[int, str]) -> Floats:
    """[L, K]: how badly the fixed characters suit each lane. Later lines weigh more: the new text follows them."""
    costs = np.zeros(lattice.live.shape)
    for position, (used, listed) in enumerate(given_tones(lattice.form, book, fixed) if fixed else ()):
        if listed:
            line, wanted = lattice.form.places[position][0], lattice.tones[:, position]
            costs[line] += _RARE * (wanted & tone_bits(used or listed) == 0)
            costs[line] += (_BROKEN + line) * (wanted & tone_bits(listed) == 0)
    return costs


def _least_cost(lattice: Lattice, book: Book, fixed: Mapping[int, str]) -> int:
    return int(lattice.through(lane_costs(lattice, book, fixed)).min())


def pin_keyword(word: str, lattice: Lattice, book: Book, fixed: Mapping[int, str]) -> dict[int, str]:
    """Fix a keyword in advance at its best place, for when the search cannot choose one."""
    form, before = lattice.form, _least_cost(lattice, book, fixed)
    options = []
    for start in phrase_starts(form, len(word)):
        placed = dict(enumerate(word, start))
        if all(fixed.get(position, character) == character for position, character in placed.items()):
            line = form.places[start][0]
            crowded = any(form.places[position][0] == line for position in fixed)
            cost = _least_cost(lattice, book, {**fixed, **placed}) - before
            options.append((cost // _RARE, start + len(word) == form.starts[line + 1], crowded, start))
    others = " beside the other keywords and fixed characters" if fixed else ""
    if not options:
        raise ConflictError(f"The keyword {word} has no room within one line of a {form.name}{others}.")
    cost, *_, start = min(options)
    if cost * _RARE > _BROKEN / 2:
        tones = "".join({"P": "平", "Z": "仄"}.get(listed, "中") for _, listed in book.tones_in_line(word))
        raise ConflictError(f"The tones of the keyword {word} ({tones}) suit no place in a {form.name}{others}.")
    return {**fixed, **dict(enumerate(word, start))}


def couplet_patterns(form: Form, book: Book, fixed: Mapping[int, str], level: str) -> list[str]:
    """The second line opposes the first at every even position and at the end."""
    length = form.lengths[0]
    key = [*range(1, length, 2), length - 1]
    whole_first = all(position in fixed for position in range(length))
    patterns = [
        upper + lower
        for first, second in (("a", "B"), ("b", "A"), ("A", "b"), ("B", "a"))[: 4 if length - 1 in fixed else 2]
        for upper in line_patterns(first, length, level)
        for lower in line_patterns(second, length, "strict")
        if all(upper[index] != lower[index] for index in key)
    ]
    if not whole_first:
        return patterns
    heard = [used or listed or "PZ" for used, listed in given_tones(form, book, fixed)[:length]]
    fitting = [pattern for pattern in patterns if all(pattern[index] in heard[index] for index in key)]
    # An irregular first line has no regular partner, so it gets its mirror image.
    mirror = "".join({"P": "Z", "Z": "P"}.get(tones, ".") if index in key else "." for index, tones in enumerate(heard))
    return fitting or ["." * length + mirror]


def couplet_echoes(form: Form, fixed: Mapping[int, str]) -> dict[int, int]:
    """Where the first line repeats a character, so does the second."""
    length = form.lengths[0]
    first = [fixed.get(position) for position in range(length)]
    return {
        length + index: length + first.index(character)
        for index, character in enumerate(first)
        if character and first.index(character) < index
    }
