"""Ridge regression of the ratings on the features, mostly within each title, since that is how the critic is used."""

import zlib
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from poetgen.critic.critic import Critic
from poetgen.critic.features import FIGURES
from poetgen.critic.ratings import Rating
from poetgen.engines.interface import Floats, Ints, Mask

_RIDGE, _RIDGE_OF_FIGURES = 5000.0, 100.0
_BETWEEN_TITLES = 0.5  # readers' scales differ, so a title's mean counts for less than the differences under it
_SPOILING_COSTS, _SPOILED_WEIGHT = 1.5, 0.3  # in points; against 1 for a rating
_HELD_OUT = 8  # one title in this many


def held_out(ratings: Sequence[Rating]) -> Mask:
    return np.array([zlib.crc32(rating.poem.title.encode()) % _HELD_OUT == 0 for rating in ratings])


def _grouped(names: Sequence[str]) -> list[Ints]:
    groups = defaultdict(list)
    for index, name in enumerate(names):
        groups[name].append(index)
    return [np.array(indices) for indices in groups.values()]


def fit(ratings: Sequence[Rating], features: Floats, spoiling: Floats) -> Critic:
    """features: [ratings, F]. spoiling: [pairs, F], a real poem's features less those of its spoiled copy."""
    scores = np.array([rating.score for rating in ratings])
    centre, spread = features.mean(0), features.std(0) + 1e-6
    table = np.column_stack([(features - centre) / spread, scores - scores.mean()])
    for group in _grouped([rating.group for rating in ratings]):
        table[group] -= (1 - _BETWEEN_TITLES) * table[group].mean(0)
    pairs = np.column_stack([spoiling / spread, np.full(len(spoiling), _SPOILING_COSTS)])
    table = np.vstack([table, _SPOILED_WEIGHT * pairs])
    x, y = table[:, :-1], table[:, -1]
    ridge = np.where(np.arange(x.shape[1]) < FIGURES, _RIDGE_OF_FIGURES, _RIDGE)
    weights = np.linalg.solve(x.T @ x + np.diag(ridge), x.T @ y) / spread
    return Critic(weights, float(scores.mean() - centre @ weights))


def _ranks(values: Floats) -> Floats:
    """Ties share their mean rank, and the ranks are centred on 0."""
    return np.sign(values[:, None] - values).sum(1) / len(values)


def rank_correlation(scores: Floats, predicted: Floats, groups: Sequence[str]) -> float:
    """Spearman's, with the ranks taken within each group."""
    members = _grouped(groups)
    ours, theirs = (np.concatenate([_ranks(values[group]) for group in members]) for values in (predicted, scores))
    return float(ours @ theirs / max(1e-9, np.linalg.norm(ours) * np.linalg.norm(theirs)))
