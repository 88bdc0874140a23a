"""The latent z of the bidirectional model: which of K clusters of like vocabulary a poem falls in.

The clusters are a mixture of unigram models, fitted by EM before training. That fixes q(z | poem) and the prior p(z),
and the model learns p(poem | z).
"""

import random
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from poetgen.corpus.records import CleanPoem
from poetgen.engines.vocabulary import Vocabulary

_SAMPLE, _ITERATIONS, _SMOOTHING = 30_000, 12, 2000.0


class Clusters:
    def __init__(self, poems: Sequence[CleanPoem], vocabulary: Vocabulary, seed: int) -> None:
        self.vocabulary = vocabulary
        count, rng = len(vocabulary.latents), random.Random(seed)
        sample = rng.sample(poems, min(_SAMPLE, len(poems)))
        tokens, lengths = self._flatten(sample)
        overall = torch.bincount(tokens, minlength=len(vocabulary)) + 0.5
        assigned = torch.tensor([rng.randrange(count) for _ in sample])
        for _ in range(_ITERATIONS):
            cells = tokens * count + assigned.repeat_interleave(lengths)
            counts = torch.bincount(cells, minlength=len(vocabulary) * count).view(-1, count)
            smoothed = counts + _SMOOTHING * (overall / overall.sum())[:, None]
            self.logp = (smoothed / smoothed.sum(0)).log()  # [V, K]
            assigned = self._nearest(tokens, lengths)
        self.prior: list[float] = (torch.bincount(assigned, minlength=count) / len(sample)).tolist()

    def assign(self, poems: Sequence[CleanPoem]) -> list[int]:
        return self._nearest(*self._flatten(poems)).tolist()

    def _flatten(self, poems: Sequence[CleanPoem]) -> tuple[Tensor, Tensor]:
        texts = ["".join(poem.lines) for poem in poems]
        return torch.tensor(self.vocabulary.encode("".join(texts))), torch.tensor([len(text) for text in texts])

    def _nearest(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        return F.embedding_bag(tokens, self.logp, lengths.cumsum(0) - lengths, mode="sum").argmax(1)
