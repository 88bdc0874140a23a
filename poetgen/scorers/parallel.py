"""Merit for 对仗."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from poetgen.constraints.alphabet import Alphabet
from poetgen.engines.interface import Floats
from poetgen.scorers.base import Scorer, Term
from poetgen.search.steps import Beam
from poetgen.search.strategy import Search
from poetgen.verse.parallelism import vectors

_MOST = 2.0  # log odds either way; beyond that, a pair only grows more hackneyed
_DOUBLING = 4.0


@lru_cache(maxsize=4)
def _tables(alphabet: Alphabet) -> tuple[Floats, Floats]:
    first, second = vectors(alphabet.characters)
    return np.array(first, np.float32), np.array(second, np.float32)


@dataclass(frozen=True)
class Parallel(Scorer):
    """The log odds that a character answers the one above it, where the form asks for parallel lines."""

    weight: float = 0.4

    name = "parallel"

    def start(self, search: Search) -> Term | None:
        form = search.spec.form
        facing = form.facing(form.parallel)
        if not facing:
            return None
        first, second = _tables(search.alphabet)

        def term(beam: Beam) -> Floats | None:
            if (above := facing.get(beam.position)) is None:
                return None
            tokens = beam.tokens
            # einsum, because BLAS would start threads that compete with the engine's.
            uppers, rows = np.unique(tokens[:, above], return_inverse=True)
            merit = self.weight * np.einsum("ud,vd->uv", first[uppers], second).clip(-_MOST, _MOST)[rows]
            if form.places[beam.position][1] and form.places[above][1]:  # reduplication answers reduplication
                doubled = tokens[:, above] == tokens[:, above - 1]
                merit -= _DOUBLING * doubled[:, None]
                merit[np.arange(len(tokens)), tokens[:, -1]] += _DOUBLING * np.where(doubled, 1.5, -1)
            return merit

        return term
