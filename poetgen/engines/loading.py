"""Choosing the engine: ONNX Runtime for a poetgen model on the CPU, torch on a GPU, and transformers for the rest."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from poetgen.engines.bidirectional import BidirectionalModel
from poetgen.engines.folder import CONFIG, LINES, METADATA, StoredModel, load_lines, read_model
from poetgen.engines.interface import Engine
from poetgen.engines.onnx_engine import OnnxEngine
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.paths import MODELS, model_folder

if TYPE_CHECKING:
    from poetgen.engines.torch_engine import TorchEngine

_HUB_NAME = re.compile(r"(?!runs/|models/)[A-Za-z0-9][\w.-]*/[\w.-]+", re.ASCII)


def load_engine(name: str | Path | None = None, device: str = "cpu") -> Engine:
    """The shipped model, a folder from `poetgen train`, or a Hugging Face model by its folder or owner/name."""
    folder = model_folder(name)
    hub_name = name.as_posix() if isinstance(name, Path) else name or ""  # on Windows a Path holds owner\name
    # A mistyped path must not turn into a download.
    if not folder.exists() and not folder.parent.exists() and _HUB_NAME.fullmatch(hub_name):
        return _pretrained(hub_name, None, device)
    if (folder / CONFIG).is_file() and not any((folder / own).exists() for own in (METADATA, LINES)):
        return _pretrained(str(folder), folder, device)
    stored = read_model(folder)
    if not stored.causal:
        raise PoetgenError(_("{folder} is a bidirectional model. Give it as --parallel-model.", folder=folder))
    return _native(stored, device)


def load_bidirectional(name: str | Path | None = None, device: str = "cpu") -> BidirectionalModel:
    stored = read_model(model_folder(name) if name else MODELS / "parallel")
    if stored.causal:
        raise PoetgenError(
            _("{folder} is not a bidirectional model. Train one with --preset parallel.", folder=stored.folder)
        )
    return BidirectionalModel(stored.vocabulary, stored.training["latent_prior"], _native(stored, device).predict)


def _native(stored: StoredModel, device: str) -> "OnnxEngine | TorchEngine":
    if device.lower() != "cpu":
        from poetgen.engines.device import pick_device
        from poetgen.engines.torch_engine import TorchEngine
        from poetgen.engines.torch_folder import build_transformer

        where = pick_device(device)
        if where.type != "cpu":
            return TorchEngine(build_transformer(stored).to(where), stored.vocabulary, stored.lines, stored.folder)
    return OnnxEngine(stored)


def _pretrained(name: str, folder: Path | None, device: str) -> Engine:
    from poetgen.engines.device import pick_device
    from poetgen.engines.pretrained import PretrainedModel

    return PretrainedModel(name, folder, pick_device(device), load_lines(MODELS / "default"))
