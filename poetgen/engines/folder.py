"""The model folder: files that transformers loads as a Qwen3 model, and poetgen's own beside them."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import msgspec
import safetensors.numpy
from safetensors import SafetensorError

from poetgen.corpus.line_index import LineIndex
from poetgen.engines import checksums
from poetgen.engines.checksums import Arrays
from poetgen.engines.shape import MAX_POSITIONS, Shape
from poetgen.engines.vocabulary import PAD, UNKNOWN, Vocabulary
from poetgen.errors import PoetgenError, system_reason
from poetgen.files import write_atomically
from poetgen.language import Message, _, sentences
from poetgen.paths import MODELS

FORMAT_VERSION = 2
METADATA = "poetgen.json"
CONFIG = "config.json"
LINES = "lines.bin"
WEIGHTS = "model.safetensors"
CHECKPOINT = "checkpoint.safetensors"
EMBEDDING = "model.embed_tokens.weight"
_TOKENIZER = "tokenizer.json"
_SHAPE_KEYS = {
    "vocab_size": "vocab_size",
    "layers": "num_hidden_layers",
    "width": "hidden_size",
    "heads": "num_attention_heads",
    "ffn_width": "intermediate_size",
    "rope_theta": "rope_theta",
    "norm_eps": "rms_norm_eps",
}
_Size = Annotated[int, msgspec.Meta(gt=0)]
_Constant = Annotated[float, msgspec.Meta(ge=sys.float_info.min)]  # gt=0 admits 0 where denormals are flushed


class _Config(msgspec.Struct, rename=_SHAPE_KEYS):
    vocab_size: _Size
    layers: _Size
    width: _Size
    heads: _Size
    ffn_width: _Size
    rope_theta: _Constant
    norm_eps: _Constant


class _Metadata(msgspec.Struct):
    causal: bool
    training: dict[str, Any]
    checksums: dict[str, str] = {}  # format 1 has none


@dataclass(frozen=True)
class StoredModel:
    folder: Path
    shape: Shape
    causal: bool
    weights: Arrays  # as they are stored, under transformers' names
    digest: str  # of the weights
    vocabulary: Vocabulary
    training: dict[str, Any]

    @cached_property
    def lines(self) -> LineIndex | None:
        return load_lines(self.folder) if self.causal else None


def write_model(
    folder: Path, shape: Shape, causal: bool, weights: Arrays, vocabulary: Vocabulary, training: dict[str, Any]
) -> None:
    """Between one run's exports only the weights and METADATA change, and neither holds the other's checksum."""
    checksums.save_tensors(folder / WEIGHTS, weights, {"format": "pt"})
    # A poem has no first or last token, but converters such as CTranslate2's need one named.
    named = {"pad_token": PAD, "unk_token": UNKNOWN, "bos_token": PAD, "eos_token": PAD}
    tokenizer_files = {
        _TOKENIZER: _tokenizer(vocabulary),
        "tokenizer_config.json": {"tokenizer_class": "PreTrainedTokenizerFast", **named},
    }
    # The tokenizers library refuses a key that it does not know, so these files cannot carry their own.
    digests = {name: checksums.json_digest(content) for name, content in tokenizer_files.items()}
    metadata = {"format_version": FORMAT_VERSION, "causal": causal, "checksums": digests, "training": training}
    files = {**tokenizer_files, CONFIG: checksums.seal_json(_config(shape)), METADATA: checksums.seal_json(metadata)}
    for name, content in files.items():
        text = json.dumps(content, ensure_ascii=False, indent=None if name == _TOKENIZER else 1)
        write_atomically(folder / name, text.encode() + b"\n")


def read_model(folder: Path) -> StoredModel:
    if not folder.exists():
        raise PoetgenError(_("There is no model folder {folder}. `poetgen train` makes one.", folder=folder))
    if not any((folder / name).is_file() for name in (METADATA, LINES, WEIGHTS)):
        raise PoetgenError(
            _(
                "{folder} is not a poetgen model folder: it has no {metadata}. `poetgen train` makes one.",
                folder=folder,
                metadata=METADATA,
            )
        )
    with _reading(folder / METADATA) as data:
        content = json.loads(data)
        check_version(content["format_version"], folder)  # first, since a newer format may have other fields
        _check_unchanged(content, folder / METADATA)
        metadata = msgspec.convert(content, _Metadata)
    with _reading(folder / CONFIG) as data:
        config = json.loads(data)
        _check_unchanged(config, folder / CONFIG)
        config |= config.get("rope_parameters") or {}  # where transformers 5 saves rope_theta
        shape = Shape(**msgspec.structs.asdict(msgspec.convert(config, _Config)))
        sizes = _weight_sizes(shape)
    for name, digest in metadata.checksums.items():
        with _reading(folder / name) as data:
            if checksums.json_digest(json.loads(data)) != digest:
                raise ValueError(_("it does not match its checksum"))
    with _reading(folder / _TOKENIZER) as data:
        ids = json.loads(data)["model"]["vocab"]
        if len(ids) != shape.vocab_size:
            raise ValueError(_("it does not match {config}", config=CONFIG))
        vocabulary = Vocabulary(sorted(ids, key=ids.get))
    with _reading(folder / WEIGHTS) as data:
        digest, weights = checksums.verify(data), safetensors.numpy.load(data)
        if any(name not in weights or weights[name].shape != size for name, size in sizes.items()):
            raise ValueError(_("it does not match {config}", config=CONFIG))
    return StoredModel(folder, shape, metadata.causal, weights, digest, vocabulary, metadata.training)


def is_whole(folder: Path) -> bool:
    try:
        if read_model(folder).causal:
            load_lines(folder)
    except PoetgenError:
        return False
    return True


def save_lines(folder: Path, index: LineIndex) -> None:
    write_atomically(folder / LINES, checksums.add_trailer(index.to_bytes()))


def load_lines(folder: Path) -> LineIndex:
    with _reading(folder / LINES) as data:
        return LineIndex.from_bytes(checksums.strip_trailer(data))


def check_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise PoetgenError(
            _(
                "{path} has format {version}, newer than this poetgen's {format_version}. Upgrade poetgen.",
                path=path,
                version=version,
                format_version=FORMAT_VERSION,
            )
        )


def repair_advice(folder: Path) -> str:
    if folder.parent == MODELS:
        return _("Install poetgen again, or in a checkout run `git restore models`.")
    if (folder / CHECKPOINT).is_file():
        return _(
            'Copy the folder again, or rebuild it from its checkpoint: poetgen train --resume "{folder}".',
            folder=folder,
        )
    return _("Copy the folder again from where it came from, or train the model again into a new folder.")


@contextmanager
def _reading(path: Path) -> Iterator[bytes]:
    """The file's bytes. Whatever goes wrong in making sense of them is reported as damage to that file."""
    try:
        yield path.read_bytes()
    except PoetgenError:
        raise
    except FileNotFoundError as error:
        message = _("The model in {folder} is incomplete: it has no {file}.", folder=path.parent, file=path.name)
        raise PoetgenError(sentences([message, repair_advice(path.parent)])) from error
    except OSError as error:
        raise PoetgenError(_("Cannot read {path} ({reason}).", path=path, reason=system_reason(error))) from error
    except (ValueError, LookupError, TypeError, AttributeError, msgspec.ValidationError, SafetensorError) as error:
        cause = str(error) if isinstance(str(error), Message) else " ".join(str(error).split())[:200]
        raise PoetgenError(
            _("{path} is damaged ({cause}). {advice}", path=path, cause=cause, advice=repair_advice(path.parent))
        ) from error


