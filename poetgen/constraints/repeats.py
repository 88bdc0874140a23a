"""No character comes twice, except in reduplication (萧萧) and in what the user supplied."""

from collections.abc import Mapping

import numpy as np

from poetgen.engines.interface import Ints, Mask
from poetgen.language import _
from poetgen.verse.form import Form
from poetgen.verse.rules import can_be_word


class NoRepeats:
    name = _("repeat")

    def __init__(self, form: Form, size: int, fixed: Mapping[int, int], echoes: Mapping[int, int], keywords: list[int]):
        """The keywords' own constraint looks after their tokens."""
        self.form, self.size, self.fixed, self.echoes, self.keywords = form, size, fixed, echoes, keywords

    def allowed(self, tokens: Ints) -> Mask | None:
        position = tokens.shape[1]
        if position in self.fixed or position in self.echoes:
            return None
        rows = np.arange(len(tokens))
        mask = np.ones((len(tokens), self.size), bool)
        mask[rows[:, None], tokens] = False
        # A couplet's two lines must reduplicate alike, so only the user's first line may start that.
        line, column = self.form.places[position]
        if can_be_word(column - 1, 2, self.form.lengths[line]) and not self.form.opposed:
            mask[rows, tokens[:, -1]] = (tokens == tokens[:, -1:]).sum(1) == 1
        mask[:, [token for later, token in self.fixed.items() if later > position]] = False
        mask[:, self.keywords] = True
        return mask
