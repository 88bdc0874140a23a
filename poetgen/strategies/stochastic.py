"""Stochastic beam search (Kool et al. 2019): an exact sample without replacement. A higher key is better."""

import numpy as np

from poetgen.engines.interface import Floats, Ints
from poetgen.strategies.base import Beam, Choice, Strategy, lowest, tempered


class StochasticBeamSearch(Strategy):
    def __init__(self, width: int, rng: np.random.Generator, temperature: float = 1.0) -> None:
        self.width, self.rng, self.temperature = width, rng, temperature
        self.phi: Floats = np.zeros(width)  # each prefix's log-probability: masked, tempered and renormalised
        self.key: Floats = np.full(width, rng.gumbel())  # a root key fixed at 0 would bias the importance weights

    def select(self, logp: Floats, beam: Beam) -> Choice:
        logits = tempered(logp, self.temperature)
        size = logits.shape[1]
        # A live row's largest logit is 0, so its sum is at least 1.
        offset = self.phi - np.log(np.maximum(np.exp(logits).sum(1), 1))  # [B]: a child's φ is offset + logit
        # With U uniform, -log(-log U) is Gumbel noise. `low` is minus the perturbed logit.
        low = self.rng.random(logits.shape, logits.dtype.type)
        low += np.finfo(low.dtype).tiny
        np.log(np.negative(np.log(low, out=low), out=low), out=low)
        low -= logits
        firsts = low.argmin(1)
        best = offset - low[np.arange(self.width), firsts]  # Z

        def keys(parent: Ints, token: Ints) -> Floats:
            g = offset[parent] - low[parent, token]
            with np.errstate(divide="ignore"):  # the best child has log 0, and so inherits its parent's key
                v = self.key[parent] - g + np.log(-np.expm1(g - best[parent]))
            return self.key[parent] - np.logaddexp(0, v)

        # Within a parent the key rises with g. So once B keys are known, the B-th of them bounds every row's g.
        live = np.flatnonzero(np.isfinite(best))
        limit = np.full(self.width, np.inf)
        if len(live) == self.width:
            bound = self.key.min()
        else:
            rows, columns = lowest(low[live] - offset[live, None].astype(low.dtype), self.width)
            known = np.union1d(live[rows] * size + columns, live * size + firsts[live])
            bound = np.sort(keys(*np.divmod(known, size)))[-self.width] if len(known) >= self.width else -np.inf
        if np.isfinite(bound):
            with np.errstate(divide="ignore"):
                slack = np.log(-np.expm1(np.minimum(bound - self.key[live], 0))) - bound
            limit[live] = offset[live] + np.logaddexp(-best[live], slack) + 1e-3
        parent, token = np.divmod(np.flatnonzero(low <= np.minimum(limit, 1e30).astype(low.dtype)[:, None]), size)

        key = keys(parent, token)
        top = np.argsort(-key, kind="stable")[: self.width]
        parent, token = parent[top], token[top]
        phi = offset[parent] + logits[parent, token]
        choice = Choice.padded(self.width, parent, token, key[top], np.zeros(len(top)), log_probability=phi)
        self.key, self.phi = choice.key, np.asarray(choice.details["log_probability"], np.float64)
        return choice


def importance_weights(phi: Floats, kappa: float) -> Floats:
    """Σ w·f over a sample is unbiased for E[f], if κ is the best key that the sample left out."""
    with np.errstate(over="ignore"):
        weights: Floats = np.exp(phi) / -np.expm1(-np.exp(phi - kappa))
    return weights
