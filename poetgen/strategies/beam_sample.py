"""The obvious way to make beam search random, to set beside stochastic beam search."""

from dataclasses import dataclass

import numpy as np

from poetgen.engines.interface import Floats
from poetgen.language import _
from poetgen.options import option
from poetgen.parts import register
from poetgen.search.families import BeamStrategy, temperature_option
from poetgen.search.selection import extension_costs, lowest
from poetgen.search.steps import Beam, Candidate, Choice
from poetgen.search.strategy import COST, Column, Search


@register
@dataclass(frozen=True)
class BeamSample(BeamStrategy):
    """Sampling from the top of a beam lists the K cheapest extensions, and draws B different ones in proportion to
    their probabilities. The place is a row's rank in that list. A likely prefix must win the draw again at every
    step, so the poems are no sample of the model; stochastic beam search mends that."""

    top_k: int = option(100, _("Extensions to draw from."), low=1, high=10**6, extra=True)
    temperature: float = temperature_option()

    name = "beam-sample"
    listed_at = 55
    columns = (COST, Column("place", _("place"), 0))
    random = True

    def select(self, logp: Floats, beam: Beam, search: Search) -> Choice:
        costs = extension_costs(logp, beam.cost)  # [B, V]
        parent, token = lowest(costs, self.top_k)
        cost = costs[parent, token]  # [K]
        # The B largest of log p + Gumbel noise are B draws without replacement.
        drawn = np.sort(np.argsort(cost / self.temperature - search.rng.gumbel(size=len(cost)))[: self.beam_size])
        return Choice(parent[drawn], token[drawn], cost[drawn], working={"place": drawn + 1})

    def shortfall(self, found: int, wanted: int, candidates: list[Candidate]) -> str:
        if found == self.top_k:
            return _(
                "Only {found} of {wanted} poems: the list to draw from holds {found}; raise --top-k.",
                found=found,
                wanted=wanted,
            )
        return super().shortfall(found, wanted, candidates)
