"""The model-labelled ratings in data/ratings, and how far a critic agrees with them."""

import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from poetgen.corpus.records import CleanPoem
from poetgen.engines.interface import Floats
from poetgen.paths import DATA

RATINGS = DATA / "ratings"
_FROM_EARLIER_ROUNDS = 2000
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
        """The titles that --about composes are few, and come again and again, so none of them is."""
        return " requests " not in self.source and zlib.crc32(self.poem.title.encode()) % _HELD_OUT == 0


def read_ratings(rounds: Collection[int] = ()) -> list[Rating]:
    """Of these rounds, or of all, the oldest first."""
    return [rating for number in sorted(rounds or _rounds()) for rating in _read_round(number)]


def ratings_for_critic() -> list[Rating]:
    """The newest round, which is of today's search, and some of each other. More would only take time."""
    *earlier, newest = _rounds()
    some = (rating for number in earlier for rating in islice(_read_round(number), _FROM_EARLIER_ROUNDS))
    return [*some, *_read_round(newest)]


def _rounds() -> list[int]:
    return sorted(int(path.stem.removeprefix("round-")) for path in RATINGS.glob("round-*.tsv"))


def _read_round(number: int) -> Iterator[Rating]:
    """A group is a run of rows with one title."""
    path = RATINGS / f"round-{number}.tsv"
    rows = (row.split("\t") for row in path.read_text(encoding="utf-8").splitlines() if not row.startswith("#"))
    for place, (__, group) in enumerate(groupby(rows, key=itemgetter(4))):
        for search, kind, tune, occasion, title, text, score, weakest in group:
            poem = CleanPoem(text, kind, title, tune=tune, occasion=occasion)
            yield Rating(poem, float(score), f"{path.stem} {place}", f"{path.stem} {search} {kind}", int(weakest))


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
