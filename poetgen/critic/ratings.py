"""The model-labelled ratings in data/ratings, and how far a critic agrees with them."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from poetgen.corpus.records import CleanPoem
from poetgen.engines.interface import Floats
from poetgen.paths import DATA

RATINGS = DATA / "ratings"
_HELD_OUT = 8  # one title in this many


class Rating(NamedTuple):
    poem: CleanPoem
    score: float  # from 1 to 10
    group: str  # the poems that one reader saw together, under one title
    source: str = ""  # the model and the way of searching that wrote it, and its form
    weakest: int = 0  # line, from 1; 0 if none was marked
    assumed: bool = False  # a real poem or a spoiled one, which nobody has read

    @property
    def is_held_out(self) -> bool:
        return zlib.crc32(self.poem.title.encode()) % _HELD_OUT == 0


def read_ratings() -> list[Rating]:
    ratings = []
    for path in sorted(RATINGS.glob("*.tsv")):
        for row in path.read_text(encoding="utf-8").splitlines():
            if not row.startswith("#"):
                search, kind, tune, occasion, title, text, score, weakest = row.split("\t")
                poem = CleanPoem(text, kind, title, tune=tune, occasion=occasion)
                group, source = f"{path.stem} {title}", f"{path.stem} {search} {kind}"
                ratings.append(Rating(poem, float(score), group, source, int(weakest)))
    return ratings


def grouped(names: Sequence[str]) -> list[list[int]]:
    groups = defaultdict(list)
    for index, name in enumerate(names):
        groups[name].append(index)
    return list(groups.values())


def _ranks(values: Floats) -> Floats:
    """Ties share their mean rank, and the ranks are centred on 0."""
    return np.sign(values[:, None] - values).sum(1) / len(values)


def rank_correlation(scores: Floats, predicted: Floats, groups: Sequence[str]) -> float:
    """Spearman's, with the ranks taken within each group."""
    members = grouped(groups)
    ours, theirs = (np.concatenate([_ranks(values[group]) for group in members]) for values in (predicted, scores))
    return float(ours @ theirs / max(1e-9, np.linalg.norm(ours) * np.linalg.norm(theirs)))
