"""What makes each seed another search."""

from dataclasses import dataclass

import numpy as np

from poetgen.scorers.base import Scorer, Term
from poetgen.search.strategy import Search


@dataclass(frozen=True)
class Leaning(Scorer):
    """A slight liking or dislike for each character, drawn once. Unlike noise at each step, a beam can plan with it."""

    spread: float

    name = "leaning"

    def start(self, search: Search) -> Term:
        merit = self.spread * search.rng.standard_normal((1, search.alphabet.size), np.float32)
        return lambda beam: merit