def _check_unchanged(content: dict[str, Any], path: Path) -> None:
    if not checksums.json_is_whole(content):
        raise PoetgenError(
            _(
                "{path} is damaged (it does not match its checksum). "
                "{advice} If you changed the file on purpose, delete its {key} row.",
                path=path,
                advice=repair_advice(path.parent),
                key=checksums.KEY,
            )
        )


def _weight_sizes(shape: Shape) -> dict[str, tuple[int, ...]]:
    width, ffn = shape.width, shape.ffn_width
    in_layer = {
        **dict.fromkeys(("input_layernorm", "post_attention_layernorm"), (width,)),
        **dict.fromkeys(("self_attn.q_norm", "self_attn.k_norm"), (shape.head_width,)),
        **{f"self_attn.{part}_proj": (width, width) for part in "qkvo"},
        **dict.fromkeys(("mlp.gate_proj", "mlp.up_proj"), (ffn, width)),
        "mlp.down_proj": (width, ffn),
    }
    layers = {f"model.layers.{n}.{name}.weight": size for n in range(shape.layers) for name, size in in_layer.items()}
    return {EMBEDDING: (shape.vocab_size, width), **layers, "model.norm.weight": (width,)}


def _config(shape: Shape) -> dict[str, Any]:
    return {
        "architectures": ["Qwen3ForCausalLM"],
        "model_type": "qwen3",
        **{theirs: getattr(shape, ours) for ours, theirs in _SHAPE_KEYS.items()},
        "num_key_value_heads": shape.heads,
        "head_dim": shape.head_width,
        "hidden_act": "silu",
        "max_position_embeddings": MAX_POSITIONS,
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
