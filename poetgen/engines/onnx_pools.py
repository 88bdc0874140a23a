"""The key-value cache of the ONNX engine, and one pass of the graph over it."""

from typing import Any

import numpy as np

from poetgen.engines.folder import EMBEDDING, StoredModel
from poetgen.engines.interface import Floats, Ints, Mask

# Places come in whole vectors. Unused ones then add exact zeros, and a row's sums do not depend on its batch.
_PLACES_STEP = 16


class Pools:
    """R pools of N places. A place holds one token's keys and values."""

    def __init__(self, stored: StoredModel, session: Any, count: int, places: int, keep: bool = True) -> None:
        """Without `keep` there is one pass only, so every layer may write over the one before."""
        self.shape, self.embedding, self.session = stored.shape, stored.weights[EMBEDDING], session
        self.binding = session.io_binding()
        parts = 2 * self.shape.layers if keep else 2
        self.memory = np.zeros((parts, count, self.shape.heads, 0, self.shape.head_width), np.float32)
        self.reserve(places)

    @property
    def size(self) -> int:
        return self.memory.shape[3]

    def reserve(self, places: int) -> None:
        if places <= self.size:
            return
        old = self.memory
        size = -(-max(places, self.size * 4 // 3) // _PLACES_STEP) * _PLACES_STEP
        self.memory = np.zeros((*old.shape[:3], size, old.shape[4]), np.float32)
        self.memory[:, :, :, : old.shape[3]] = old
        for part in range(2 * self.shape.layers):
            where = _address(self.memory[part % len(self.memory)])
            self.binding.bind_input(f"past.{part}", *where)
            self.binding.bind_output(f"present.{part}", *where)

    def read(
        self, tokens: Ints, positions: Ints, places: Ints, visible: Mask, readers: Ints
    ) -> tuple[Floats, Floats, Floats]:
        """Read tokens [R, n] into their places, each seeing `visible` [R, n, N] -> logp, middle and last states."""
        x = self.embedding[tokens].astype(np.float32)
        indices = np.empty((*tokens.shape, self.shape.heads, 3), np.int64)
        indices[..., 0] = np.arange(len(tokens))[:, None, None]
        indices[..., 1] = np.arange(self.shape.heads)
        indices[..., 2] = places[..., None]
        inputs = {
            "x": x,
            "positions": np.ascontiguousarray(positions, np.int64),
            "places": indices,
            "bias": np.ascontiguousarray(np.where(visible[:, None], np.float32(0), np.float32(-np.inf))),
            "readers": readers.astype(np.int64),
        }
        logp = np.empty((len(readers), self.shape.vocab_size), np.float32)
        middle, last = np.empty_like(x), np.empty_like(x)
        for name, array in inputs.items():
            self.binding.bind_cpu_input(name, array)
        for name, array in (("logp", logp), ("middle", middle), ("last", last)):
            self.binding.bind_output(name, *_address(array))
        self.session.run_with_iobinding(self.binding)
        return logp, middle, last

    def read_whole(self, tokens: Ints, readers: Ints, causal: bool = True) -> tuple[Floats, Floats, Floats]:
        """Read one sequence into each pool, from its first place on. tokens: [R, n], padded on the right with 0."""
        order = np.broadcast_to(np.arange(tokens.shape[1]), tokens.shape)
        horizon = order if causal else np.broadcast_to((tokens != 0).sum(1)[:, None] - 1, tokens.shape)
        return self.read(tokens, order, order, np.arange(self.size) <= horizon[..., None], readers)


def _address(array: Floats) -> tuple[str, int, type, tuple[int, ...], int]:
    """A contiguous array, as a binding names it."""
    return "cpu", 0, np.float32, array.shape, array.ctypes.data
