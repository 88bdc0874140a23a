"""The critic: a linear function of a poem's features, on the raters' scale of 1 to 10."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from poetgen.corpus.records import CleanPoem
from poetgen.critic.features import features
from poetgen.engines.checksums import load_tensors, save_tensors
from poetgen.engines.interface import Engine, Floats
from poetgen.language import _

CRITIC_FILE = "critic.safetensors"


@dataclass(frozen=True)
class Critic:
    weights: Floats  # [F]
    bias: float

    def rate(self, engine: Engine, poems: Sequence[CleanPoem]) -> list[float]:
        if not poems:
            return []
        return np.clip(np.einsum("pf,f->p", features(engine, poems), self.weights) + self.bias, 1, 10).tolist()

    def save(self, folder: Path) -> None:
        save_tensors(folder / CRITIC_FILE, {"weights": self.weights.astype(np.float32), "bias": np.array([self.bias])})


def critic_of(engine: Engine) -> Critic | None:
    """None unless `poetgen learn-critic` has fitted one to this model."""
    if engine.vocabulary is None or engine.folder is None or not (path := engine.folder / CRITIC_FILE).is_file():
        return None
    tensors = load_tensors(path, _("Delete it, and fit another with `poetgen learn-critic`."))[0]
    return Critic(tensors["weights"], float(tensors["bias"][0]))
