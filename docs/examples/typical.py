"""Locally typical sampling (Meister et al. 2023).

poetgen generate --plugin docs/examples/typical.py --strategy typical --tau 0.5
"""

from dataclasses import dataclass

import numpy as np

from poetgen import Sampler, option, register


@register
@dataclass(frozen=True)
class Typical(Sampler):
    """Typical sampling keeps the characters whose surprise, −ln p, is nearest to the entropy, until they hold τ of
    the probability. So it drops the too obvious as well as the too odd."""

    tau: float = option(0.9, "τ, the probability kept.", low=0.001, high=1, sweep=(0.2, 0.5, 0.9))

    name = "typical"

    def keep(self, p):  # p: [B, V], and 0 wherever a rule forbids
        surprise = -np.log(np.maximum(p, 1e-30))
        entropy = (p * surprise).sum(1, keepdims=True)
        order = np.argsort(np.abs(surprise - entropy), axis=1)
        ranked = np.take_along_axis(p, order, 1)
        kept = np.empty(p.shape, bool)
        np.put_along_axis(kept, order, ranked.cumsum(1) - ranked < self.tau, 1)
        return kept
