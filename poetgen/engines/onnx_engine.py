"""The ONNX Runtime engine: a poetgen model on the CPU, without torch."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from poetgen.engines.folder import EMBEDDING, StoredModel
from poetgen.engines.interface import Encoded, Floats, Ints, Precision, Reading
from poetgen.engines.native import NativeEngine
from poetgen.engines.onnx_decoder import OnnxDecoder
from poetgen.engines.onnx_pools import Pools
from poetgen.engines.onnx_session import open_session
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
    ) -> OnnxDecoder:
        check_length(max(map(len, heads)) + steps)
        return OnnxDecoder(self.stored, self.session(precision), heads, width)

    def score(self, rows: Sequence[Encoded], states: bool = False, precision: Precision = "exact") -> list[Reading]:
        check_length(max((len(tokens) for tokens, _ in rows), default=0))
        return read_in_batches(rows, partial(self._read_batch, precision), states, _BATCH_TOKENS)

    def predict(self, tokens: Ints, readers: Ints) -> Floats:
        """[S, V]: a bidirectional model's log-probabilities at these flat indices of tokens [R, n]."""
        return self._pools(tokens, "exact").read_whole(tokens, readers, causal=False)[0]

    def session(self, precision: Precision) -> Any:
        if precision not in self._sessions:
            self._sessions[precision] = open_session(self.stored, precision)
        return self._sessions[precision]

    def _pools(self, tokens: Ints, precision: Precision) -> Pools:
        return Pools(self.stored, self.session(precision), len(tokens), tokens.shape[1], keep=False)

    def _read_batch(
        self, precision: Precision, tokens: Ints, readers: Ints, targets: Ints
    ) -> tuple[Floats, Floats, Floats]:
        logp, middle, last = self._pools(tokens, precision).read_whole(tokens, readers)
        return -logp[np.arange(len(targets)), targets], middle, last
