"""Merit for what the subject adds to a character's likelihood, and for what the earlier lines add."""

from dataclasses import dataclass

import numpy as np

from poetgen.engines.interface import Floats
from poetgen.scorers.base import Scorer, Term
from poetgen.search.steps import Beam
from poetgen.search.strategy import Reader, Search

_MOST = 2.0  # nats either way, so that one character cannot buy a line


def _gain(beam: Beam, companion: Reader, weight: float) -> Floats:
    gain = beam.logp - companion.logp
    return np.multiply(np.clip(gain, -_MOST, _MOST, out=gain), weight, out=gain)


@dataclass(frozen=True)
class Subject(Scorer):
    """The log-probability with the title, occasion and mood, less that without them."""

    weight: float = 0.8
    pasted: float = 2.0  # the charge for a third character in a row from the title

    name = "subject"

    def start(self, search: Search) -> Term | None:
        prompt, ids = search.prompt, search.alphabet.ids
        if not (prompt.title or prompt.occasion or prompt.mood) or not self.weight:
            return None
        companion = search.without_subject()
        title = [ids.get(character, -1) for character in prompt.title]
        runs = [title[start : start + 3] for start in range(len(title) - 2) if title[start + 2] >= 0]

        def term(beam: Beam) -> Floats:
            gain = _gain(beam, companion, self.weight)
            for *opening, third in runs if beam.position >= 2 else ():
                gain[(beam.tokens[:, -2:] == opening).all(1), third] = -self.pasted
            return gain

        return term


@dataclass(frozen=True)
class Context(Scorer):
    """The log-probability after the earlier lines, less that of the line read alone."""

    weight: float = 0.4

    name = "context"

    def start(self, search: Search) -> Term | None:
        form = search.spec.form
        if len(form.lengths) == 1 or not self.weight:
            return None
        companion = search.line_alone()
        return lambda beam: _gain(beam, companion, self.weight)
