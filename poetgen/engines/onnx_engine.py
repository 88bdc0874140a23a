"""The ONNX Runtime engine: a poetgen model on the CPU, without torch."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from poetgen.engines.folder import EMBEDDING, StoredModel
from poetgen.engines.interface import Encoded, Floats, Ints, Precision, Reading
from poetgen.engines.native import NativeEngine
from poetgen.engines.onnx_session import open_session, padded_head_width
from poetgen.engines.scoring import check_length, read_in_batches

_BATCH_TOKENS = 256  # more is no faster, and each token's log-probabilities take memory


class OnnxEngine(NativeEngine):
    def __init__(self, stored: StoredModel) -> None:
        super().__init__(stored.vocabulary, stored.lines, stored.folder)
        self.stored = stored
        self._sessions: dict[Precision, Any] = {}

    @cached_property
    def embedding(self) -> Floats:
        return self.stored.weights[EMBEDDING].astype(np.float32)

    def decoder(
        self, heads: Sequence[Sequence[int]], width: int, steps: int, precision: Precision = "exact"
    ) -> "OnnxDecoder":
        check_length(max(map(len, heads)) + steps)
        return OnnxDecoder(self, precision, heads, width, steps)

    def score(self, rows: Sequence[Encoded], states: bool = False, precision: Precision = "exact") -> list[Reading]:
        check_length(max((len(tokens) for tokens, _ in rows), default=0))
        return read_in_batches(rows, partial(self._read_batch, precision), states, _BATCH_TOKENS)

    def predict(self, tokens: Sequence[int], places: Sequence[int]) -> Floats:
        """[places, V]: a bidirectional model's log-probabilities."""
        inputs = {"x": self.embed(np.array([tokens])), "readers": np.array(places, np.int64)}
        return self.session("exact").run(["logp"], inputs)[0]

    def session(self, precision: Precision) -> Any:
        if precision not in self._sessions:
            self._sessions[precision] = open_session(self.stored, precision)
        return self._sessions[precision]

    def embed(self, tokens: Ints) -> Floats:
        return self.stored.weights[EMBEDDING][tokens].astype(np.float32)

    def new_cache(self, parts: int, rows: int, length: int) -> Floats:
        shape = self.stored.shape
        return np.zeros((parts, rows, shape.heads, length, padded_head_width(shape)), np.float32)

    def _read_batch(
        self, precision: Precision, tokens: Ints, readers: Ints, targets: Ints
    ) -> tuple[Floats, Floats, Floats]:
        rows, length = tokens.shape
        cache = self.new_cache(2, rows, length)  # nothing reads a layer's keys and values again, so all share these
        logp, middle, last = _Pass(self, precision, cache).run(tokens, np.full(rows, length), readers)
        return -logp[np.arange(len(targets)), targets], middle, last


class _Pass:
    """The graph, bound to a cache [parts, R, heads, T, head width] that it reads and extends in place."""

    def __init__(self, engine: OnnxEngine, precision: Precision, cache: Floats) -> None:
        self.engine, self.session, self.cache = engine, engine.session(precision), cache
        self.binding = self.session.io_binding()
        for index in range(2 * engine.stored.shape.layers):
            memory = _memory(cache[index % len(cache)])
            self.binding.bind_input(f"past.{index}", *memory)
            self.binding.bind_output(f"present.{index}", *memory)

    def run(self, tokens: Ints, lengths: Ints, readers: Ints) -> tuple[Floats, Floats, Floats]:
        """Read tokens [R, n], after which the rows hold `lengths` tokens -> logp [S, V], middle and last states."""
        x = self.engine.embed(tokens)
        inputs = {
            "x": x,
            "ends": (lengths - 1).astype(np.int32),
            "total": np.array([lengths.max()], np.int32),
            "readers": readers.astype(np.int64),
        }
        logp = np.empty((len(readers), self.engine.stored.shape.vocab_size), np.float32)
        middle, last = np.empty_like(x), np.empty_like(x)
        for name, array in inputs.items():
            self.binding.bind_cpu_input(name, array)
        for name, array in (("logp", logp), ("middle", middle), ("last", last)):
            self.binding.bind_output(name, *_memory(array))
        self.session.run_with_iobinding(self.binding)
        return logp, middle, last


