"""Merit for what the subject adds to a character's likelihood."""

from dataclasses import dataclass

import numpy as np

from poetgen.engines.interface import Floats
from poetgen.scorers.base import Scorer, Term
from poetgen.search.steps import Beam
from poetgen.search.strategy import Search

_MOST = 2.0  # nats either way, so that one character cannot buy a line


@dataclass(frozen=True)
class Subject(Scorer):
    """The log-probability with the title, occasion and mood, less that without them."""

    weight: float = 0.3

    name = "subject"

    def start(self, search: Search) -> Term | None:
        prompt = search.prompt
        if not (prompt.title or prompt.occasion or prompt.mood):
            return None
        companion = search.without_subject()

        def term(beam: Beam) -> Floats:
            gain = beam.logp - companion.logp
            return np.multiply(np.clip(gain, -_MOST, _MOST, out=gain), self.weight, out=gain)

        return term
