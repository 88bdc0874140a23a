"""A torch transformer to and from the model folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from poetgen.corpus.line_index import LineIndex
from poetgen.engines.folder import StoredModel, read_model, write_model
from poetgen.engines.transformer import Transformer
from poetgen.engines.vocabulary import Vocabulary

# Our name -> transformers' names; a fused matrix is its parts, stacked.
_OUTER = {"embedding": ["embed_tokens"], "norm": ["norm"]}
_IN_BLOCK = {
    "attention_norm": ["input_layernorm"],
    "qkv": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
    "q_norm": ["self_attn.q_norm"],
    "k_norm": ["self_attn.k_norm"],
    "out": ["self_attn.o_proj"],
    "ffn_norm": ["post_attention_layernorm"],
    "gate_up": ["mlp.gate_proj", "mlp.up_proj"],
    "down": ["mlp.down_proj"],
}


@dataclass(frozen=True)
class SavedModel:
    transformer: Transformer
    vocabulary: Vocabulary
    lines: LineIndex | None
    training: dict[str, Any]


def save_model(folder: Path, model: Transformer, vocabulary: Vocabulary, training: dict[str, Any]) -> None:
    weights = {}
    for name, weight in model.state_dict().items():
        names = _stored_names(name)
        for stored, part in zip(names, weight.chunk(len(names)), strict=True):
            weights[stored] = part.to("cpu", torch.float16).numpy()
    write_model(folder, model.shape, model.causal, weights, vocabulary, training)


def load_model(folder: Path) -> SavedModel:
    stored = read_model(folder)
    return SavedModel(build_transformer(stored), stored.vocabulary, stored.lines, stored.training)


def build_transformer(stored: StoredModel) -> Transformer:
    model = Transformer(stored.shape, stored.causal)
    state = {
        name: torch.cat([torch.tensor(stored.weights[part]) for part in _stored_names(name)])
        for name in model.state_dict()
    }
    model.load_state_dict(state)
    return model


def _stored_names(name: str) -> list[str]:
    parts = name.split(".")
    if parts[0] == "blocks":
        return [f"model.layers.{parts[1]}.{stored}.weight" for stored in _IN_BLOCK[parts[2]]]
    return [f"model.{stored}.weight" for stored in _OUTER[parts[0]]]
