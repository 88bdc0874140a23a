"""Decoding over a tree of tokens, as in SpecInfer (Miao et al. 2024).

The hypotheses of a beam share the prompt and most of their past. So a pool of the cache holds each token once, and a
hypothesis is only the list of its tokens' places. Reordering the beam copies those lists and no keys or values; a
place that no list names is free. With the hypotheses 春风起, 春风来 and 春雨来:

    place   0   1   2   3   4   5   6      lists   0 1 3
    token   春  风  雨  起  来  来  (free)          0 1 4
                                                   0 2 5

Attention spans a whole pool, so a wide beam is dealt out to several, with kin together.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from poetgen.engines.folder import StoredModel
from poetgen.engines.interface import Floats, Ints, Mask
from poetgen.engines.onnx_pools import Pools
from poetgen.engines.scoring import padded

_POOL_ROWS = 32


class OnnxDecoder:
    logp: Floats
    states: Floats

    def __init__(self, stored: StoredModel, session: Any, heads: Sequence[Sequence[int]], width: int) -> None:
        self.prompts, self.width = len(heads), width
        pools_each = -(-width // _POOL_ROWS)
        self.pool_rows = -(-width // pools_each)
        self.slots = pools_each * self.pool_rows  # for each prompt; any beyond its width repeat a hypothesis
        self.pool_of = np.arange(self.prompts * self.slots) // self.pool_rows  # by slot
        self.slot_of = np.arange(width) + self.slots * np.arange(self.prompts)[:, None]  # [P, B], by hypothesis

        tokens, lengths = padded(heads), np.array([len(head) for head in heads])
        longest = tokens.shape[1]
        self.pools = Pools(stored, session, self.prompts, longest)
        logp, _, last = self.pools.read_whole(tokens, np.arange(self.prompts) * longest + lengths - 1)
        self.logp = logp[:, None].repeat(width, 1)
        self.states = last[np.arange(self.prompts), lengths - 1, None].repeat(width, 1)
        if pools_each > 1:
            first, self.pools = self.pools, Pools(stored, session, self.prompts * pools_each, longest)
            self.pools.memory[:] = first.memory.repeat(pools_each, 1)
        self.lengths = lengths.repeat(self.slots)
        self.paths = np.minimum(np.arange(longest), self.lengths[:, None] - 1)  # a short head repeats its last place

    def advance(self, parent: Ints, tokens: Ints) -> None:
        prompt, count = np.arange(self.prompts)[:, None], tokens.shape[-1]
        parent_slot = self.slot_of[prompt, parent]
        order = parent_slot.argsort(1, kind="stable")  # children lie in their parents' order, which keeps kin together
        self.slot_of[prompt, order] = np.arange(self.width) + self.slots * prompt
        hypothesis = order[:, np.minimum(np.arange(self.slots), self.width - 1)]  # [P, slots]
        self._follow(parent_slot[prompt, hypothesis].ravel())

        new = self._free_places(np.ones(len(self.paths), bool), self.pool_rows * count).reshape(-1, count)
        slot = np.arange(len(self.paths))[:, None]
        visible = np.zeros((len(self.paths), count, self.pools.size), bool)
        visible[slot, :, self.paths] = True
        for column in range(count):
            visible[slot, column, new[:, : column + 1]] = True
        by_pool = (-1, self.pool_rows * count)
        readers = self.slot_of.ravel() * count + count - 1
        logp, _, last = self.pools.read(
            tokens=tokens[prompt, hypothesis].reshape(by_pool),
            positions=(self.lengths[:, None] + np.arange(count)).reshape(by_pool),
            places=new.reshape(by_pool),
            visible=visible.reshape(*by_pool, self.pools.size),
            readers=readers,
        )
        self.paths, self.lengths = np.hstack([self.paths, new]), self.lengths + count
        self.logp = logp.reshape(self.prompts, self.width, -1)
        self.states = last.reshape(-1, last.shape[-1])[readers].reshape(self.prompts, self.width, -1)

    def _follow(self, parent_slot: Ints) -> None:
        """Each slot takes its parent's path. Only a path that lies in another pool is copied."""
        self.paths, came_from = self.paths[parent_slot], self.pool_of[parent_slot]
        moved = came_from != self.pool_of
        if not moved.any():
            return
        sizes = (self.pool_of[-1] + 1, self.pool_of[-1] + 1, self.pools.size)
        wanted = np.ravel_multi_index((self.pool_of[moved, None], came_from[moved, None], self.paths[moved]), sizes)
        distinct, inverse = np.unique(wanted.ravel(), return_inverse=True)
        target, source, old = np.unravel_index(distinct, sizes)
        rank = np.arange(len(target)) - np.searchsorted(target, target)  # among the copies into one pool
        new = self._free_places(~moved, np.bincount(target, minlength=sizes[0]))[target, rank]
        for part in self.pools.memory:
            part[target, :, new] = part[source, :, old]
        self.paths[moved] = new[inverse].reshape(wanted.shape)

    def _free_places(self, holders: Mask, needed: Ints | int) -> Ints:
        """[pools, most needed]: each pool's first places that lie on no path of these slots."""
        used = np.zeros((self.pool_of[-1] + 1, self.pools.size), bool)
        used[self.pool_of[holders, None], self.paths[holders]] = True
        self.pools.reserve(int((used.sum(1) + needed).max()))
        used = np.hstack([used, np.zeros((len(used), self.pools.size - used.shape[1]), bool)])
        return used.argsort(1, kind="stable")[:, : np.max(needed)]
