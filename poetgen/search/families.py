"""Two families of strategy that need little more than their own idea: beams and samplers."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from poetgen.engines.interface import Floats, Mask
from poetgen.language import _
from poetgen.options import option, options_of
from poetgen.search.selection import draw, tempered
from poetgen.search.solve import BATCH_ROWS
from poetgen.search.steps import Beam, Choice
from poetgen.search.strategy import Search, Strategy

MAX_BEAM = 2000


def beam_size_option(default: int, most: int = MAX_BEAM) -> Any:
    return option(default, _("Hypotheses kept."), low=1, high=most, sweep=(5, 10, 20, 50))


def temperature_option(default: float = 1.0) -> Any:
    return option(default, _("Divides the log-probabilities."), low=0.001, high=100, sweep=(0.3, 0.5, 0.7, 1, 1.3))


def carry_penalty_option() -> Any:
    return option(False, _("Keep each step's penalty in the key."))


@dataclass(frozen=True)
class BeamStrategy(Strategy):
    """One search gives all the poems, so the beam grows to hold them unless its size is given."""

    beam_size: int = beam_size_option(20)

    pools = True

    @classmethod
    def from_options(cls, given: dict[str, Any], poems: int) -> Self:
        size = options_of(cls)["beam_size"]
        return cls(**{"beam_size": min(max(size.default, poems), size.high), **given})


@dataclass(frozen=True)
class Sampler(Strategy):
    """Each slot is an independent sample. The order is: mask, temperature, truncate, draw."""

    temperature: float = temperature_option()

    random = True
    redraws = True

    @abstractmethod
    def keep(self, p: Floats) -> Mask:
        """p: [B, V], each row's probabilities over its legal tokens -> the tokens to draw from."""

    def searches(self, poems: int) -> list[int]:
        return [min(BATCH_ROWS, poems - start) for start in range(0, poems, BATCH_ROWS)]

    def roots(self, width: int) -> Mask:
        return np.ones(width, bool)

    def select(self, logp: Floats, beam: Beam, search: Search) -> Choice:
        rows = np.arange(len(logp))
        p = _normalised(np.exp(tempered(logp, self.temperature)))
        p *= self.keep(p)
        token = draw(p, search.rng)
        key = np.where(p[rows, token] > 0, beam.cost - beam.logp[rows, token], np.inf)
        return Choice(rows, token, key, kept=_normalised(p) if search.explain else None)


def _normalised(weights: Floats) -> Floats:
    weights /= np.maximum(weights.sum(1, keepdims=True), np.finfo(weights.dtype).tiny)  # a dead row stays all 0
    return weights
