"""The cost of finished poems."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import exp, nan

import numpy as np

from poetgen.corpus.records import CI, COUPLET, OTHER, CleanPoem
from poetgen.engines.interface import Encoded, Engine, Floats, Ints, Reading
from poetgen.engines.prompt import Prompt, interleave
from poetgen.engines.shape import MAX_POSITIONS
from poetgen.engines.vocabulary import Vocabulary
from poetgen.errors import PoetgenError
from poetgen.language import _

# tokens [N, T], and the flat indices and the targets [S] -> costs [S], and the middle and last states [N, T, width]
ReadBatch = Callable[[Ints, Ints, Ints], tuple[Floats, Floats, Floats]]


@dataclass(frozen=True)
class Score:
    cost: float
    chars: int
    unknown: int  # characters outside the vocabulary: read as <unk>, and not scored
    critic: float | None = None  # from 1 to 10, if the model has a critic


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


def padded(rows: Sequence[Sequence[int]]) -> Ints:
    """[N, T], with 0 on the right."""
    longest = max(map(len, rows))
    return np.array([[*row, *[0] * (longest - len(row))] for row in rows], np.int64)


def flat_places(rows: Sequence[Encoded], length: int) -> Ints:
    """The indices of the scored tokens, once the rows are padded to this length and flattened."""
    return np.array([n * length + index for n, (_, scored) in enumerate(rows) for index in scored], np.int64)


def read_in_batches(rows: Sequence[Encoded], read: ReadBatch, states: bool, batch_tokens: int) -> list[Reading]:
    """A causal engine's `score`, given how it reads one batch. Padding goes on the right, where no token sees it."""
    readings: dict[int, Reading] = {}
    for indices in length_batches([len(tokens) for tokens, __ in rows], batch_tokens):
        batch = [rows[index] for index in indices]
        tokens = padded([row for row, _ in batch])
        places = flat_places(batch, tokens.shape[1])
        costs, middle, last = read(tokens, places - 1, tokens.ravel()[places])
        kept = slice(None if states else 0)
        start = 0
        for n, (index, (__, scored)) in enumerate(zip(indices, batch, strict=True)):
            readings[index] = Reading(
                costs[start : start + len(scored)], middle[n, scored, kept], last[n, scored, kept]
            )
            start += len(scored)
    return [readings[index] for index in range(len(rows))]


def check_length(tokens: int) -> None:
    if tokens > MAX_POSITIONS:
        raise PoetgenError(
            _("A poem is longer than the model's limit of {limit} tokens. Split it.", limit=MAX_POSITIONS)
        )


def score_poems(engine: Engine, poems: Iterable[CleanPoem], style: str = "") -> list[Score]:
    """Given the form alone, or the form and a style."""
    vocabulary = engine.vocabulary
    if vocabulary is None:
        raise PoetgenError(_("Scoring needs a model that poetgen trained."))
    rows = [encode(vocabulary, form_prompt(poem, style), "".join(poem.lines)) for poem in poems]
    scores = []
    for (tokens, scored), reading in zip(rows, engine.score(rows), strict=True):
        costs = zip(scored, reading.costs.tolist(), strict=True)
        known = [cost for index, cost in costs if tokens[index] != vocabulary.unknown]
        scores.append(Score(sum(known), len(known), len(scored) - len(known)))
    return scores


def perplexity(scores: Sequence[Score]) -> float:
    chars = sum(score.chars for score in scores)
    return exp(min(50.0, sum(score.cost for score in scores) / chars)) if chars else nan
