"""Sequences as the transformer takes them in training."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from poetgen.engines.interface import Encoded
from poetgen.engines.transformer import Transformer
from poetgen.engines.vocabulary import MASK, Vocabulary


@dataclass(frozen=True)
class Batch:
    tokens: Tensor  # [N, T], padded on the right
    readers: Tensor  # [S], the flat index of the state that predicts each target
    targets: Tensor  # [S]

    @classmethod
    def of(cls, rows: Sequence[Encoded], vocabulary: Vocabulary) -> "Batch":
        """A causal model predicts a token from the place before it. A bidirectional one sees <mask> in its place."""
        shift = 0 if MASK in vocabulary else 1
        width = max(len(tokens) for tokens, _ in rows) - shift
        batch = cls(
            torch.tensor([(tokens + [0] * width)[:width] for tokens, _ in rows]),
            torch.tensor([n * width + i - shift for n, (_, scored) in enumerate(rows) for i in scored]),
            torch.tensor([tokens[i] for tokens, scored in rows for i in scored]),
        )
        if not shift:
            batch.tokens.view(-1)[batch.readers] = vocabulary.ids[MASK]
        return batch

    def states(self, model: Transformer) -> Tensor:
        """[S, width]. The output layer is applied to these alone."""
        states: Tensor = model.norm(self.outputs(model))
        return states

    def outputs(self, model: Transformer) -> Tensor:
        """[S, width]: the last block's, before the norm."""
        device = model.embedding.weight.device
        tokens = self.tokens.to(device)
        outputs = model.layer_outputs(tokens, None if model.causal else (tokens != 0)[:, None, None])[-1]
        return outputs.flatten(0, 1)[self.readers.to(device)]
