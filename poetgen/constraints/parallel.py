"""Parallelism (对仗), for the forms that demand it: each character must answer the one that it faces."""

from collections.abc import Collection, Mapping

import numpy as np

from poetgen.constraints.alphabet import Alphabet
from poetgen.engines.interface import Ints, Mask
from poetgen.language import _
from poetgen.verse.form import Form

_LEAST = -0.3  # log odds, for one pair of characters
_CHOICES = 600  # however hard a character is to answer, this many of its best answers stay open


class Parallel:
    name = _("parallel")

    def __init__(
        self, form: Form, alphabet: Alphabet, fixed: Mapping[int, int], bound: Collection[int], keywords: list[int]
    ) -> None:
        """The `bound` positions have too few choices to be narrowed further, and a keyword goes where it can."""
        self.alphabet, self.fixed, self.keywords = alphabet, fixed, keywords
        self.faces = form.facing(form.parallel)
        self.faces |= {above: below for below, above in self.faces.items() if below in fixed}
        self.faces = {own: other for own, other in self.faces.items() if own not in fixed and own not in bound}

    def allowed(self, tokens: Ints) -> Mask | None:
        position = tokens.shape[1]
        if position not in self.faces:
            return None
        other = self.faces[position]
        facing = tokens[:, other] if other < position else np.array([self.fixed[other]])
        distinct, inverse = np.unique(facing, return_inverse=True)
        first, second = self.alphabet.parallels
        scores = first[distinct] @ second.T  # [distinct, V]; 0 where the table lacks either character
        known = second.any(1)
        choices = min(_CHOICES, int(known.sum()))
        if not choices:
            return None
        least = np.minimum(np.partition(scores[:, known], -choices)[:, -choices], _LEAST)
        mask: Mask = scores >= least[:, None]
        mask[:, self.keywords] = True
        return mask[inverse]
