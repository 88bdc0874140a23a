"""Train the classifier of sentences, into data/subjects/weights.tsv, and score it.

python -m scripts.tables.subjects          train on sentences/train.tsv, and score on sentences/test.tsv
python -m scripts.tables.subjects --folds  show what five-fold cross-validation gets wrong, leaving the test set alone
"""

import sys
from collections import Counter

import numpy as np

from poetgen.corpus.labels import OCCASIONS
from poetgen.subjects import classifier
from poetgen.subjects.asked_form import find_asked_form
from poetgen.subjects.classifier import LABELS, evidence
from poetgen.subjects.negation import find_negations
from poetgen.subjects.sentence import understand
from poetgen.subjects.tables import FOLDER, rows
from poetgen.subjects.wording import plain

STEPS = 60
RATE = 0.1
DECAY = 1.0  # of the squared weights, against the summed loss
SMALLEST_WEIGHT = 0.05
FOLDS = 5
INVERTED = {("忧伤", "喜悦"), ("喜悦", "忧伤")}


def train(examples: list[list[str]]) -> dict[str, str]:
    """Two softmax regressions, for the occasion and the mood, on top of the cue words' votes. Adam, in full batches."""
    seen = [evidence(find_negations(find_asked_form(plain(sentence))[1])) for sentence, _, _ in examples]
    counts = Counter(feature for _, features in seen for feature in features)
    names = sorted(feature for feature, count in counts.items() if count > 1)
    ids = {name: index for index, name in enumerate(names)}
    inputs = np.zeros((len(seen), len(names)), np.float32)
    for row, (_, features) in enumerate(seen):
        inputs[row, [ids[feature] for feature in features if feature in ids]] = 1
    votes = np.array([[of.get(label, 0.0) for label in LABELS] for of, _ in seen], np.float32)
    wanted = np.array([[label in labels for label in LABELS] for _, *labels in examples], np.float32)

    weights, mean, square = np.zeros((3, len(names), len(LABELS)), np.float32)
    for step in range(1, STEPS + 1):
        heads = np.split(np.exp(votes + inputs @ weights), [len(OCCASIONS)], axis=1)
        chances = np.concatenate([head / head.sum(1, keepdims=True) for head in heads], axis=1)
        gradient = inputs.T @ (chances - wanted) + DECAY * weights
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        weights -= RATE * (1 - step / STEPS) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-3)
    cells = (
        " ".join(f"{LABELS[label]}:{row[label]:.2f}" for label in np.flatnonzero(abs(row) >= SMALLEST_WEIGHT))
        for row in weights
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
