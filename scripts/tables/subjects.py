"""Train the classifier of sentences, into data/subjects/weights.tsv, and score it.

python -m scripts.tables.subjects          train on sentences/train.tsv, and score on sentences/test.tsv
python -m scripts.tables.subjects --folds  show what five-fold cross-validation gets wrong, leaving the test set alone
"""

import sys
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import torch

from poetgen.corpus.labels import MOODS, OCCASIONS
from poetgen.subjects import classifier
from poetgen.subjects.asked_form import find_asked_form
from poetgen.subjects.classifier import LABELS, evidence, pieces
from poetgen.subjects.negation import find_negations
from poetgen.subjects.sentence import understand
from poetgen.subjects.tables import FOLDER, cues, rows
from poetgen.subjects.wording import plain

STEPS = 60
RATE = 0.1
DECAY = 0.5  # of the squared weights, against the summed loss
SMALLEST = 0.08  # a smaller weight is not kept
FOLDS = 5
INVERTED = {("忧伤", "喜悦"), ("喜悦", "忧伤")}


class Lesson(NamedTuple):
    votes: dict[str, float]
    features: list[str]
    labels: tuple[str, ...]  # an occasion, and perhaps a mood
    weight: float


def lessons(examples: list[list[str]]) -> Iterator[Lesson]:
    """The cue words were chosen with these sentences in view, and new ones will often have none. So each sentence is
    also taught without its right cues, and each cue word as a sentence of its own."""
    for sentence, occasion, mood in examples:
        votes, features = evidence(find_negations(find_asked_form(plain(sentence))[1]))
        yield Lesson(votes, features, (occasion, mood), 0.5)
        other_votes = {label: vote for label, vote in votes.items() if label != occasion}
        other_features = [feature for feature in features if feature.rstrip("!") != f"cue:{occasion}"]
        yield Lesson(other_votes, other_features, (occasion, mood), 0.5)
    for word, occasion, _ in cues():
        yield Lesson({}, pieces(word), (occasion,), 0.3)


def train(examples: list[list[str]]) -> dict[str, str]:
    """Two softmax regressions, for the occasion and the mood, on top of the cue words' votes. Adam, in full batches."""
    taught = list(lessons(examples))
    names = sorted({feature for lesson in taught for feature in lesson.features})
    ids = {name: index for index, name in enumerate(names)}
    places = [(row, ids[feature]) for row, lesson in enumerate(taught) for feature in lesson.features]
    inputs = torch.sparse_coo_tensor(
        torch.tensor(places).T, torch.ones(len(places)), (len(taught), len(names)), check_invariants=True
    )
    votes = torch.tensor([[lesson.votes.get(label, 0.0) for label in LABELS] for lesson in taught])
    wanted = torch.tensor([[lesson.weight * (label in lesson.labels) for label in LABELS] for lesson in taught])

    weights = torch.zeros(len(names), len(LABELS), requires_grad=True)
    optimiser = torch.optim.Adam([weights], RATE)
    for _ in range(STEPS):
        heads = (votes + inputs @ weights).split([len(OCCASIONS), len(MOODS)], dim=1)
        loss = -(wanted * torch.cat([head.log_softmax(1) for head in heads], dim=1)).sum()
        optimiser.zero_grad()
        (loss + DECAY / 2 * weights.square().sum()).backward()
        optimiser.step()
    cells = (
        " ".join(f"{label}:{weight:.2f}" for label, weight in zip(LABELS, row, strict=True) if abs(weight) >= SMALLEST)
        for row in weights.tolist()
    )
    return {name: cell for name, cell in zip(names, cells, strict=True) if cell}


def score(examples: list[list[str]], show: bool = False) -> Counter[str]:
    tally: Counter[str] = Counter()
    for sentence, occasion, mood in examples:
        found = understand(sentence)
        inverted = (mood, found.mood) in INVERTED
        tally.update(sentences=1, occasion=found.occasion == occasion, mood=found.mood == mood, inverted=inverted)
        if show and (inverted or found.occasion != occasion):
            print(f"{sentence}\t{occasion} {mood} -> {found.occasion} {found.mood}")
    return tally


def main() -> None:
    examples = list(rows("sentences/train.tsv"))
    if "--folds" in sys.argv:
        tally: Counter[str] = Counter()
        for fold in range(FOLDS):
            weights = train([example for index, example in enumerate(examples) if index % FOLDS != fold])
            classifier.weights().clear()
            classifier.weights().update(weights)
            tally += score(examples[fold::FOLDS], show=True)
    else:
        table = [f"{name}\t{cell}" for name, cell in train(examples).items()]
        header = "# a feature of a sentence, and label:weight pairs. Made by scripts/tables/subjects.py."
        (FOLDER / "weights.tsv").write_text("\n".join([header, *table]) + "\n", encoding="utf-8")
        tally = score(list(rows("sentences/test.tsv")))
    total = tally["sentences"]
    shares = (f"{name} {tally[name] / total:.1%}" for name in ("occasion", "mood", "inverted"))
    print(f"{total} sentences: {', '.join(shares)}")


if __name__ == "__main__":
    main()
