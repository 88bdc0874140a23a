"""Tune a model towards its better-rated poems, in the style that the default asks for.

python -m scripts.rating.tune MODEL OUT ROUND...

Among the poems under one title, each one's gain in log-probability over MODEL is fitted to its score, which is the
regression form of direct preference optimisation (Rafailov et al. 2023; Gao et al. 2024), and the weakest line is made
to gain least. Ordinary training goes on beside that, so that the model keeps its verse. The titles that `learn-critic`
holds out are left out.
"""

import argparse
import random
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F

from poetgen.corpus.labels import GREETINGS
from poetgen.corpus.loading import load_corpus
from poetgen.corpus.prepare import Corpus
from poetgen.corpus.records import CleanPoem
from poetgen.critic.features import with_subject
from poetgen.critic.ratings import Rating, grouped, read_ratings
from poetgen.engines.device import cpu_has
from poetgen.engines.folder import LINES
from poetgen.engines.interface import Encoded
from poetgen.engines.loading import load_engine
from poetgen.engines.torch_batch import Batch
from poetgen.engines.torch_folder import load_model, save_model
from poetgen.engines.transformer import Transformer
from poetgen.tools.measures import ngrams
from poetgen.training.batches import BatchStream, Cursor
from poetgen.training.int8.gradients import Int8Gradients, Loss, suits
from poetgen.training.loop import find_compiler
from poetgen.training.optimizer import Optimizer
from poetgen.training.preset import load_preset
from scripts.tables.formulas import formulas

POINTS_A_NAT = 0.1  # over a 七绝; with less, the model moves further
KNOWN = 0.02  # points a nat that the model's own likelihood already tells, and need not learn again
RATE, WARMUP = 0.0007, 5
GROUPS_A_STEP, PLAIN_BATCHES_A_STEP = 24, 8
PLAIN_WEIGHT = 0.06  # of a nat of ordinary training, against a squared point of score
WEAKEST_WEIGHT = 0.15  # the same, for telling the weakest line
FORMULA = 0.08  # points off, for each in a 七绝
_QUATRAIN, _LOGITS_A_POINT = 28, 4

Losses = list[tuple[Batch, Loss]]


def character_costs(model: Transformer, batch: Batch, states: Tensor) -> Tensor:
    with torch.autocast("cpu", torch.bfloat16, enabled=cpu_has("avx512_bf16")):
        logits = model.logits(model.norm(states))
    return F.cross_entropy(logits.float(), batch.targets, reduction="none")


def rating_loss(model: Transformer, batch: Batch, ratings: list[Rating], before: Tensor, states: Tensor) -> Tensor:
    """The poems are of one shape. before: [P, n], each character's cost under the first model."""
    gains = POINTS_A_NAT * (before - character_costs(model, batch, states).view_as(before)) - KNOWN * before
    errors = _QUATRAIN * gains.mean(1) - torch.tensor([rating.score for rating in ratings])
    lines = torch.stack([line.sum(1) for line in gains.split(list(map(len, ratings[0].poem.lines)), 1)], 1)
    weakest = torch.tensor([rating.weakest - 1 for rating in ratings])
    blame = F.cross_entropy(-_LOGITS_A_POINT * lines, weakest, ignore_index=-1, reduction="sum")
    return (errors - errors.mean()).square().sum() + WEAKEST_WEIGHT * blame


def plain_loss(model: Transformer, batch: Batch, states: Tensor) -> Tensor:
    return PLAIN_WEIGHT * character_costs(model, batch, states).sum()


def less_for_formulas(ratings: Sequence[Rating]) -> list[Rating]:
    """A reader likes a safe phrase each time, so without this the model would write it under every title."""
    worn = set(formulas(ratings))

    def charge(poem: CleanPoem) -> float:
        count = 0 if poem.occasion in GREETINGS else len(worn.intersection(ngrams(poem.lines, 3)))
        return FORMULA * count * _QUATRAIN / len("".join(poem.lines))

    return [rating._replace(score=rating.score - charge(rating.poem)) for rating in ratings]


def backpropagation(model: Transformer) -> Callable[[Losses], object]:
    if suits(model.shape) and (compiler := find_compiler()):
        kernels = Int8Gradients(model, compiler, torch.get_num_threads())
        torch.set_num_threads(1)  # each of the kernels' threads works out its own losses
        return kernels.compute_any

    def in_torch(losses: Losses) -> None:
        model.zero_grad()
        for batch, loss in losses:
            loss(batch.outputs(model)).backward()

    return in_torch


def tune(base: Path, out: Path, ratings: Sequence[Rating], corpus: Corpus) -> Iterator[str]:
    saved, engine = load_model(base), load_engine(base, "cpu")
    model, vocabulary = saved.transformer, saved.vocabulary
    rows: list[Encoded] = [with_subject(engine, rating.poem) for rating in ratings]
    costs = [torch.tensor(reading.costs) for reading in engine.score(rows, precision="int8")]
    groups = grouped([f"{rating.group} {list(map(len, rating.poem.lines))}" for rating in ratings])
    random.Random(len(ratings)).shuffle(groups)

    mix = replace(load_preset("shipped-stage-6"), corpus_share=0.05, written_weight=0.04, titles=0.5)
    stream = BatchStream(corpus, vocabulary, mix, len(ratings), Cursor(), None)
    optimizer, backpropagate = Optimizer(model, RATE, 0.0, 0.0), backpropagation(model)  # the blocks' matrices alone
    steps = -(-len(groups) // GROUPS_A_STEP)
    for step in range(steps):
        losses: Losses = []
        for group in groups[step::steps]:
            batch = Batch.of([rows[index] for index in group], vocabulary)
            before = torch.stack([costs[index] for index in group])
            losses.append((batch, partial(rating_loss, model, batch, [ratings[index] for index in group], before)))
        for batch in (Batch.of(stream.take(), vocabulary) for _ in range(PLAIN_BATCHES_A_STEP)):
            losses.append((batch, partial(plain_loss, model, batch)))
        backpropagate(losses)
        optimizer.step(step + 1, min(1.0, (step + 1) / WARMUP) * (1 - step / steps), cpu_has("avx512_bf16"))
        yield f"step {step + 1} of {steps}"

    out.mkdir(parents=True)
    shutil.copy(base / LINES, out)
    tuned_on = [*saved.training.get("tuned_on_ratings", []), len(ratings)]
    save_model(out, model, vocabulary, {**saved.training, "tuned_on_ratings": tuned_on})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("rounds", type=int, nargs="+")
    arguments = parser.parse_args()
    if arguments.out.exists():
        parser.error(f"{arguments.out} exists already.")
    ratings = less_for_formulas([rating for rating in read_ratings(arguments.rounds) if not rating.is_held_out])
    for progress in tune(arguments.model, arguments.out, ratings, load_corpus()):
        print(progress, end="\r", flush=True)


if __name__ == "__main__":
    main()
