"""An interpolated Kneser-Ney 3-gram, on the shipped model's split and vocabulary.

python -m scripts.measure.trigram
"""

import numpy as np

from poetgen.corpus.loading import load_corpus
from poetgen.corpus.records import CI, FOUR_FORMS
from poetgen.engines.torch_folder import load_model
from poetgen.paths import MODELS

DISCOUNT = 0.8


def trigrams(poems: list, vocabulary) -> np.ndarray:
    """Each character with the two tokens before it, as one number. Token 0 stands for a line's end."""
    text = "。。" + "。".join("。".join(poem.lines) + "。" for poem in poems)
    tokens = np.array(
        [0 if character == "。" else vocabulary.ids.get(character, vocabulary.unknown) for character in text]
    )
    return ((tokens[:-2] * len(vocabulary) + tokens[1:-1]) * len(vocabulary) + tokens[2:])[tokens[2:] > 0]


def look_up(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], 0)


def probabilities(seen: np.ndarray, wanted: np.ndarray, size: int, order: int) -> np.ndarray:
    if order == 0:
        return np.full(len(wanted), 1 / size)
    grams, counts = np.unique(seen, return_counts=True)
    contexts, starts, kinds = np.unique(grams // size, return_index=True, return_counts=True)
    total = look_up(contexts, np.add.reduceat(counts, starts), wanted // size)
    lower = probabilities(grams % size ** (order - 1), wanted % size ** (order - 1), size, order - 1)
    mass = np.maximum(look_up(grams, counts, wanted) - DISCOUNT, 0)
    mass = mass + DISCOUNT * look_up(contexts, kinds, wanted // size) * lower
    return np.where(total > 0, mass / np.maximum(total, 1), lower)


def main() -> None:
    split, vocabulary = load_corpus().split, load_model(MODELS / "default").vocabulary
    parts = {
        kind: trigrams([poem for poem in split.test if poem.kind == kind], vocabulary) for kind in (*FOUR_FORMS, CI)
    }
    parts["the four forms"] = np.concatenate([parts[kind] for kind in FOUR_FORMS])
    parts = {name: grams[grams % len(vocabulary) != vocabulary.unknown] for name, grams in parts.items()}
    costs = -np.log(
        probabilities(trigrams(split.train, vocabulary), np.concatenate([*parts.values()]), len(vocabulary), 3)
    )
    for name, part in zip(parts, np.split(costs, np.cumsum([len(grams) for grams in parts.values()])), strict=False):
        print(f"{name}: {np.exp(part.mean()):.0f}")


if __name__ == "__main__":
    main()
