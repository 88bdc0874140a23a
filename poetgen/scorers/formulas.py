"""A charge for the phrases that the search would write under any title."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np

from poetgen.corpus.labels import GREETINGS
from poetgen.engines.interface import Floats
from poetgen.paths import DATA
from poetgen.scorers.base import Scorer, Term
from poetgen.search.steps import Beam
from poetgen.search.strategy import Search


@cache
def _phrases() -> list[str]:
    __, row = (DATA / "words" / "formulas.txt").read_text(encoding="utf-8").splitlines()
    return row.split()


@dataclass(frozen=True)
class Formulas(Scorer):
    """A charge for the third character of a formula such as 不知何处, unless in the title or in a greeting."""

    weight: float = 4.0

    name = "formula"

    def start(self, search: Search) -> Term | None:
        if search.prompt.occasion in GREETINGS:
            return None
        ids, places = search.alphabet.ids, search.spec.form.places
        endings = defaultdict(list)
        for phrase in _phrases():
            if set(phrase) <= ids.keys() and phrase not in search.prompt.title:
                endings[ids[phrase[0]], ids[phrase[1]]].append(ids[phrase[2]])

        def term(beam: Beam) -> Floats | None:
            if places[beam.position][1] < 2:
                return None
            merit = np.zeros_like(beam.logp)
            for row, (first, second) in enumerate(beam.tokens[:, -2:].tolist()):
                merit[row, endings.get((first, second), [])] = -self.weight
            return merit

        return term
