"""A poem's occasion, mood and plainness from its characters, by the linear classifier of scripts/tables/labels.py."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from poetgen.corpus.labels import MOODS, OCCASIONS, PLAIN
from poetgen.corpus.records import CleanPoem
from poetgen.paths import DATA

CLASSIFIER = DATA / "labels" / "classifier.safetensors"
CLASSES = {"occasion": ("", *OCCASIONS), "mood": ("", *MOODS), "plain": ("", PLAIN)}
SURE = {"occasion": 0.65, "mood": 0.6, "plain": 0.78}  # a less likely label is left out
_CHUNK = 5000


def bags(poems: Sequence[CleanPoem], code_points: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every character's row in the classifier's table, where row 0 is for the rare ones, and each poem's length."""
    texts = ["".join(poem.lines) for poem in poems]
    rows = np.zeros(0x110000, np.int64)
    rows[code_points] = np.arange(1, len(code_points) + 1)
    return rows[np.frombuffer("".join(texts).encode("utf-32-le"), "<u4")], np.array([len(text) for text in texts])


def predict(poems: Sequence[CleanPoem], tables: dict[str, NDArray[Any]]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {name: [] for name in CLASSES}
    for start in range(0, len(poems), _CHUNK):
        rows, lengths = bags(poems[start : start + _CHUNK], tables["code_points"])
        for name, classes in CLASSES.items():
            sums = np.add.reduceat(tables[name].astype(np.float32)[rows], np.cumsum(lengths) - lengths)
            logits = sums / np.sqrt(lengths)[:, None] + tables[f"{name}.bias"]  # [poems, classes]
            top = 1 / np.exp(logits - logits.max(1, keepdims=True)).sum(1)
            found[name] += [classes[index] for index in np.where(top >= SURE[name], logits.argmax(1), 0)]
    return found


def labelled(poems: Sequence[CleanPoem]) -> list[CleanPoem]:
    """An occasion that the title names stays, and so does a label of the user's."""
    found = predict(poems, load_file(CLASSIFIER))
    return [
        poem._replace(occasion=poem.occasion or occasion, mood=mood, label=poem.label or plain)
        for poem, occasion, mood, plain in zip(poems, found["occasion"], found["mood"], found["plain"], strict=True)
    ]
