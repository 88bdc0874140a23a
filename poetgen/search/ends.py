"""The end token, which only free text has. A beam treats it as transformers' beam search does."""

from dataclasses import replace

import numpy as np

from poetgen.engines.interface import Floats, Mask
from poetgen.search.steps import Step
from poetgen.search.strategy import Search


def hold_ended(logp: Floats, legal: Mask, last: Step, end: int) -> Floats:
    """A text that has ended and kept its slot repeats the end token, at no cost. `legal` is changed to allow that."""
    rows = last.choice.alive & (last.tokens[:, -1:] == end).any(1)
    if not rows.any():
        return logp
    held = logp.copy()
    held[rows], legal[rows] = -np.inf, False
    held[rows, end], legal[rows, end] = 0, True
    return held


def rows_that_end(step: Step, end: int) -> Step | None:
    """The step, with only those rows alive that wrote the end token."""
    ending = step.choice.alive & (step.choice.token == end)
    return (
        replace(step, choice=replace(step.choice, key=np.where(ending, step.choice.key, np.inf)))
        if ending.any()
        else None
    )


def has_ended(search: Search, steps: list[Step]) -> bool:
    """Every text has ended, or B have and the best one still running scores no better than they do."""
    last, power = steps[-1].choice, search.spec.length_penalty
    if (last.token[last.alive] == search.end).all():
        return True
    pool = sorted(
        key / length**power
        for length, step in enumerate(steps, 1)
        if step.ended
        for key in step.ended.choice.key[step.ended.choice.alive]
    )
    return len(pool) >= search.width and bool(last.key.min() / len(steps) ** power >= pool[search.width - 1])