class OnnxDecoder:
    """Each hypothesis owns a slot of the cache, and keeps it when the beam is reordered."""

    logp: Floats
    states: Floats

    def __init__(
        self, engine: OnnxEngine, precision: Precision, heads: Sequence[Sequence[int]], width: int, steps: int
    ) -> None:
        self.prompts, self.width = len(heads), width
        parts, lengths = 2 * engine.stored.shape.layers, np.array([len(head) for head in heads])
        longest = int(lengths.max())
        # Each head is read once, and its keys and values are handed to all its rows.
        first = _Pass(engine, precision, engine.new_cache(parts, self.prompts, longest))
        padded = np.array([[*head, *[0] * (longest - len(head))] for head in heads])
        logp, _, last = first.run(padded, lengths, np.arange(self.prompts) * longest + lengths - 1)
        self.logp = logp[:, None].repeat(width, 1)
        self.states = last[np.arange(self.prompts), lengths - 1, None].repeat(width, 1)

        self.cache = engine.new_cache(parts, self.prompts * width, longest + steps)
        by_prompt = self.cache.reshape(parts, self.prompts, width, *self.cache.shape[2:])
        by_prompt[..., :longest, :] = first.cache[:, :, None]
        self.step = _Pass(engine, precision, self.cache)
        self.slots = np.arange(self.prompts * width)  # of each hypothesis
        self.head_lengths = lengths.repeat(width)  # by slot
        self.writers = np.empty((len(self.slots), steps), np.int64)  # the slot that first computed each entry
        self.done = 0

    def advance(self, parent: Ints, tokens: Ints) -> None:
        self._follow((parent + self.width * np.arange(self.prompts)[:, None]).ravel())
        by_slot = np.empty((len(self.slots), tokens.shape[-1]), np.int64)
        by_slot[self.slots] = tokens.reshape(by_slot.shape)
        # Several rows with a past can read only one token at a time. Only the last token's prediction is wanted.
        for column in range(by_slot.shape[1]):
            self.writers[:, self.done] = np.arange(len(self.slots))
            self.done += 1
            readers = self.slots if column + 1 == by_slot.shape[1] else self.slots[:1]
            logp, _, last = self.step.run(by_slot[:, column, None], self.head_lengths + self.done, readers)
        self.logp = logp.reshape(self.prompts, self.width, -1)
        self.states = last[self.slots].reshape(self.prompts, self.width, -1)

    def _follow(self, parent: Ints) -> None:
        """A parent's first child takes over its slot. A further child takes a freed one, and copies what differs."""
        wanted = self.slots[parent]
        kept, first = np.unique(wanted, return_index=True)
        self.slots = wanted.copy()
        if len(kept) == len(wanted):
            return
        further, free = np.ones(len(wanted), bool), np.ones(len(wanted), bool)
        further[first], free[kept] = False, False
        # Both lists rise, and each prompt frees as many slots as it needs, so a slot stays with its prompt.
        sources, targets = wanted[further], np.flatnonzero(free)
        self.slots[further] = targets
        shared = (self.writers[sources, : self.done] == self.writers[targets, : self.done]).sum(1)
        self.writers[targets] = self.writers[sources]
        starts, ends = self.head_lengths[targets] + shared, self.head_lengths[targets] + self.done
        for source, target, start, end in np.stack([sources, targets, starts, ends], 1).tolist():
            self.cache[:, target, :, start:end] = self.cache[:, source, :, start:end]


def _memory(array: Floats) -> tuple[str, int, type, tuple[int, ...], int]:
    """A contiguous array, as a binding names it."""
    return "cpu", 0, np.float32, array.shape, array.ctypes.data
