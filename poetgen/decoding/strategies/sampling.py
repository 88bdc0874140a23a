"""Sampling: top-k (Fan et al. 2018), top-p (Holtzman et al. 2020) and min-p (Nguyen et al. 2024)."""

from dataclasses import dataclass

import numpy as np

from poetgen.decoding.strategies.base import Beam, Choice, Strategy, tempered
from poetgen.model.interface import Floats, Mask

_ROUNDING = 1e-7  # so that a prefix whose mass is exactly p counts as reaching it


@dataclass
class Sampler(Strategy):
    """`width` independent samples. The order is: mask, temperature, truncate, draw."""

    width: int
    rng: np.random.Generator
    top_k: int | None = None
    top_p: float = 1.0
    min_p: float = 0.0
    temperature: float = 1.0

    def roots(self) -> Mask:
        return np.ones(self.width, bool)

    def select(self, logp: Floats, beam: Beam) -> Choice:
        weights = self._truncate(np.exp(tempered(logp.copy(), self.temperature)))
        cumulative = weights.cumsum(1, dtype=np.float64)
        total = cumulative[:, -1:]
        rows, alive = np.arange(self.width), total[:, 0] > 0
        token = (cumulative > self.rng.random((self.width, 1)) * total).argmax(1)
        key = np.where(alive, beam.cost - logp[rows, token], np.inf)
        weights /= np.maximum(total, 1).astype(weights.dtype)  # a live row's best weight is 1
        return Choice(rows, token, key, np.zeros(self.width), kept=weights)

    def _truncate(self, weights: Floats) -> Floats:
        size = weights.shape[1]
        count = np.full(self.width, min(self.top_k or size, size))
        if self.top_k or self.top_p < 1:
            ranked = np.sort(weights)[:, ::-1]
            if self.top_p < 1:
                mass = ranked.cumsum(1, dtype=np.float64)
                count = np.minimum(count, (mass < (self.top_p - _ROUNDING) * mass[:, -1:]).sum(1) + 1)
            last = ranked[np.arange(self.width), count - 1, None]
            keep = weights >= last
            for row in np.flatnonzero((keep.sum(1) > count) & (last[:, 0] > 0)):  # ties go to the lower token
                keep[row, np.flatnonzero(weights[row] == last[row])[count[row] - keep[row].sum() :]] = False
            weights *= keep
        if self.min_p:
            weights *= weights >= self.min_p - _ROUNDING
        return weights
