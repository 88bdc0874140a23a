"""A run's whole state in one safetensors file, so that it is replaced whole or not at all."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from poetgen.engines.checksums import UNSEALED, seal, verify
from poetgen.engines.folder import CHECKPOINT, FORMAT_VERSION, check_version, is_whole
from poetgen.engines.shape import NORM_EPS, ROPE_THETA
from poetgen.errors import PoetgenError
from poetgen.files import write_atomically
from poetgen.language import _
from poetgen.training.batches import Cursor
from poetgen.training.preset import Preset


@dataclass(frozen=True)
class Source:
    """Where the corpus comes from. No paths means the default corpus."""

    paths: list[str] = field(default_factory=list)
    label_column: str | None = None
    encoding: str | None = None
    later_dynasties: bool = True  # whether the default corpus has its second collection


@dataclass
class RunState:
    preset: Preset
    source: Source
    fingerprint: str  # of the corpus's files; empty in a checkpoint of format 1, which knew only its cleaned text
    seed: int
    vocabulary: list[str]
    base: dict[str, Any] | None = None  # how the model of --init was trained
    rope_theta: float = ROPE_THETA
    norm_eps: float = NORM_EPS
    cursor: Cursor = field(default_factory=Cursor)
    step: int = 0
    tokens: int = 0
    seconds: float = 0.0
    evaluations: int = 0
    first_perplexity: float | None = None  # of the model of --init, before any step
    best_perplexity: float | None = None
    stale_evaluations: int = 0
    finished: bool = False
    metrics: list[dict[str, float]] = field(default_factory=list)

    @property
    def progress(self) -> float:
        preset = self.preset
        return min(1.0, self.step / preset.steps if preset.steps else self.seconds / (60 * preset.minutes))


def save_checkpoint(folder: Path, state: RunState, tensors: dict[str, Tensor]) -> None:
    metadata = {"format_version": str(FORMAT_VERSION), "state": json.dumps(asdict(state)), **UNSEALED}
    on_cpu = {name: tensor.cpu() for name, tensor in tensors.items()}
    write_atomically(folder / CHECKPOINT, seal(safetensors.torch.save(on_cpu, metadata)))


def load_checkpoint(folder: Path) -> tuple[RunState, dict[str, Tensor]]:
    path = folder / CHECKPOINT
    if not path.is_file():
        raise PoetgenError(
            _(
                "{folder} has no {checkpoint} to resume. {advice}",
                folder=folder,
                checkpoint=CHECKPOINT,
                advice=_advice(folder),
            )
        )
    try:
        data = path.read_bytes()
        verify(data)
        with safe_open(path, "pt") as file:
            metadata = file.metadata()
        version, state = int(metadata["format_version"]), json.loads(metadata["state"])
        tensors = safetensors.torch.load(data)
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise PoetgenError(
            _("{path} is damaged ({error}). {advice}", path=path, error=error, advice=_advice(folder))
        ) from error
    check_version(version, path)
    if "later_dynasties" not in state["source"]:  # format 1
        state["fingerprint"], state["source"]["later_dynasties"] = "", False
    nested = {"preset": Preset, "source": Source, "cursor": Cursor}
    return RunState(**{**state, **{name: kind(**state[name]) for name, kind in nested.items()}}), tensors


def _advice(folder: Path) -> str:
    if is_whole(folder):
        return _("To train on from its model, use --init {folder}.", folder=folder)
    return _("It holds no whole model either, so start a new run.")
