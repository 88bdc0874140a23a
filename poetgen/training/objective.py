"""The training loss."""

from collections import Counter
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from poetgen.corpus.records import CleanPoem
from poetgen.engines.torch_batch import Batch
from poetgen.engines.transformer import Transformer
from poetgen.engines.vocabulary import Vocabulary


def token_frequencies(poems: Iterable[CleanPoem], vocabulary: Vocabulary) -> Tensor:
    """[V], each token's share of the poems' characters."""
    counts = torch.zeros(len(vocabulary))
    for character, count in Counter("".join("".join(poem.lines) for poem in poems)).items():
        counts[vocabulary.ids.get(character, vocabulary.unknown)] += count
    return counts / counts.sum()


class SampledSoftmax(nn.Module):
    """Cross-entropy over a micro-batch's own targets and a sample of the other tokens.

    Each logit is corrected by its token's chance of being among them (Bengio and Senécal 2008), so the optimum is that
    of the full softmax, for about a third of the output layer's work.
    """

    def __init__(self, model: Transformer, frequencies: Tensor, negatives: float) -> None:
        super().__init__()
        self.model = model
        self.negatives = negatives
        self.log_miss = torch.log1p(-frequencies.clamp(max=0.5))  # [V], of not being one given target

    def forward(self, batch: Batch, generator: torch.Generator) -> Tensor:
        """The summed loss of the batch's targets."""
        states = batch.states(self.model)
        chosen = torch.rand(len(self.log_miss), generator=generator) < self.negatives
        chosen[batch.targets] = True
        chance = 1 - (1 - self.negatives) * torch.exp(len(batch.targets) * self.log_miss[chosen])
        device = states.device
        logits = F.linear(states, self.model.embedding.weight[chosen.to(device)], -chance.log().to(device))
        return F.cross_entropy(logits, (chosen.cumsum(0) - 1)[batch.targets].to(device), reduction="sum")
