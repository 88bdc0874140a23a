"""Words that the poem must not have: the user's, and those that its occasion rules out."""

from dataclasses import dataclass

import numpy as np

from poetgen.constraints.alphabet import Alphabet
from poetgen.constraints.base import ConstraintFactory
from poetgen.engines.interface import Ints, Mask
from poetgen.language import _
from poetgen.parts import register
from poetgen.spec import Spec

Stops = dict[tuple[int, ...], list[int]]  # the tokens just written -> those that may not follow


class Avoided:
    """A word is stopped at its last free character, so that it cannot form around the user's own either."""

    name = _("avoided word")

    def __init__(self, spec: Spec, alphabet: Alphabet) -> None:
        self.form, self.fixed = spec.form, spec.fixed
        self.open = np.ones((1, alphabet.size), bool)
        self.open[0, [alphabet.ids[word] for word in spec.avoid if word in alphabet.ids]] = False
        self.ids = alphabet.ids
        self.longer = [word for word in spec.avoid if len(word) > 1]
        self._stops: dict[str, Stops] = {}
        self._most_written = max(map(len, self.longer), default=1) - 1

    def allowed(self, tokens: Ints) -> Mask | None:
        position = tokens.shape[1]
        if position in self.fixed:
            return None
        line, column = self.form.places[position]
        after = "".join(self.fixed.get(at, "_") for at in range(position + 1, self.form.starts[line + 1]))
        stops, mask = self._stops_before(after.split("_")[0]), self.open
        for row, written in enumerate(tokens[:, position - min(column, self._most_written) :].tolist()):
            for start in range(len(written) + 1):
                if stopped := stops.get(tuple(written[start:])):
                    mask = np.repeat(mask, len(tokens), 0) if mask is self.open else mask
                    mask[row, stopped] = False
        return mask

    def _stops_before(self, following: str) -> Stops:
        """For each part of a word that could end here, with the rest of it fixed after it."""
        if following not in self._stops:
            stops = self._stops[following] = {}
            for word in self.longer:
                for size in range(max(1, len(word) - len(following)), len(word) + 1):
                    if following.startswith(word[size:]) and all(each in self.ids for each in word[:size]):
                        *written, last = (self.ids[each] for each in word[:size])
                        stops.setdefault(tuple(written), []).append(last)
        return self._stops[following]


@register
@dataclass(frozen=True)
class AvoidedWords(ConstraintFactory):
    name = _("avoided words")

    def build(self, spec: Spec, alphabet: Alphabet) -> Avoided | None:
        return Avoided(spec, alphabet) if spec.avoid else None
