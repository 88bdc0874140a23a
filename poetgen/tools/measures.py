"""Measures of a set of poems, and their intervals."""

from collections.abc import Sequence
from itertools import combinations
from os.path import commonprefix
from statistics import fmean
from typing import NamedTuple

import numpy as np

Lines = Sequence[str]
_RESAMPLES = 2000


class Estimate(NamedTuple):
    mean: float
    low: float | None  # one value has no interval
    high: float | None


def estimate(values: Sequence[float]) -> Estimate | None:
    """The mean, with a 95% bootstrap interval."""
    if not values:
        return None
    if len(values) == 1:
        return Estimate(values[0], None, None)
    means = np.random.default_rng(0).choice(values, (_RESAMPLES, len(values))).mean(1)
    low, high = np.percentile(means, [2.5, 97.5])
    return Estimate(fmean(values), float(low), float(high))


def ngrams(lines: Lines, n: int) -> list[str]:
    return [line[start : start + n] for line in lines for start in range(len(line) - n + 1)]


def distinct(poems: Sequence[Lines], n: int) -> float:
    """Distinct n-grams as a share of all. None crosses a line's end."""
    grams = [gram for lines in poems for gram in ngrams(lines, n)]
    return len(set(grams)) / max(1, len(grams))


def overlap(poems: Sequence[Lines]) -> float:
    """The mean, over pairs of poems, of the share of bigrams that the two have in common."""
    grams = [set(ngrams(lines, 2)) for lines in poems]
    return fmean(2 * len(a & b) / max(1, len(a) + len(b)) for a, b in combinations(grams, 2))


def shared_prefix(poems: Sequence[Lines]) -> float:
    """The mean, over pairs of poems, of the share of the poem before the two first differ."""
    texts = ["".join(lines) for lines in poems]
    return fmean(len(commonprefix(pair)) / max(map(len, pair)) for pair in combinations(texts, 2))
