"""The critic: small networks that read each character's features, then each line, and score from 1 to 10."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from poetgen.corpus.records import CleanPoem
from poetgen.critic.features import Features, features
from poetgen.engines.checksums import load_tensors, save_tensors
from poetgen.engines.interface import Engine
from poetgen.errors import PoetgenError
from poetgen.language import _

CRITIC_FILE = "critic.safetensors"
_FAR_ABOVE = 1.0  # points

Weights = Mapping[str, Any]


class Stack(NamedTuple):
    """P poems, padded to n characters and L lines. NumPy's arrays, or torch's while the critic learns."""

    characters: Any  # [P, n, F]
    means: Any  # [P, L, n], which averages a line's characters
    ends: Any  # [P, L, n], which picks its last
    shares: Any  # [P, L], which averages the lines

    @classmethod
    def of(cls, poems: Sequence[Features]) -> "Stack":
        size, lines = max(len(poem.characters) for poem in poems), max(len(poem.lengths) for poem in poems)
        characters = np.zeros((len(poems), size, poems[0].characters.shape[1]), np.float32)
        lengths = np.zeros((len(poems), lines, 1), np.float32)
        for index, poem in enumerate(poems):
            characters[index, : len(poem.characters)] = poem.characters
            lengths[index, : len(poem.lengths), 0] = poem.lengths
        to_end = lengths.cumsum(1) - np.arange(size, dtype=np.float32)
        within, present = (to_end > 0) & (to_end <= lengths), lengths[..., 0].clip(max=1)
        ends = (within & (to_end == 1)).astype(np.float32)
        return cls(characters, within / lengths.clip(min=1), ends, present / present.sum(1, keepdims=True))


def network(weights: Weights, stack: Stack) -> Any:
    """[P]"""
    characters = (stack.characters @ weights["character"] + weights["character_bias"]).clip(0)  # [P, n, H]
    means = stack.means @ characters  # [P, L, H]
    lines = means @ weights["mean"] + stack.ends @ characters @ weights["end"] + weights["line_bias"]
    by_line = lines.clip(0) @ weights["line"] + means @ weights["direct"]  # [P, L]
    return (by_line * stack.shares).sum(1) + weights["bias"]


@dataclass(frozen=True)
class Critic:
    """Among generated poems, what surprises the model is nonsense; in a person's it is not. One network for both
    ranks the generated ones worse, so `broad` speaks only where it scores far above `narrow`."""

    narrow: Weights  # has learned from the generated poems alone
    broad: Weights  # and from real ones too

    def rate(self, engine: Engine, poems: Sequence[CleanPoem]) -> list[float]:
        return self.scores(features(engine, poems))

    def scores(self, poems: Iterable[Features]) -> list[float]:
        return [self._score(Stack.of([poem])) for poem in poems]

    def _score(self, stack: Stack) -> float:
        narrow = network(self.narrow, stack)[0]
        broad = narrow if self.broad is self.narrow else network(self.broad, stack)[0]
        return float(np.clip(broad if broad > narrow + _FAR_ABOVE else narrow, 1, 10))

    def for_generated(self) -> "Critic":
        """For poems known to be a model's. `broad` would take a plain sample for a person's poem."""
        return Critic(self.narrow, self.narrow)

    def save(self, folder: Path) -> None:
        save_tensors(
            folder / CRITIC_FILE,
            {f"{part}.{name}": weight for part, weights in vars(self).items() for name, weight in weights.items()},
        )


def critic_of(engine: Engine) -> Critic | None:
    """None unless `poetgen learn-critic` has fitted one to this model."""
    if engine.vocabulary is None or engine.folder is None or not (path := engine.folder / CRITIC_FILE).is_file():
        return None
    advice = _("Delete it, and fit another with `poetgen learn-critic`.")
    tensors = load_tensors(path, advice)[0]
    narrow, broad = (
        {name.removeprefix(part): tensor for name, tensor in tensors.items() if name.startswith(part)}
        for part in ("narrow.", "broad.")
    )
    if not (narrow and broad):
        raise PoetgenError(_("{path} holds another kind of critic. {advice}", path=path, advice=advice))
    return Critic(narrow, broad)
