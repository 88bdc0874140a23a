"""Fit the critic to the ratings, mostly within each title, since that is how the default uses it."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from poetgen.critic.critic import Critic, Stack, Weights, network
from poetgen.critic.features import FIGURES, Features
from poetgen.critic.ratings import Rating, grouped

_HIDDEN = 64
_EPOCHS, _BATCH = 4, 64
_RATE, _WEIGHT_DECAY, _DROPOUT = 0.003, 0.1, 0.3
_STATES_SCALE = 0.15  # against the figures, which are few and say more
_BETWEEN_TITLES = 0.5  # readers' scales differ, so a title's mean counts for less than the differences under it
_SAMPLE = 1000  # poems that give each feature's mean and spread


def fit(ratings: Sequence[Rating], poems: Sequence[Features]) -> Critic:
    generated = [n for n, rating in enumerate(ratings) if not rating.assumed]
    narrow = _fitted([ratings[n] for n in generated], [poems[n] for n in generated])
    return Critic(narrow, narrow if len(generated) == len(ratings) else _fitted(ratings, poems))


def _fitted(ratings: Sequence[Rating], poems: Sequence[Features]) -> Weights:
    rng, generator = random.Random(0), torch.Generator().manual_seed(0)
    sample = np.vstack([poem.characters for poem in rng.sample(poems, min(_SAMPLE, len(poems)))]).astype(np.float32)
    centre, scale = torch.from_numpy(sample.mean(0)), torch.from_numpy(1 / (sample.std(0) + 0.01))
    scale[FIGURES:] *= _STATES_SCALE
    scores = torch.tensor([rating.score for rating in ratings])
    learned = _first_weights(len(scale), float(scores.mean()), generator)

    def unscaled(kept: Tensor | float) -> dict[str, Tensor]:
        """The weights for the features as they come."""
        character = learned["character"] * (scale * kept)[:, None]
        return {**learned, "character": character, "character_bias": learned["character_bias"] - centre @ character}

    groups = grouped([rating.group for rating in ratings])
    batches = [batch for _ in range(_EPOCHS) for batch in _batches(groups, poems, rng)]
    optimizer = torch.optim.AdamW(learned.values(), _RATE, weight_decay=_WEIGHT_DECAY)
    for step, batch in enumerate(batches):
        members = [index for group in batch for index in group]
        kept = (torch.rand(len(scale), generator=generator) > _DROPOUT) / (1 - _DROPOUT)
        kept[:FIGURES] = 1
        stack = Stack(*map(torch.from_numpy, Stack.of([poems[index] for index in members])))
        errors = (network(unscaled(kept), stack) - scores[members]).split(list(map(len, batch)))
        optimizer.zero_grad()
        torch.cat([each - (1 - _BETWEEN_TITLES) * each.mean() for each in errors]).square().mean().backward()
        optimizer.param_groups[0]["lr"] = _RATE * (1 - step / len(batches))
        optimizer.step()
    return {name: weight.detach().numpy() for name, weight in unscaled(1.0).items()}


def _first_weights(inputs: int, mean_score: float, generator: torch.Generator) -> dict[str, Tensor]:
    shapes = {"character": (inputs, _HIDDEN), "mean": (_HIDDEN, _HIDDEN), "end": (_HIDDEN, _HIDDEN), "line": (_HIDDEN,)}
    weights = {name: torch.randn(shape, generator=generator) / _HIDDEN**0.5 / 2 for name, shape in shapes.items()}
    weights |= {name: torch.zeros(_HIDDEN) for name in ("character_bias", "line_bias", "direct")}
    return {name: weight.requires_grad_() for name, weight in {**weights, "bias": torch.tensor([mean_score])}.items()}


def _batches(groups: list[list[int]], poems: Sequence[Features], rng: random.Random) -> list[list[list[int]]]:
    """Whole groups, with about _BATCH poems between them, of like length so that little is padding."""
    batches: list[list[list[int]]] = [[]]
    for group in sorted(groups, key=lambda group: (len(poems[group[0]].characters), rng.random())):
        if sum(map(len, batches[-1])) >= _BATCH:
            batches.append([])
        batches[-1].append(group)
    return rng.sample(batches, len(batches))
