"""The torch engine: for a GPU, for a model in training, and as the plain reference that the ONNX engine is held to."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from poetgen.corpus.line_index import LineIndex
from poetgen.engines.interface import Encoded, Floats, Ints, Precision, Reading
from poetgen.engines.native import NativeEngine
from poetgen.engines.scoring import check_length, read_in_batches
from poetgen.engines.transformer import LayerCache, Transformer
from poetgen.engines.vocabulary import MASK, Vocabulary

_BATCH_TOKENS = 2048


class TorchEngine(NativeEngine):
    def __init__(
        self,
        transformer: Transformer,
        vocabulary: Vocabulary,
        lines: LineIndex | None = None,
        folder: Path | None = None,
    ) -> None:
        super().__init__(vocabulary, lines, folder)
        self.transformer, self.device = transformer, transformer.embedding.weight.device

    @property
    def embedding(self) -> Floats:
        return _array(self.transformer.embedding.weight)

    def decoder(
        self, heads: Sequence[Sequence[int]], width: int, steps: int, precision: Precision = "exact"
    ) -> "TorchDecoder":
        check_length(max(map(len, heads)) + steps)
        return TorchDecoder(self.transformer, heads, width)

    def score(self, rows: Sequence[Encoded], states: bool = False, precision: Precision = "exact") -> list[Reading]:
        check_length(max((len(tokens) for tokens, _ in rows), default=0))
        return read_in_batches(rows, self._read_batch, states, _BATCH_TOKENS)

    @torch.no_grad()
    def predict(self, tokens: Ints, readers: Ints) -> Floats:
        """[S, V]: a bidirectional model's log-probabilities at these flat indices of tokens [R, n]."""
        given = torch.tensor(tokens, device=self.device)
        states = self.transformer(given, (given != 0)[:, None, None]).flatten(0, 1)
        return _array(self.transformer.logits(states[torch.tensor(readers, device=self.device)]).log_softmax(-1))

    @torch.no_grad()
    def _read_batch(self, tokens: Ints, readers: Ints, targets: Ints) -> tuple[Floats, Floats, Floats]:
        model, visible = self.transformer, None
        if not model.causal:  # it predicts a token in that token's own place, with all of them hidden
            readers, tokens = readers + 1, tokens.copy()
            tokens.flat[readers] = self.vocabulary.ids[MASK]
            visible = torch.tensor(tokens != 0, device=self.device)[:, None, None]
        outputs = model.layer_outputs(torch.tensor(tokens, device=self.device), visible)
        last = model.norm(outputs[-1])
        logits = model.logits(last.flatten(0, 1)[torch.tensor(readers, device=self.device)])
        costs = F.cross_entropy(logits, torch.tensor(targets, device=self.device), reduction="none")
        return _array(costs), _array(outputs[model.shape.middle_layer - 1]), _array(last)


class TorchDecoder:
    """Prompts are padded on the left. RoPE depends only on distances, so that needs a mask and no more."""

    logp: Floats
    states: Floats

    def __init__(self, model: Transformer, heads: Sequence[Sequence[int]], width: int) -> None:
        self.model, self.prompts, self.width = model, len(heads), width
        shape, self.device = model.shape, model.embedding.weight.device
        longest = max(map(len, heads))
        empty = torch.empty(self.prompts, shape.heads, 0, shape.head_width, device=self.device)
        self.caches = [LayerCache(empty) for _ in range(shape.layers)]
        self.padding = torch.tensor([longest - len(head) for head in heads], device=self.device)
        logp, states = self._read(np.array([[0] * (longest - len(head)) + list(head) for head in heads]))
        self.logp, self.states = logp[:, None].repeat(width, 1), states[:, None].repeat(width, 1)
        self._select(np.arange(self.prompts).repeat(width))

    def advance(self, parent: Ints, tokens: Ints) -> None:
        self._select((parent + self.width * np.arange(self.prompts)[:, None]).ravel())
        logp, states = self._read(tokens.reshape(self.prompts * self.width, -1))
        self.logp, self.states = (array.reshape(self.prompts, self.width, -1) for array in (logp, states))

    def _select(self, rows: Ints) -> None:
        chosen = torch.tensor(rows, device=self.device)
        self.padding = self.padding[chosen]
        for cache in self.caches:
            cache.select(chosen)

    @torch.no_grad()
    def _read(self, tokens: Ints) -> tuple[Floats, Floats]:
        """tokens: [R, n] -> the log-probabilities and the states after the last of them."""
        start = self.caches[0].keys.shape[2]
        keys = torch.arange(start + tokens.shape[1], device=self.device)
        queries = keys[start:, None]
        # Padding sees itself, because a row with nothing to see gives NaN.
        visible = ((keys <= queries) & (keys >= self.padding[:, None, None, None])) | (keys == queries)
        states = self.model(torch.tensor(tokens, device=self.device), visible, self.caches)[:, -1]
        return _array(self.model.logits(states).log_softmax(-1)), _array(states)


def _array(tensor: Tensor) -> Floats:
    return tensor.detach().float().cpu().numpy()
