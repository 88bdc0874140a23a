"""A learned diversity rate for diverse beam search: π(γ | h) = softmax(h · h_γ) over a grid of γ (Li et al. 2016)."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from poetgen.engines.checksums import load_tensors
from poetgen.engines.interface import Floats, Ints
from poetgen.errors import PoetgenError
from poetgen.search.steps import Beam

VARIANTS = ("auto", "position", "prefix")
POLICY_FILE = "gamma.safetensors"
GRID = np.array([0.0, 0.1, 0.2, 0.4, 0.7, 1.0, 1.5, 2.5])
_PHASES = 8  # the step is given as its eighth of the poem

Choose = Callable[[Floats, Floats], Ints]  # features [n, F] and their logits [n, grid] -> indices into the grid


def feature_count(width: int) -> int:
    return width + _PHASES + 1


def _likeliest(features: Floats, logits: Floats) -> Ints:
    return logits.argmax(1)


class GammaPolicy:
    """Gives every parent its γ, for one search.

    `auto` reads the state after the prompt, `position` that and the step, and `prefix` each hypothesis's own state.
    """

    def __init__(self, variant: str, weights: Floats, length: int, choose: Choose = _likeliest) -> None:
        self.variant, self.weights, self.length, self.choose = variant, weights, length, choose
        self.after_prompt: Floats = np.zeros(0)
        self.gamma: Floats = np.zeros(0)

    def __call__(self, beam: Beam) -> Floats:
        position, width = beam.tokens.shape[1], len(beam.cost)
        if position == 0:
            self.after_prompt = beam.states[:1].copy()
        elif self.variant == "auto":
            return self.gamma
        states = beam.states if self.variant == "prefix" else self.after_prompt
        features = np.zeros((len(states), len(self.weights)))
        features[:, : states.shape[1]] = states / np.linalg.norm(states, axis=1, keepdims=True)
        features[:, -1] = 1
        if self.variant == "position":
            features[:, states.shape[1] + position * _PHASES // self.length] = 1
        self.gamma = np.resize(GRID[self.choose(features, np.einsum("nf,fg->ng", features, self.weights))], width)
        return self.gamma


def load_policies(folder: Path | None) -> dict[str, Floats]:
    if folder is None or not (folder / POLICY_FILE).is_file():
        raise PoetgenError(f"{folder} has no learned γ. Train one with `poetgen learn-gamma --model {folder}`.")
    return load_tensors(folder / POLICY_FILE, "Delete it, and run `poetgen learn-gamma` again.")[0]
