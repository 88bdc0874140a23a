"""Sampling: top-k (Fan et al. 2018), top-p (Holtzman et al. 2020) and min-p (Nguyen et al. 2024)."""

from dataclasses import dataclass

import numpy as np
import torch

from poetgen.engines.interface import Floats, Ints, Mask
from poetgen.strategies.base import Beam, Choice, Strategy, tempered

_ROUNDING = 3e-7  # so that a prefix whose mass is exactly p counts as reaching it


def _reach(weights: Floats, share: Floats | float) -> tuple[Ints, Floats]:
    """Where each row's running sum first reaches this share of its total, and the total."""
    sums = torch.from_numpy(weights).cumsum(1, dtype=torch.float64).numpy()  # several times faster than NumPy's
    return (sums >= (share * sums[:, -1])[:, None]).argmax(1), sums[:, -1]


@dataclass
class Sampler(Strategy):
    """`width` independent samples. The order is: mask, temperature, truncate, draw."""

    width: int
    rng: np.random.Generator
    top_k: int | None = None
    top_p: float = 1.0
    min_p: float = 0.0
    temperature: float = 1.0

    def __post_init__(self) -> None:
        self.rows = np.arange(self.width)

    def roots(self) -> Mask:
        return np.ones(self.width, bool)

    def select(self, logp: Floats, beam: Beam) -> Choice:
        weights = self._truncate(np.exp(tempered(logp.copy(), self.temperature)))
        token, total = _reach(weights, 1 - self.rng.random(self.width))
        rows = self.rows
        key = np.where(total > 0, beam.cost - logp[rows, token], np.inf)
        weights /= np.maximum(total, 1).astype(weights.dtype)[:, None]  # a live row's best weight is 1
        return Choice(rows, token, key, np.zeros(self.width), kept=weights)

    def _truncate(self, weights: Floats) -> Floats:
        size = weights.shape[1]
        if self.top_k or self.top_p < 1:
            ranked = -np.sort(-weights)
            count = np.full(self.width, min(self.top_k or size, size))
            if self.top_p < 1:
                count = np.minimum(count, _reach(ranked, self.top_p * (1 - _ROUNDING))[0] + 1)
            last = ranked[self.rows, count - 1]
            keep = weights >= last[:, None]
            for row in np.flatnonzero(ranked[self.rows, count % size] == last):  # ties go to the lower token
                tied = np.flatnonzero(weights[row] == last[row])
                keep[row, tied[len(tied) + count[row] - keep[row].sum() :]] = False
            weights *= keep
        if self.min_p:
            weights *= weights >= self.min_p - _ROUNDING
        return weights
