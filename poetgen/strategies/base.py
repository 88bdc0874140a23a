"""What a strategy is, and the selections that several share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poetgen.engines.interface import Floats, Ints, Mask

_BLOCK = 256


class Beam(NamedTuple):
    tokens: Ints  # [B, t]
    cost: Floats  # [B], inf in a dead slot
    states: Floats  # [B, width], the model's


@dataclass
class Choice:
    """The next B hypotheses, each a [B] array."""

    parent: Ints
    token: Ints
    key: Floats  # what the strategy ranked by; not finite in a dead slot
    penalty: Floats
    details: dict[str, NDArray[Any]] = field(default_factory=dict)  # whatever else the trace shows
    kept: Floats | None = None  # [B, V], the probabilities that a sampler drew with

    @property
    def alive(self) -> Mask:
        return np.isfinite(self.key)

    @classmethod
    def padded(
        cls, width: int, parent: Ints, token: Ints, key: Floats, penalty: Floats, **details: NDArray[Any]
    ) -> "Choice":
        """The slots that remain are dead."""
        if missing := width - len(parent):
            parent = np.concatenate([parent, np.arange(len(parent), width)])
            token, penalty = np.pad(token, (0, missing)), np.pad(penalty, (0, missing))
            key = np.pad(key, (0, missing), constant_values=np.inf)
            details = {name: np.pad(values, (0, missing)) for name, values in details.items()}
        return cls(parent, token, key, penalty, details)


class Strategy(ABC):
    width: int

    def roots(self) -> Mask:
        """The slots that are alive before the first step."""
        return np.arange(self.width) == 0

    @abstractmethod
    def select(self, logp: Floats, beam: Beam) -> Choice:
        """logp: [B, V], with -inf wherever a mask forbids or the slot is dead. It may be overwritten."""


def lowest(keys: Floats, count: int) -> tuple[Ints, Ints]:
    """The rows and columns of the `count` lowest finite keys, in order. Ties go to the lower row, then column."""
    flat = keys.ravel()
    # The minima of `count` blocks are `count` keys, so their largest bounds the answer, and is far quicker to find.
    minima = np.minimum.reduceat(flat, np.arange(0, len(flat), _BLOCK)) if len(flat) > 4 * count * _BLOCK else flat
    bound = np.partition(minima, count - 1)[count - 1] if count < len(minima) else np.inf
    within = np.flatnonzero(flat <= min(bound, np.finfo(flat.dtype).max))
    rows, columns = np.divmod(within[np.argsort(flat[within], kind="stable")[:count]], keys.shape[1])
    return rows, columns


def extension_costs(logp: Floats, cost: Floats) -> Floats:
    return np.subtract(cost.astype(logp.dtype)[:, None], logp, out=logp)


def tempered(logp: Floats, temperature: float) -> Floats:
    """logp / temperature, shifted so that each live row's largest is 0."""
    top = logp.max(1, keepdims=True)
    logp -= np.where(np.isfinite(top), top, 0)
    if temperature != 1:
        logp /= temperature
    return logp
