"""A run's starting weights, from the model of --init."""

import torch
from torch import Tensor

from poetgen.engines.prompt import NEAREST_KIND
from poetgen.engines.torch_folder import SavedModel
from poetgen.engines.transformer import Transformer
from poetgen.engines.vocabulary import Vocabulary, style_token


def inherit(model: Transformer, vocabulary: Vocabulary, base: SavedModel) -> None:
    """A shallower model takes the base's first layers. A deeper one starts as the same function as the base."""
    old, layers = base.transformer, len(model.blocks)
    model.embedding.load_state_dict({"weight": _embedding(vocabulary, base)})
    model.norm.load_state_dict(old.norm.state_dict())
    stride = min(1.0, len(old.blocks) / layers)
    sources = [int((layer + 0.5) * stride) for layer in range(layers)]
    for layer, block in enumerate(model.blocks):
        weights = old.blocks[sources[layer]].state_dict()
        if sources[layer] in sources[:layer]:  # a copy reads what its original reads, and as yet writes nothing
            weights |= {name: torch.zeros_like(weights[name]) for name in ("out.weight", "down.weight")}
        block.load_state_dict(weights)


def _embedding(vocabulary: Vocabulary, base: SavedModel) -> Tensor:
    """A new character or kind starts as the token that stood for it until now; any other as the mean style."""
    old = base.transformer.embedding.weight.detach()
    styles = base.vocabulary.encode(map(style_token, base.vocabulary.styles)) or [base.vocabulary.unknown]
    kinds = {f"<{kind}>": base.vocabulary.ids[f"<{nearest}>"] for kind, nearest in NEAREST_KIND.items()}
    added = [
        old[base.vocabulary.unknown]
        if len(token) == 1
        else old[kinds[token]]
        if token in kinds
        else old[styles].mean(0)
        for token in vocabulary.tokens[len(old) :]
    ]
    return torch.vstack([old, *added])
