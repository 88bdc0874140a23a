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

Draw = tuple[Batch, torch.Generator]  # a micro-batch, and what samples its softmax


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
        chosen, correction, targets = (part.to(states.device) for part in self.sample(batch.targets, generator))
        logits = F.linear(states, self.model.embedding.weight[chosen], correction)
        return F.cross_entropy(logits, targets, reduction="sum")

    def sample(self, targets: Tensor, generator: torch.Generator) -> tuple[Tensor, Tensor, Tensor]:
        """The softmax's tokens, what to add to their logits, and each target's place among them."""
        chosen = torch.rand(len(self.log_miss), generator=generator) < self.negatives
        chosen[targets] = True
        chance = 1 - (1 - self.negatives) * torch.exp(len(targets) * self.log_miss[chosen])
        return chosen.nonzero()[:, 0], -chance.log(), (chosen.cumsum(0) - 1)[targets]
