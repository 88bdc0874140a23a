"""Group beam search (Vijayakumar et al. 2018), with the paper's four diversity functions."""

from collections.abc import Callable

import numpy as np

from poetgen.engines.interface import Floats, Ints, Mask
from poetgen.strategies.base import Beam, Choice, Strategy, extension_costs, lowest

# (a group's prefixes [b, t], the earlier groups' hypotheses [n, t + 1], V) -> each extension's likeness [b or 1, V]
Likeness = Callable[[Ints, Ints, int], Floats]

_CUMULATIVE_SCALE = 2.0  # the paper's Γ


def hamming(prefixes: Ints, earlier: Ints, size: int) -> Floats:
    return np.bincount(earlier[:, -1], minlength=size)[None].astype(np.float32)


def cumulative(prefixes: Ints, earlier: Ints, size: int) -> Floats:
    differences = (prefixes[:, None] != earlier[None, :, :-1]).sum(-1)  # [b, n]
    likeness = np.zeros((len(prefixes), size), np.float32)
    np.add.at(likeness.T, earlier[:, -1], np.exp(-differences.T / _CUMULATIVE_SCALE))
    return likeness


def ngram(order: int) -> Likeness:
    def likeness(prefixes: Ints, earlier: Ints, size: int) -> Floats:
        counts = np.zeros((len(prefixes), size), np.float32)
        if earlier.shape[1] >= order:
            grams = np.lib.stride_tricks.sliding_window_view(earlier, order, axis=1).reshape(-1, order)
            context = prefixes[:, prefixes.shape[1] - order + 1 :]
            rows, matches = np.nonzero((context[:, None] == grams[None, :, :-1]).all(-1))
            np.add.at(counts, (rows, grams[matches, -1]), 1)
        return counts

    return likeness


def embedding(vectors: Floats) -> Likeness:
    units = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    # einsum, because BLAS would start threads that compete with torch's.
    return lambda prefixes, earlier, size: np.einsum("vd,d->v", units, units[earlier[:, -1]].sum(0))[None]


class GroupBeamSearch(Strategy):
    """Groups choose in turn, each among its own members' extensions, by key = cost + λ · likeness."""

    def __init__(self, width: int, groups: int, diversity: float, likeness: Likeness = hamming, carry: bool = False):
        self.width, self.size, self.diversity, self.likeness, self.carry = (
            width,
            width // groups,
            diversity,
            likeness,
            carry,
        )
        self.carried: Floats = np.zeros(width)

    def roots(self) -> Mask:
        return np.arange(self.width) % self.size == 0

    def select(self, logp: Floats, beam: Beam) -> Choice:
        keys = extension_costs(logp, beam.cost + self.carried)
        slots = np.arange(self.width)
        choice = Choice(slots.copy(), np.zeros_like(slots), np.full(self.width, np.inf), np.zeros(self.width))
        choice.details["group"] = slots // self.size
        chosen = np.empty((self.width, beam.tokens.shape[1] + 1), np.int64)
        count = 0
        for start in range(0, self.width, self.size):
            members = slice(start, start + self.size)
            penalty = np.zeros((1, keys.shape[1]), keys.dtype)
            if count:
                penalty = self.diversity * self.likeness(beam.tokens[members], chosen[:count], keys.shape[1])
                keys[members] += penalty
            rows, token = lowest(keys[members], self.size)
            parent, filled = start + rows, slice(start, start + len(rows))
            choice.parent[filled], choice.token[filled], choice.key[filled] = parent, token, keys[parent, token]
            choice.penalty[filled] = self.carried[parent] + penalty[rows % len(penalty), token]
            chosen[count : count + len(rows), :-1], chosen[count : count + len(rows), -1] = beam.tokens[parent], token
            count += len(rows)
        if self.carry:
            self.carried = choice.penalty
        return choice
