"""Sampling: top-k (Fan et al. 2018), top-p (Holtzman et al. 2020) and min-p (Nguyen et al. 2024)."""

from dataclasses import dataclass

import numpy as np

from poetgen.decoding.strategies.base import Beam, Choice, Strategy, tempered
from poetgen.model.interface import Floats, Ints, Mask

_ROUNDING = 3e-7  # so that a prefix whose mass is exactly p counts as reaching it
_BLOCK = 128


def _reach(weights: Floats, share: Floats | float) -> tuple[Ints, Floats]:
    """Where each row's running sum first reaches this share of its total, and the total.

    A running sum is slow, so it runs over blocks first, and then within one.
    """
    rows, size = np.arange(len(weights)), weights.shape[1]
    blocks = np.add.reduceat(weights, np.arange(0, size, _BLOCK), axis=1).astype(np.float64)
    ends = blocks.cumsum(1)
    target = share * ends[:, -1]
    block = (ends >= target[:, None]).argmax(1)
    columns = block[:, None] * _BLOCK + np.arange(_BLOCK)
    within = (weights[rows[:, None], np.minimum(columns, size - 1)] * (columns < size)).cumsum(1, dtype=np.float64)
    # The two sums round differently, and the answer must still be a token with some weight.
    rest = np.clip(target - ends[rows, block] + blocks[rows, block], 1e-300, within[:, -1])
    return columns[rows, (within >= rest[:, None]).argmax(1)], ends[:, -1]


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
        token, total = _reach(weights, 1 - self.rng.random(self.width))
        rows = np.arange(self.width)
        key = np.where(total > 0, beam.cost - logp[rows, token], np.inf)
        weights /= np.maximum(total, 1).astype(weights.dtype)[:, None]  # a live row's best weight is 1
        return Choice(rows, token, key, np.zeros(self.width), kept=weights)

    def _truncate(self, weights: Floats) -> Floats:
        size = weights.shape[1]
        count = np.full(self.width, min(self.top_k or size, size))
        if self.top_k or self.top_p < 1:
            ranked = np.sort(weights)[:, ::-1]
            if self.top_p < 1:
                count = np.minimum(count, _reach(ranked, self.top_p * (1 - _ROUNDING))[0] + 1)
            last = ranked[np.arange(self.width), count - 1, None]
            keep = weights >= last
            for row in np.flatnonzero(
                (ranked[np.arange(self.width), count % size] == last[:, 0]) & (count < size) & (last[:, 0] > 0)
            ):  # ties go to the lower token
                keep[row, np.flatnonzero(weights[row] == last[row])[count[row] - keep[row].sum() :]] = False
            weights *= keep
        if self.min_p:
            weights *= weights >= self.min_p - _ROUNDING
        return weights
