"""Beam search, and its variant with a penalty on siblings (Li et al. 2016). Greedy decoding is a beam of one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from poetgen.engines.interface import Floats, Ints
from poetgen.strategies.base import Beam, Choice, Strategy, extension_costs, lowest

Gamma = float | Callable[[Beam], Floats]  # a number, or a policy that gives each parent its own


@dataclass
class BeamSearch(Strategy):
    width: int

    def select(self, logp: Floats, beam: Beam) -> Choice:
        costs = extension_costs(logp, beam.cost)
        parent, token = lowest(costs, self.width)
        return Choice.padded(self.width, parent, token, costs[parent, token], np.zeros(len(parent)))


class DiverseBeamSearch(Strategy):
    """key = cost + γ · r, where r is the rank, from 1, among one parent's children."""

    def __init__(self, width: int, gamma: Gamma, carry: bool = False) -> None:
        self.width, self.gamma, self.carry = width, gamma, carry
        self.carried: Floats = np.zeros(width)

    def select(self, logp: Floats, beam: Beam) -> Choice:
        costs = extension_costs(logp, beam.cost)
        gamma = self.gamma(beam) if callable(self.gamma) else np.full(self.width, self.gamma)

        def ranked(parent: Ints, token: Ints) -> tuple[Ints, Floats]:
            """Ranks and penalties. The extensions are listed by parent and token, with all their cheaper siblings."""
            order = np.lexsort((costs[parent, token], parent))
            rank = np.empty_like(order)
            rank[order] = np.arange(len(order)) - np.searchsorted(parent, parent) + 1
            return rank, self.carried[parent] + gamma[parent] * rank

        # Ranking all B × V is slow. The plain beam and each parent's best child bound the B-th key, and few beat that.
        size = costs.shape[1]
        rows, columns = lowest(costs, self.width)
        firsts = np.arange(self.width) * size + costs.argmin(1)
        parent, token = np.divmod(np.union1d(rows * size + columns, firsts), size)
        bound = np.sort(costs[parent, token] + ranked(parent, token)[1])[self.width - 1]
        limit = np.minimum(bound - self.carried - gamma + 1e-3, np.finfo(costs.dtype).max).astype(costs.dtype)

        parent, token = np.divmod(np.flatnonzero(costs <= limit[:, None]), size)
        rank, penalty = ranked(parent, token)
        key = costs[parent, token] + penalty
        best = np.argsort(key, kind="stable")[: self.width]
        parent = parent[best]
        choice = Choice.padded(
            self.width, parent, token[best], key[best], penalty[best], rank=rank[best], gamma=gamma[parent]
        )
        if self.carry:
            self.carried = choice.penalty
        return choice
