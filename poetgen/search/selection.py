"""Selections that strategies share. The tricks that make them fast are here, and nowhere else."""

from collections.abc import Callable

import numpy as np

from poetgen.engines.interface import Floats, Ints, Mask

_FIRST_DEPTH = 8
_ROUNDING = 3e-7  # so that a prefix whose mass is exactly p counts as reaching it


def extension_costs(logp: Floats, cost: Floats) -> Floats:
    """[B, V], in the place of logp."""
    return np.subtract(cost.astype(logp.dtype)[:, None], logp, out=logp)


def lowest(keys: Floats, count: int) -> tuple[Ints, Ints]:
    """The rows and columns of the `count` lowest finite keys, in order. Ties go to the lower row, then column."""
    flat = keys.ravel()
    # The columns' minima are keys too, so the `count` lowest of them bound the answer, and are far quicker to find.
    minima = keys.min(0) if count < keys.shape[1] else flat
    bound = np.partition(minima, count - 1)[count - 1] if count < len(minima) else np.inf
    within = np.flatnonzero(flat <= min(bound, np.finfo(flat.dtype).max))
    rows, columns = np.divmod(within[np.argsort(flat[within], kind="stable")[:count]], keys.shape[1])
    return rows, columns


def lowest_by(key: Callable[[Ints, Ints, Ints], Floats], order: Floats, count: int) -> tuple[Ints, Ints, Ints]:
    """The parents, tokens and ranks of the `count` extensions with the lowest key(parent, token, rank).

    Each parent's children are ranked from 1 by `order` [B, V], and the key must never fall as the rank rises. So it
    is enough to try each parent's first few, and to go deeper only where all of those were taken.
    """
    depth = min(_FIRST_DEPTH, count)
    found = _first_children(order, np.arange(len(order)), depth)
    while True:
        found = found[:, np.lexsort((found[1], found[0], key(*found)))[:count]]
        parent, token, rank = found
        deeper = np.sort(parent[rank == depth])
        if depth >= count or not len(deeper):
            return parent, token, rank
        depth = min(4 * depth, count)
        settled = np.bincount(deeper, minlength=len(order)) == 0
        found = np.hstack([found[:, settled[parent]], _first_children(order, deeper, depth)])


def _first_children(order: Floats, parents: Ints, depth: int) -> Ints:
    """[3, n]: the parent, token and rank of each parent's first `depth` finite children."""
    rows, size = order if len(parents) == len(order) else order[parents], order.shape[1]
    block = size // (8 * depth)
    minima = np.minimum.reduceat(rows, np.arange(0, size, block), axis=1) if block > 1 else rows  # as in `lowest`
    at = min(depth, size) - 1
    bound = np.minimum(np.partition(minima, at, axis=1)[:, at], np.finfo(rows.dtype).max)
    row, token = np.divmod(np.flatnonzero(rows <= bound[:, None]), size)
    token = token[np.lexsort((rows[row, token], row))]
    rank = np.arange(len(row)) - np.searchsorted(row, row) + 1
    return np.stack([parents[row], token, rank])[:, rank <= depth]


def left_out(wanted: tuple[Ints, Ints], taken: tuple[Ints, Ints]) -> Mask:
    """Which of the wanted (parents, tokens) are not among those taken."""
    return ~((wanted[0][:, None] == taken[0]) & (wanted[1][:, None] == taken[1])).any(1)


def tempered(logp: Floats, temperature: float) -> Floats:
    """logp / temperature, in its place, shifted so that each live row's largest is 0."""
    top = logp.max(1, keepdims=True)
    logp -= np.where(np.isfinite(top), top, 0)
    if temperature != 1:
        logp /= temperature
    return logp


def renormalised(logp: Floats, temperature: float = 1.0) -> Floats:
    """Each live row as a distribution over its legal tokens, in the place of logp."""
    logits = tempered(logp, temperature)
    logits -= np.log(np.maximum(np.exp(logits).sum(1, keepdims=True), 1))  # a live row's sum is at least 1
    return logits


def log_mass(logits: Floats) -> Floats:
    """[B]: ln Σ exp over each row, as doubles; -inf for a row with nothing in it."""
    top = logits.max(1)
    shift = np.where(np.isfinite(top), top, 0)
    return top + np.log(np.maximum(np.exp(logits - shift[:, None]).sum(1), 1), dtype=np.float64)


def gumbel_noise(rng: np.random.Generator, like: Floats) -> Floats:
    """-log(-log U), with U uniform. This is several times faster than `rng.gumbel`, which works in doubles."""
    noise = rng.random(like.shape, like.dtype.type)
    noise += np.finfo(noise.dtype).tiny
    np.log(np.negative(np.log(noise, out=noise), out=noise), out=noise)
    return np.negative(noise, out=noise)


def _reach(weights: Floats, share: Floats | float) -> Ints:
    """Where each row's running sum first reaches this share of its total."""
    sums = weights.cumsum(1, dtype=np.float64)
    return (sums >= (share * sums[:, -1])[:, None]).argmax(1)


def draw(weights: Floats, rng: np.random.Generator) -> Ints:
    """A column of each row, in proportion to its weight."""
    return _reach(weights, 1 - rng.random(len(weights)))


def likeliest(weights: Floats, top_k: int | None = None, top_p: float = 1.0, min_p: float = 0.0) -> Mask:
    """[B, V]: the k likeliest, the fewest of those that hold p of their mass, and none below min_p of the best."""
    rows, size = np.arange(len(weights)), weights.shape[1]
    keep = weights >= (min_p - _ROUNDING) * weights.max(1, keepdims=True) if min_p else np.ones(weights.shape, bool)
    if not top_k and top_p == 1:
        return keep
    ranked = -np.sort(-weights)
    count = np.full(len(weights), min(top_k or size, size))
    if top_p < 1:
        count = _reach(ranked[:, : count[0]], top_p * (1 - _ROUNDING)) + 1
    last = ranked[rows, count - 1]
    top = weights >= last[:, None]
    for row in np.flatnonzero(ranked[rows, count % size] == last):  # ties go to the lower token
        tied = np.flatnonzero(weights[row] == last[row])
        top[row, tied[len(tied) + count[row] - top[row].sum() :]] = False
    return keep & top
