"""The non-autoregressive model: it reads a poem with some characters hidden, and predicts those all at once."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import torch

from poetgen.engines.folder import SavedModel
from poetgen.engines.interface import Floats
from poetgen.engines.prompt import Prompt
from poetgen.engines.scoring import Batch, encode
from poetgen.engines.vocabulary import MASK


class BidirectionalModel:
    def __init__(self, saved: SavedModel) -> None:
        self.transformer, self.vocabulary = saved.transformer, saved.vocabulary
        self.characters = self.vocabulary.characters
        self.prior = np.array(saved.training["latent_prior"])

    def draw_latent(self, rng: np.random.Generator) -> int:
        return int(rng.choice(len(self.prior), p=self.prior / self.prior.sum()))

    @torch.inference_mode()
    def predict(self, prompt: Prompt, known: Mapping[int, str], z: int | None) -> Floats:
        """[N, V]: each position's log-probabilities, given the known characters."""
        vocabulary = self.vocabulary
        style = prompt.style if prompt.style in vocabulary.styles else ""
        text = [known.get(position, MASK) for position in range(sum(prompt.lengths))]
        tokens, places = encode(vocabulary, replace(prompt, ahead=(), style=style, latent=z), text)
        batch = Batch(torch.tensor([tokens]), torch.tensor(places), torch.zeros(0))
        return self.transformer.logits(batch.states(self.transformer)).log_softmax(-1).cpu().numpy()
