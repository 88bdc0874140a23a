"""Tones. A hypothesis lives while some path through the form's lattice still fits it."""

from collections.abc import Collection, Mapping

import numpy as np

from poetgen.constraints.alphabet import EITHER, LEVEL, OBLIQUE, Sounds
from poetgen.constraints.lattice import Lattice
from poetgen.engines.interface import Ints, Mask
from poetgen.language import _
from poetgen.verse.form import Form
from poetgen.verse.rules import can_be_word

_SETS = np.arange(4, dtype=np.uint8)  # every set of tones


def word_joints(form: Form) -> Mask:
    """[N - 1]: whether each position can make a word with the next."""
    return np.array([can_be_word(column, 2, form.lengths[line]) for line, column in form.places[:-1]], bool)


class Tones:
    name = _("tone")

    def __init__(self, lattice: Lattice, sounds: Sounds, fixed: Mapping[int, int], unambiguous: Collection[int]):
        """At the `unambiguous` positions the tone decides whether the line rhymes, so it must be just one."""
        self.lattice, self.sounds, self.fixed, self.unambiguous = lattice, sounds, fixed, unambiguous
        self.joined = word_joints(lattice.form)
        # A free slot takes anything, even a character whose tone is unknown.
        wanted = lattice.tones.T[:, None]
        self.accepts = (wanted & _SETS[:, None] > 0) | (wanted == EITHER)  # [N, tone set, K]
        self._onward = lattice.links & lattice.live[1:, None]
        self._by_tones = (np.arange(16)[:, None] >> sounds.tones & 1).astype(bool)  # [bit per tone set, V]

    def state(self, tokens: Ints) -> tuple[Mask, Ints]:
        """The lanes of the next position's line that each row can be in, [B, K], and the rows' tones, [B, t]."""
        form, position = self.lattice.form, tokens.shape[1]
        tones = self.sounds.in_context(tokens, self.joined[: max(0, position - 1)])
        passed = self.accepts[np.arange(position), tones]  # [B, t, K]
        current = form.places[position][0]
        lanes = self.lattice.live[0]
        if current:
            whole = np.logical_and.reduceat(passed[:, : form.starts[current]], form.starts[:current], axis=1)
            for line in range(current):
                lanes = (lanes & whole[:, line]) @ self._onward[line]
        return lanes & passed[:, form.starts[current] :].all(1), tones

    def allowed(self, tokens: Ints) -> Mask:
        return self.allowed_by(tokens, *self.state(tokens))

    def needed(self, prefix: Ints) -> str:
        lanes = self.state(prefix[None])[0][0]
        wanted = int(np.bitwise_or.reduce(self.lattice.tones[lanes, len(prefix)]))
        return {LEVEL: _("a level tone"), OBLIQUE: _("an oblique tone")}.get(wanted, _("a reading that suits the line"))

    def allowed_by(self, tokens: Ints, lanes: Mask, tones: Ints) -> Mask:
        position, sounds = tokens.shape[1], self.sounds
        fitting = lanes[:, None] & self.accepts[position]  # [B, tone set, K]
        if position in self.unambiguous:
            fitting[:, EITHER] = False
        mask: Mask = self._by_tones[fitting.any(-1) @ (1 << _SETS)]
        if position and self.joined[position - 1] and sounds.begins_word(tokens[:, -1]):
            rows, words = sounds.words_after(tokens[:, -1])
            before = self.accepts[position - 1][tones[:, -1, None] & _SETS]  # [B, what the word leaves, K]
            both = (before[:, :, None] & fitting[:, None]).any(-1)  # [B, the word's first tones, its second's]
            mask[rows, sounds.second_tokens[words]] = both[rows, sounds.first_tones[words], sounds.second_tones[words]]
        if position + 1 in self.fixed and position not in self.fixed and self.joined[position]:
            # A word that ends in the user's next character must suit both places.
            words = np.flatnonzero(sounds.second_tokens[:-1] == self.fixed[position + 1])
            firsts = sounds.first_tokens[words]
            here = self.accepts[position][sounds.tones[firsts] & sounds.first_tones[words]]
            suits = here & self.accepts[position + 1][sounds.second_tones[words]]  # [words, K]
            mask[:, firsts] &= (lanes[:, None] & suits).any(-1)
        return mask
