"""The non-autoregressive model: it reads a poem with some characters hidden, and predicts those all at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from poetgen.engines.interface import Encoded, Floats, Ints
from poetgen.engines.prompt import Prompt
from poetgen.engines.scoring import check_length, encode, flat_places, length_batches, padded
from poetgen.engines.vocabulary import MASK, Vocabulary

Predict = Callable[[Ints, Ints], Floats]  # tokens [R, n] and flat indices [S] -> log-probabilities [S, V]
Question = tuple[Prompt, Mapping[int, str], int | None]  # the prompt, the known characters by position, and z

_BATCH_TOKENS = 512


class BidirectionalModel:
    def __init__(self, vocabulary: Vocabulary, prior: Sequence[float], predict: Predict) -> None:
        self.vocabulary, self.characters = vocabulary, vocabulary.characters
        self.prior, self._predict = np.array(prior), predict

    def draw_latent(self, rng: "np.random.Generator") -> int:
        return int(rng.choice(len(self.prior), p=self.prior / self.prior.sum()))

    def predict(self, prompt: Prompt, known: Mapping[int, str], z: int | None) -> Floats:
        """[N, V]: each position's log-probabilities, given the known characters."""
        return self.predict_many([(prompt, known, z)])[0]

    def predict_many(self, questions: Sequence[Question]) -> list[Floats]:
        rows = [self._encode(prompt, known, z) for prompt, known, z in questions]
        tables: dict[int, Floats] = {}
        for indices in length_batches([len(tokens) for tokens, _ in rows], _BATCH_TOKENS):
            batch = [rows[index] for index in indices]
            tokens = padded([row for row, _ in batch])
            check_length(tokens.shape[1])
            logp = self._predict(tokens, flat_places(batch, tokens.shape[1]))
            ends = np.cumsum([len(places) for _, places in batch])
            tables.update(zip(indices, np.split(logp, ends[:-1]), strict=True))
        return [tables[index] for index in range(len(rows))]

    def _encode(self, prompt: Prompt, known: Mapping[int, str], z: int | None) -> Encoded:
        style = prompt.style if prompt.style in self.vocabulary.styles else ""
        text = [known.get(position, MASK) for position in range(sum(prompt.lengths))]
        return encode(self.vocabulary, replace(prompt, ahead=(), style=style, latent=z), text)
