"""What a scorer is: one term of a search's merit."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from poetgen.engines.interface import Floats, Ints
from poetgen.parts import Part
from poetgen.search.steps import Beam, Columns
from poetgen.search.strategy import Search

# What each extension would add to the merit, in nats, [B or 1, V]; or None, at a step where it adds nothing.
Term = Callable[[Beam], Floats | None]


@dataclass(frozen=True)
class Scorer(Part, ABC):
    """Once registered, it adds its term under every strategy that `takes_scorers`."""

    @abstractmethod
    def start(self, search: Search) -> Term | None:
        """The term for one search, or None if it has nothing to say. It may ask the search for companions."""


class Merit:
    """One search's terms: the strategy's own scorers, and the request's."""

    def __init__(self, search: Search, own: Iterable[Scorer] = ()) -> None:
        started = ((each.name or type(each).__name__, each.start(search)) for each in (*own, *search.spec.scorers))
        self.terms = {name: term for name, term in started if term is not None}

    def tables(self, beam: Beam) -> dict[str, Floats]:
        """Each term of this step, [B, V]."""
        tables = ((name, term(beam)) for name, term in self.terms.items())
        return {name: np.broadcast_to(table, beam.logp.shape) for name, table in tables if table is not None}


def chosen_terms(tables: dict[str, Floats], parent: Ints, token: Ints) -> Columns:
    """For `Choice.terms`. The loop sums them along each hypothesis, and the trace shows the sums."""
    return {name: table[parent, token] for name, table in tables.items()}
