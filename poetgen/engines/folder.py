"""The model folder: files that transformers loads as a Qwen3 model, and poetgen's own beside them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from poetgen.corpus.line_index import LineIndex
from poetgen.engines.transformer import MAX_POSITIONS, NORM_EPS, ROPE_THETA, Shape, Transformer
from poetgen.engines.vocabulary import PAD, UNKNOWN, Vocabulary
from poetgen.errors import PoetgenError
from poetgen.files import write_atomically

FORMAT_VERSION = 1
METADATA = "poetgen.json"
LINES = "lines.bin"
_WEIGHTS = "model.safetensors"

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
_SHAPE_KEYS = {
    "vocab_size": "vocab_size",
    "layers": "num_hidden_layers",
    "width": "hidden_size",
    "heads": "num_attention_heads",
    "ffn_width": "intermediate_size",
}


@dataclass(frozen=True)
class SavedModel:
    transformer: Transformer
    vocabulary: Vocabulary
    lines: LineIndex | None
    training: dict[str, Any]


def _stored_names(name: str) -> list[str]:
    parts = name.split(".")
    if parts[0] == "blocks":
        return [f"model.layers.{parts[1]}.{stored}.weight" for stored in _IN_BLOCK[parts[2]]]
    return [f"model.{stored}.weight" for stored in _OUTER[parts[0]]]


def save_model(folder: Path, model: Transformer, vocabulary: Vocabulary, training: dict[str, Any]) -> None:
    weights = {}
    for name, weight in model.state_dict().items():
        names = _stored_names(name)
        for stored, part in zip(names, weight.chunk(len(names)), strict=True):
            weights[stored] = part.to("cpu", torch.float16, copy=True)
    write_atomically(folder / _WEIGHTS, safetensors.torch.save(weights, {"format": "pt"}))
    # A poem has no first or last token, but converters such as CTranslate2's need one named.
    named = {"pad_token": PAD, "unk_token": UNKNOWN, "bos_token": PAD, "eos_token": PAD}
    tokenizer_config = {"tokenizer_class": "PreTrainedTokenizerFast", **named}
    for name, content, indent in (
        ("config.json", _config(model.shape), 1),
        ("tokenizer.json", _tokenizer(vocabulary), None),
        ("tokenizer_config.json", tokenizer_config, 1),
        (METADATA, {"format_version": FORMAT_VERSION, "causal": model.causal, "training": training}, 1),
    ):
        write_atomically(folder / name, json.dumps(content, ensure_ascii=False, indent=indent).encode() + b"\n")


def load_model(folder: Path) -> SavedModel:
    if not folder.exists():
        raise PoetgenError(f"There is no model folder {folder}. `poetgen train` makes one.")
    if not (folder / METADATA).is_file():
        raise PoetgenError(f"{folder} is not a poetgen model folder: it has no {METADATA}. `poetgen train` makes one.")
    try:
        return _read(folder)
    except PoetgenError:
        raise
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        cause = " ".join(str(error).split())[:200]
        raise PoetgenError(f"The model in {folder} is incomplete or damaged ({cause}). Copy it again.") from error


def check_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise PoetgenError(f"{path} has format {version}, newer than this poetgen's {FORMAT_VERSION}. Upgrade poetgen.")


def _read(folder: Path) -> SavedModel:
    metadata = json.loads((folder / METADATA).read_bytes())
    check_version(metadata["format_version"], folder)
    config = json.loads((folder / "config.json").read_bytes())
    ids = json.loads((folder / "tokenizer.json").read_bytes())["model"]["vocab"]
    if len(ids) != config["vocab_size"]:
        raise ValueError("the vocabulary does not match the weights")
    model = Transformer(Shape(**{ours: config[theirs] for ours, theirs in _SHAPE_KEYS.items()}), metadata["causal"])
    stored = safetensors.torch.load_file(folder / _WEIGHTS)
    state: dict[str, Tensor] = {
        name: torch.cat([stored[part] for part in _stored_names(name)]) for name in model.state_dict()
    }
    model.load_state_dict(state)
    lines = None
    if metadata["causal"]:
        lines = LineIndex.from_bytes((folder / LINES).read_bytes())
    return SavedModel(model, Vocabulary(sorted(ids, key=ids.get)), lines, metadata["training"])


def _config(shape: Shape) -> dict[str, Any]:
    return {
        "architectures": ["Qwen3ForCausalLM"],
        "model_type": "qwen3",
        **{theirs: getattr(shape, ours) for ours, theirs in _SHAPE_KEYS.items()},
        "num_key_value_heads": shape.heads,
        "head_dim": shape.head_width,
        "hidden_act": "silu",
        "max_position_embeddings": MAX_POSITIONS,
        "rms_norm_eps": NORM_EPS,
        "rope_theta": ROPE_THETA,
        "tie_word_embeddings": True,
        "torch_dtype": "float32",  # stored as fp16, computed in fp32
        "pad_token_id": 0,
    }


def _tokenizer(vocabulary: Vocabulary) -> dict[str, Any]:
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    return {
        "version": "1.0",
        "added_tokens": [{"id": i, "content": token, **flags} for token, i in vocabulary.ids.items() if len(token) > 1],
        "pre_tokenizer": {"type": "Split", "pattern": {"Regex": "."}, "behavior": "Isolated", "invert": False},
        "decoder": {"type": "Fuse"},
        "model": {"type": "WordLevel", "vocab": vocabulary.ids, "unk_token": UNKNOWN},
    }
