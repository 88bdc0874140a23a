"""Beam search, and greedy decoding, which is a beam of one."""

from dataclasses import dataclass

from poetgen.engines.interface import Floats
from poetgen.parts import register
from poetgen.search.families import BeamStrategy
from poetgen.search.selection import extension_costs, lowest
from poetgen.search.steps import Beam, Choice
from poetgen.search.strategy import Search, Strategy


def cheapest(logp: Floats, beam: Beam, count: int) -> Choice:
    costs = extension_costs(logp, beam.cost)  # [B, V]
    parent, token = lowest(costs, count)
    return Choice(parent, token, key=costs[parent, token])


@register
@dataclass(frozen=True)
class Greedy(Strategy):
    """Greedy decoding takes the likeliest legal character at each step, and never looks back. The cost is −Σ ln p of
    the characters so far, so lower is likelier."""

    name = "greedy"
    listed_at = 10

    def select(self, logp: Floats, beam: Beam, search: Search) -> Choice:
        return cheapest(logp, beam, 1)


@register
@dataclass(frozen=True)
class BeamSearch(BeamStrategy):
    """Beam search extends each of its B prefixes by every character, and keeps the B cheapest. The cost is −Σ ln p of
    the characters so far, so lower is likelier. A prefix that starts badly can still win, if it stays in the beam."""

    name = "beam"
    listed_at = 30

    def select(self, logp: Floats, beam: Beam, search: Search) -> Choice:
        return cheapest(logp, beam, self.beam_size)
