"""Fit the classifier of occasion, mood and plainness, and check each label on a fifth of the model-labelled sample.

python -m scripts.tables.labels
"""

import random
from collections import Counter

import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from torch.nn import functional as F

from poetgen.corpus.labels import PLAIN
from poetgen.corpus.loading import load_corpus
from poetgen.corpus.records import CleanPoem
from poetgen.corpus.text_labels import CLASSES, CLASSIFIER, bags, predict
from poetgen.corpus.title_labels import occasion_of_title
from poetgen.corpus.written import written_poems
from poetgen.engines.torch_folder import load_model
from poetgen.paths import DATA, MODELS

CHARACTERS = 4000
TITLED = 500  # poems for each occasion whose title stands in for a label
Examples = list[tuple[CleanPoem, str, float]]  # with the label and a weight


def read_sample(poems: list[CleanPoem]) -> list[tuple[CleanPoem, dict[str, str]]]:
    rows = (DATA / "labels" / "sample.tsv").read_text(encoding="utf-8").splitlines()
    cells = {row.split("\t")[0]: row.split("\t")[1:] for row in rows if row[0] != "#"}
    found = [(poem, cells[key]) for poem in poems if (key := f"{poem.lot:.12f}") in cells]
    return [(poem, {"occasion": o, "mood": m, "plain": PLAIN if p == "3" else ""}) for poem, (o, m, p) in found]


def fit(name: str, examples: Examples, code_points: np.ndarray, vectors: torch.Tensor) -> dict[str, np.ndarray]:
    """A character's weights are its own, plus a linear map of its embedding, so that like characters share evidence."""
    rows, lengths = map(torch.from_numpy, bags([poem for poem, _, _ in examples], code_points))
    targets = torch.tensor([CLASSES[name].index(label) for _, label, _ in examples])
    weights, count = torch.tensor([weight for _, _, weight in examples]), len(CLASSES[name])
    own, shared, bias = (
        torch.zeros(shape, requires_grad=True) for shape in ((len(vectors), count), (vectors.shape[1], count), (count,))
    )
    optimizer = torch.optim.LBFGS([own, shared, bias], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        sums = F.embedding_bag(rows, own + vectors @ shared, lengths.cumsum(0) - lengths, mode="sum")
        errors = F.cross_entropy(sums / lengths.sqrt()[:, None] + bias, targets, reduction="none")
        total = (errors * weights).sum() + 0.1 * own.square().sum() + 0.03 * shared.square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    return {name: (own + vectors @ shared).detach().half().numpy(), f"{name}.bias": bias.detach().numpy()}


def report(held_out: list[tuple[CleanPoem, dict[str, str]]]) -> None:
    found = predict([poem for poem, _ in held_out], load_file(CLASSIFIER))
    found["title"] = [poem.occasion for poem, _ in held_out]
    for name, guesses in found.items():
        truths = [labels["occasion" if name == "title" else name] for _, labels in held_out]
        given = Counter(guess for guess in guesses if guess)
        right = Counter(guess for guess, truth in zip(guesses, truths, strict=True) if guess and guess == truth)
        print(
            f"{name}: {given.total()} of {len(guesses)} labelled, {right.total() / given.total():.0%} as the reader did"
        )
        print("  " + " ".join(f"{label} {right[label]}/{count}" for label, count in given.most_common()))


def main() -> None:
    poems = [poem._replace(occasion=occasion_of_title(poem.title)) for poem in load_corpus().split.train]
    rng = random.Random(0)
    sample = read_sample(poems)
    held_out, kept = sample[::5], [row for index, row in enumerate(sample) if index % 5]
    common = [c for c, _ in Counter("".join("".join(p.lines) for p in poems[::10])).most_common(CHARACTERS)]
    base = load_model(MODELS / "default")
    vectors = base.transformer.embedding.weight.detach()[base.vocabulary.encode(["<unk>", *common])]
    vectors = F.normalize(vectors - vectors.mean(0))
    tables = {"code_points": np.array([ord(character) for character in common], np.int32)}

    unseen, titled = {poem for poem, _ in sample}, {}
    for poem in rng.sample(poems, len(poems)):
        if poem.occasion and poem not in unseen and len(titled.setdefault(poem.occasion, [])) < TITLED:
            titled[poem.occasion].append(poem)
    extra: dict[str, Examples] = {
        "occasion": [(poem, poem.occasion, 0.15) for group in titled.values() for poem in group],
        "mood": [(poem, poem.mood, 0.1) for poem in written_poems()],
        "plain": [],
    }
    for name in CLASSES:
        examples = [(poem, labels[name], 1.0) for poem, labels in kept] + extra[name]
        tables |= fit(name, examples, tables["code_points"], vectors)
    save_file(tables, CLASSIFIER)
    report(held_out)


if __name__ == "__main__":
    main()
