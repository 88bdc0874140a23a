"""Where the user's character passes only by a rare reading, no neighbour may make a word that rules that out.

当 may stand in an oblique place, but not once 时 follows it.
"""

from collections.abc import Mapping

import numpy as np

from poetgen.constraints.alphabet import Alphabet, tone_bits
from poetgen.constraints.given import given_tones
from poetgen.constraints.lattice import Lattice
from poetgen.constraints.tones import word_joints
from poetgen.engines.interface import Ints, Mask
from poetgen.language import _
from poetgen.verse.books import Book


class RareReadings:
    name = _("reading")

    def __init__(self, lattice: Lattice, book: Book, alphabet: Alphabet, fixed: Mapping[int, str]) -> None:
        self.masks: dict[int, Mask] = {}
        form = lattice.form
        for position, (used, listed) in enumerate(given_tones(form, book, fixed) if fixed else ()):
            if len(listed) < 2 or len(used) != 1 or (lattice.at(position) & tone_bits(used)).all():
                continue
            joined, own = word_joints(form), fixed[position]
            for other in (position - 1, position + 1):
                if 0 <= other < form.size and other not in fixed and joined[min(position, other)]:
                    words = (each + own if other < position else own + each for each in alphabet.characters)
                    index = int(other < position)
                    keeps = [len(word) < 2 or book.tones_in_line(word)[index][1] != used for word in words]
                    self.masks[other] = self.masks.get(other, True) & np.array([keeps])

    def allowed(self, tokens: Ints) -> Mask | None:
        return self.masks.get(tokens.shape[1])
