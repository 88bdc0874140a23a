"""The one search loop: mask, let the strategy select, gather by parent, yield the step, advance the model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from poetgen.constraints.base import Constraint
from poetgen.engines.interface import Decoder, Floats, Ints, Mask
from poetgen.strategies.base import Beam, Choice, Strategy

_REMOVALS_SHOWN = 5


class Removal(NamedTuple):
    parent: int
    token: int
    probability: float
    rule: str


@dataclass(frozen=True)
class Step:
    tokens: Ints  # [B, t], the new token included
    cost: Floats  # [B], inf in a dead slot
    choice: Choice
    removed: list[Removal] = field(default_factory=list)


@dataclass(frozen=True)
class DeadEnd:
    """No hypothesis had a legal extension."""

    prefixes: Ints  # [n, t]
    rule: str


@dataclass(frozen=True)
class Job:
    glue: list[list[int]]  # the tokens that the model reads before each character
    constraints: Sequence[Constraint]
    strategy: Strategy


def search(decoder: Decoder, jobs: Sequence[Job], explain: bool = False) -> Iterator[list[Step | DeadEnd | None]]:
    """Yield, for each character, every job's step. A job that hits a dead end yields that once, and then None.

    The jobs share one width and one shape, and the decoder has read their first glue.
    """
    width, length = jobs[0].strategy.width, len(jobs[0].glue)
    tokens = np.zeros((len(jobs), width, length), np.int64)
    cost = np.stack([np.where(job.strategy.roots(), 0.0, np.inf) for job in jobs])  # [P, B]
    parents = np.tile(np.arange(width), (len(jobs), 1))

    for position in range(length):
        steps: list[Step | DeadEnd | None] = [None] * len(jobs)
        for p, job in enumerate(jobs):
            alive = np.isfinite(cost[p])
            if not alive.any():
                continue
            history, logp = tokens[p, :, :position], decoder.logp[p]
            masks = [(rule.name, mask) for rule in job.constraints if (mask := rule.allowed(history)) is not None]
            choice = job.strategy.select(_masked(logp, alive, masks), Beam(history, cost[p], decoder.states[p]))
            if not choice.alive.any():
                steps[p] = DeadEnd(history[alive], _last_straw(alive, masks))
                cost[p] = np.inf
                continue
            removed = _likeliest_removed(logp, cost[p], masks) if explain and masks else []
            choice.kept = choice.kept if explain else None  # [B, V] for every step is too much to hold unasked
            cost[p] = np.where(choice.alive, cost[p, choice.parent] - logp[choice.parent, choice.token], np.inf)
            parents[p] = choice.parent
            tokens[p] = tokens[p, choice.parent]
            tokens[p, :, position] = choice.token
            steps[p] = Step(tokens[p, :, : position + 1].copy(), cost[p].copy(), choice, removed)
        yield steps
        if position + 1 == length or not np.isfinite(cost).any():
            return
        glue = np.array([job.glue[position + 1] for job in jobs], np.int64)[:, None]  # [P, 1, n]
        decoder.advance(parents, np.concatenate([tokens[:, :, position, None], glue.repeat(width, 1)], -1))


def _masked(logp: Floats, alive: Mask, masks: list[tuple[str, Mask]]) -> Floats:
    legal = np.repeat(alive, logp.shape[1]).reshape(logp.shape)
    for _, mask in masks:
        legal &= mask
    # A product is many times faster than np.where here. The bits of -inf, times 0 or 1, give 0.0 or -inf.
    bits = np.dtype(f"i{logp.itemsize}")
    barred = np.multiply(~legal, np.array(-np.inf, logp.dtype).view(bits), dtype=bits).view(logp.dtype)
    barred += logp
    return barred


def _last_straw(alive: Mask, masks: list[tuple[str, Mask]]) -> str:
    legal = alive[:, None]
    for name, mask in masks:
        legal = legal & mask
        if not legal.any():
            return name
    return "the model"


def _likeliest_removed(logp: Floats, cost: Floats, masks: list[tuple[str, Mask]]) -> list[Removal]:
    """The cheapest extensions that a mask removed, each with the first rule that did."""
    verdicts = np.stack([np.broadcast_to(mask, logp.shape) for _, mask in masks])  # [rules, B, V]
    total = np.where(verdicts.all(0), np.inf, cost[:, None] - logp)
    cheapest = np.argpartition(total.ravel(), min(_REMOVALS_SHOWN, total.size - 1))[:_REMOVALS_SHOWN]
    places = sorted(zip(*np.unravel_index(cheapest, total.shape), strict=True), key=lambda place: total[place])
    return [
        Removal(int(row), int(token), float(np.exp(logp[row, token])), masks[verdicts[:, row, token].argmin()][0])
        for row, token in places
        if np.isfinite(total[row, token])
    ]
