"""The non-autoregressive model: it reads a poem with some characters hidden, and predicts those all at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from poetgen.engines.interface import Floats
from poetgen.engines.prompt import Prompt
from poetgen.engines.scoring import check_length, encode
from poetgen.engines.vocabulary import MASK, Vocabulary

Predict = Callable[[Sequence[int], Sequence[int]], Floats]  # tokens and places -> [places, V]


class BidirectionalModel:
    def __init__(self, vocabulary: Vocabulary, prior: Sequence[float], predict: Predict) -> None:
        self.vocabulary, self.characters = vocabulary, vocabulary.characters
        self.prior, self._predict = np.array(prior), predict

    def draw_latent(self, rng: "np.random.Generator") -> int:
        return int(rng.choice(len(self.prior), p=self.prior / self.prior.sum()))

    def predict(self, prompt: Prompt, known: Mapping[int, str], z: int | None) -> Floats:
        """[N, V]: each position's log-probabilities, given the known characters."""
        vocabulary = self.vocabulary
        style = prompt.style if prompt.style in vocabulary.styles else ""
        text = [known.get(position, MASK) for position in range(sum(prompt.lengths))]
        tokens, places = encode(vocabulary, replace(prompt, ahead=(), style=style, latent=z), text)
        check_length(len(tokens))
        return self._predict(tokens, places)
