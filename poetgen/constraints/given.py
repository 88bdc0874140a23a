"""Fitting the rules around the characters that the user fixed."""

from collections.abc import Mapping

import numpy as np

from poetgen.constraints.alphabet import tone_bits
from poetgen.constraints.lattice import Lattice
from poetgen.engines.interface import Floats
from poetgen.verse.books import Book
from poetgen.verse.form import Form
from poetgen.verse.template import BLANK

BROKEN, RARE = 10_000, 100  # the costs of a wrong tone, and of a rare reading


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
            costs[line] += RARE * (wanted & tone_bits(used or listed) == 0)
            costs[line] += (BROKEN + line) * (wanted & tone_bits(listed) == 0)
    return costs


def least_cost(lattice: Lattice, book: Book, fixed: Mapping[int, str]) -> int:
    return int(lattice.through(lane_costs(lattice, book, fixed)).min())
