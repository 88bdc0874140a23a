"""The cost of finished poems, in one pass each and without the cache."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import exp, nan

import torch
from torch import Tensor
from torch.nn import functional as F

from poetgen.corpus.records import CI, COUPLET, OTHER, CleanPoem
from poetgen.engines.prompt import Prompt, interleave
from poetgen.engines.transformer import MAX_POSITIONS, Transformer
from poetgen.engines.vocabulary import MASK, Vocabulary
from poetgen.errors import PoetgenError

Encoded = tuple[list[int], list[int]]  # tokens, and the indices of the scored ones
_BATCH_TOKENS = 2048


@dataclass(frozen=True)
class Batch:
    tokens: Tensor  # [N, T], padded on the right
    readers: Tensor  # [S], the flat index of the state that predicts each target
    targets: Tensor  # [S]

    @classmethod
    def of(cls, rows: Sequence[Encoded], vocabulary: Vocabulary) -> "Batch":
        """A causal model predicts a token from the place before it. A bidirectional one sees <mask> in its place."""
        shift = 0 if MASK in vocabulary else 1
        width = max(len(tokens) for tokens, _ in rows) - shift
        batch = cls(
            torch.tensor([(tokens + [0] * width)[:width] for tokens, _ in rows]),
            torch.tensor([n * width + i - shift for n, (_, scored) in enumerate(rows) for i in scored]),
            torch.tensor([tokens[i] for tokens, scored in rows for i in scored]),
        )
        if not shift:
            batch.tokens.view(-1)[batch.readers] = vocabulary.ids[MASK]
        return batch

    def states(self, model: Transformer) -> Tensor:
        """[S, width]. The output layer is applied to these alone."""
        device = model.embedding.weight.device
        tokens = self.tokens.to(device)
        states: Tensor = model(tokens, None if model.causal else (tokens != 0)[:, None, None])
        return states.flatten(0, 1)[self.readers.to(device)]


@dataclass(frozen=True)
class Score:
    cost: float
    chars: int
    unknown: int  # characters outside the vocabulary: read as <unk>, and not scored


def form_prompt(poem: CleanPoem, style: str = "") -> Prompt:
    """A poem of another shape is read as the nearest kind that every model is trained on."""
    lengths = tuple(map(len, poem.lines))
    kind, marks = poem.kind, poem.marks
    if kind == OTHER and set(lengths) in ({5}, {7}):
        kind = COUPLET if len(lengths) == 2 else "五律" if lengths[0] == 5 else "七律"
        marks = "，" if len(lengths) == 1 else marks
    return Prompt(CI if kind == OTHER else kind, lengths, marks, poem.tune.split("・")[-1], style)


def encode(vocabulary: Vocabulary, prompt: Prompt, text: Iterable[str]) -> Encoded:
    return interleave(prompt.glue(vocabulary), vocabulary.encode(text))


def length_batches(lengths: Sequence[int], batch_tokens: int) -> list[list[int]]:
    """Indices grouped by length, so that little is padding."""
    batches: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not batches or (len(batches[-1]) + 1) * lengths[index] > batch_tokens:
            batches.append([])
        batches[-1].append(index)
    return batches


@torch.no_grad()
def character_costs(model: Transformer, vocabulary: Vocabulary, rows: Sequence[Encoded]) -> list[list[float]]:
    costs: list[list[float]] = [[] for _ in rows]
    for indices in length_batches([len(tokens) for tokens, _ in rows], _BATCH_TOKENS):
        batch = Batch.of([rows[index] for index in indices], vocabulary)
        logits = model.logits(batch.states(model))
        flat = F.cross_entropy(logits, batch.targets.to(logits.device), reduction="none").cpu()
        for index, of_row in zip(indices, flat.split([len(rows[index][1]) for index in indices]), strict=True):
            costs[index] = of_row.tolist()
    return costs


def score_poems(model: Transformer, vocabulary: Vocabulary, poems: Iterable[CleanPoem], style: str = "") -> list[Score]:
    """Given the form alone, or the form and a style."""
    rows = [encode(vocabulary, form_prompt(poem, style), "".join(poem.lines)) for poem in poems]
    if any(len(tokens) > MAX_POSITIONS for tokens, _ in rows):
        raise PoetgenError(f"A poem is longer than the model's limit of {MAX_POSITIONS} tokens. Split it.")
    scores = []
    for (tokens, scored), costs in zip(rows, character_costs(model, vocabulary, rows), strict=True):
        known = [cost for index, cost in zip(scored, costs, strict=True) if tokens[index] != vocabulary.unknown]
        scores.append(Score(sum(known), len(known), len(scored) - len(known)))
    return scores


def perplexity(scores: Sequence[Score]) -> float:
    chars = sum(score.chars for score in scores)
    return exp(min(50.0, sum(score.cost for score in scores) / chars)) if chars else nan
