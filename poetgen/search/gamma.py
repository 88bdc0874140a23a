"""A learned diversity rate for diverse beam search: π(γ | h) = softmax(h · h_γ) over a grid of γ (Li et al. 2016)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from poetgen.engines.checksums import load_tensors, save_tensors
from poetgen.engines.interface import Floats, Ints
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.search.steps import Beam

VARIANTS = ("auto", "position", "prefix")
POLICY_FILE = "gamma.safetensors"
# Over a whole poem, lineages drift several nats apart, so the grid reaches well past that.
GRID = np.array([0.0, 0.5, 1.0, 2.0, 4.0, 7.0, 10.0, 15.0, 30.0])
_UNSTATED_GRID = np.array([0.0, 0.1, 0.2, 0.4, 0.7, 1.0, 1.5, 2.5])  # of a file that holds none, as format 1's do
_PHASES = 8  # the step is given as its eighth of the poem

Choose = Callable[[Floats, Floats], Ints]  # features [n, F] and their logits [n, grid] -> indices into the grid


def feature_count(width: int) -> int:
    """The model's state, the phase, and a constant."""
    return width + _PHASES + 1


def _likeliest(features: Floats, logits: Floats) -> Ints:
    return logits.argmax(1)


@dataclass
class GammaPolicy:
    """Gives every parent its γ, for one search.

    `auto` reads the state after the prompt, `position` that and the phase, and `prefix` each hypothesis's own state.
    """

    variant: str
    weights: Floats  # [F, grid]
    grid: Floats
    length: int  # of the poem
    choose: Choose = _likeliest
    _last_phase: int = field(default=0, init=False)

    def __call__(self, beam: Beam) -> Floats:
        if beam.position == 0:
            self._after_prompt = beam.states[:1]
        elif self.variant == "auto" or (self.variant == "position" and self._phase(beam) == self._last_phase):
            return self._gamma
        self._last_phase = self._phase(beam)
        states = beam.states if self.variant == "prefix" and beam.position else self._after_prompt
        features = np.zeros((len(states), len(self.weights)))
        features[:, : states.shape[1]] = states / np.linalg.norm(states, axis=1, keepdims=True)
        features[:, -1] = 1
        if self.variant == "position":
            features[:, states.shape[1] + self._last_phase] = 1
        chosen = self.choose(features, np.einsum("nf,fg->ng", features, self.weights))
        self._gamma: Floats = np.resize(self.grid[chosen], len(beam.cost))
        return self._gamma

    def _phase(self, beam: Beam) -> int:
        return beam.position * _PHASES // self.length


def save_policies(folder: Path, policies: Mapping[str, Floats]) -> None:
    save_tensors(folder / POLICY_FILE, {**policies, "grid": GRID})


def load_policy(folder: Path | None, variant: str, width: int, length: int) -> GammaPolicy:
    if folder is None or not (folder / POLICY_FILE).is_file():
        raise PoetgenError(
            _("{folder} has no learned γ. Train one with `poetgen learn-gamma --model {folder}`.", folder=folder)
        )
    advice = _("Delete it, and run `poetgen learn-gamma` again.")
    tensors, __ = load_tensors(folder / POLICY_FILE, advice)
    grid = tensors.get("grid", _UNSTATED_GRID)
    if variant not in tensors or tensors[variant].shape != (feature_count(width), len(grid)):
        raise PoetgenError(
            _("{file} was learned for another model. {advice}", file=folder / POLICY_FILE, advice=advice)
        )
    return GammaPolicy(variant, tensors[variant], grid, length)
