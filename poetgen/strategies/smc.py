"""Sequential Monte Carlo (Lew et al. 2023; Loula et al. 2025): sampling from the model, given a legal poem."""

from dataclasses import dataclass

import numpy as np

from poetgen.engines.interface import Floats, Ints, Mask
from poetgen.language import _
from poetgen.parts import register
from poetgen.search.families import beam_size_option, temperature_option
from poetgen.search.selection import draw, log_mass
from poetgen.search.steps import Beam, Choice
from poetgen.search.strategy import COST, Column, Search, Strategy


@register
@dataclass(frozen=True)
class SequentialMonteCarlo(Strategy):
    """Masking step by step walks into lines that only a poor rhyme can end. Sequential Monte Carlo draws B particles
    under the masks, and multiplies each one's weight w by the legal mass, the share of its probability that the masks
    left. When the effective sample size (ESS) falls below B/2, the particles are drawn again by weight."""

    beam_size: int = beam_size_option(24)
    temperature: float = temperature_option()

    name = "smc"
    listed_at = 70
    columns = (COST, Column("legal", _("legal")), Column("log_weight", _("ln w")), Column("ess", "ESS", 1))
    random = True
    redraws = True
    poems_per_search = 1  # one search's particles share their ancestors
    highest_key_wins = True

    def roots(self, width: int) -> Mask:
        return np.ones(width, bool)

    def select(self, logp: Floats, beam: Beam, search: Search) -> Choice:
        masked = logp / self.temperature  # [B, V]
        kept = log_mass(masked)  # [B]; -inf for a particle with no legal way on
        legal = kept - log_mass(beam.logp / self.temperature)
        log_weight = beam.details.get("log_weight", 0.0) + legal
        total = log_mass(log_weight[None])[0]
        share = np.exp(log_weight - total)
        log_mean = np.full(self.beam_size, total - np.log(self.beam_size))  # estimates ln p(a legal poem)

        parent: Ints = np.arange(self.beam_size)
        ess = 1 / np.square(share).sum()
        if ess < self.beam_size / 2:
            parent, log_weight = _resample(share, search.rng), log_mean
        token = draw(np.exp(masked[parent] - np.where(np.isfinite(kept), kept, 0)[parent, None]), search.rng)
        return Choice(
            parent,
            token,
            key=log_weight + search.rng.gumbel(size=self.beam_size),  # so the highest key is a draw by weight
            details={"log_weight": log_weight, "log_legal": log_mean},
            working={"legal": np.exp(legal[parent]), "ess": np.full(self.beam_size, ess)},
        )


def _resample(share: Floats, rng: np.random.Generator) -> Ints:
    """Systematic resampling: B evenly spaced points, with one random offset, on the running sum of the shares."""
    sums = share.cumsum()
    return np.searchsorted(sums / sums[-1], (np.arange(len(share)) + 1 - rng.random()) / len(share))
