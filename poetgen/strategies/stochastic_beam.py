"""Stochastic beam search (Kool et al. 2019): an exact sample without replacement."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from poetgen.engines.interface import Floats, Ints
from poetgen.parts import register
from poetgen.search.families import BeamStrategy, temperature_option
from poetgen.search.selection import gumbel_noise, lowest_by, renormalised
from poetgen.search.steps import Beam, Candidate, Choice, Ending
from poetgen.search.strategy import COST, KEY, Column, Search


@register
@dataclass(frozen=True)
class StochasticBeam(BeamStrategy):
    """Stochastic beam search draws B different poems, without replacement. Each child adds Gumbel noise to φ, its
    prefix's log-probability under the masks, and Z is the largest such Gumbel among its siblings. The key shifts
    them so that Z becomes the parent's key, and the B highest keys stay."""

    temperature: float = temperature_option()

    name = "stochastic-beam"
    listed_at = 60
    columns = (COST, Column("log_probability", "φ"), Column("gumbel", "Gumbel"), Column("Z", "Z"), KEY)
    random = True
    pools = False  # a text that has ended keeps its key and its slot, so the sample stays exact
    highest_key_wins = True

    @classmethod
    def from_options(cls, given: dict[str, Any], poems: int) -> Self:
        return super().from_options(given, poems + 1)  # the weights need one more key than poems

    def start(self, search: Search) -> float:
        """The root's key. One fixed at 0 would bias the importance weights."""
        return search.rng.gumbel()

    def select(self, logp: Floats, beam: Beam, search: Search) -> Choice:
        phi = beam.details.get("log_probability", np.zeros(self.beam_size))  # [B]
        inherited = beam.key if beam.position else np.full(self.beam_size, search.state)  # [B], T
        logq = renormalised(logp, self.temperature)  # [B, V]
        perturbed = logq + gumbel_noise(search.rng, logq)
        largest = phi + perturbed.max(1)  # [B], Z

        def extend(parent: Ints, token: Ints, _rank: Ints) -> Choice:
            g, z, t = phi[parent] + perturbed[parent, token], largest[parent], inherited[parent]
            with np.errstate(divide="ignore"):  # the best child has log 0, and so inherits its parent's key
                v = t - g + np.log(-np.expm1(g - z))
            key = t - np.logaddexp(0, v)  # -log(e^-T - e^-Z + e^-g), which would overflow if written so
            details = {"log_probability": phi[parent] + logq[parent, token]}
            return Choice(parent, token, key, details=details, working={"gumbel": g, "Z": z})

        return extend(*lowest_by(lambda *extensions: -extend(*extensions).key, -perturbed, self.beam_size))

    def finish(self, ending: Ending, search: Search) -> list[Candidate]:
        """κ is the best key left out. If the beam is all shown, its last poem gives κ and gets no weight."""
        poems = super().finish(ending, search)
        count = min(len(poems), search.spec.n, self.beam_size - 1)
        kappa = poems[count].key if count < len(poems) else -np.inf
        weights = importance_weights(np.array([poem.details["log_probability"] for poem in poems[:count]]), kappa)
        for index, poem in enumerate(poems):
            poem.details["weight"] = float(weights[index]) if index < count else 0.0
        return poems


def importance_weights(phi: Floats, kappa: float) -> Floats:
    """Σ w·f over a sample is unbiased for E[f], if κ is the best key that the sample left out."""
    with np.errstate(over="ignore"):
        weights: Floats = np.exp(phi) / -np.expm1(-np.exp(phi - kappa))
    return weights
