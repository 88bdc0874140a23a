"""The one search loop: mask, let the strategy select, gather by parent, record the step, advance the model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from poetgen.constraints.base import Constraint
from poetgen.engines.interface import Floats, Ints, Mask
from poetgen.errors import PoetgenError
from poetgen.search.reading import OpenDecoder, Reading
from poetgen.search.selection import lowest
from poetgen.search.steps import Beam, Choice, Ending, Removal, Step
from poetgen.search.strategy import Search

_REMOVALS_SHOWN = 5

Masks = list[tuple[Constraint, Mask]]


@dataclass(frozen=True)
class DeadEnd:
    """No hypothesis had a legal extension."""

    prefixes: Ints  # [n, t]
    rule: str


def run(open_decoder: OpenDecoder, searches: Sequence[Search]) -> list[Ending | DeadEnd]:
    """Searches that have begun, of one width and one length, in step."""
    width, length = searches[0].width, len(searches[0].glue)
    readings = Reading.of(open_decoder, searches)
    steps = [[_root(search)] for search in searches]
    stranded: dict[int, DeadEnd] = {}
    parent, token = np.tile(np.arange(width), (len(searches), 1)), np.zeros((len(searches), width), np.int64)  # [P, B]

    for position in range(length):
        for reading in readings if position else ():
            reading.advance(position, parent, token)
        for p, search in enumerate(searches):
            if p in stranded:
                continue
            step = _step(search, steps[p][-1])
            if isinstance(step, DeadEnd):
                stranded[p] = step
            else:
                steps[p].append(step)
                parent[p], token[p] = step.choice.parent, step.choice.token
        if len(stranded) == len(searches):
            break
    return [stranded.get(p) or Ending(steps[p][1:]) for p in range(len(searches))]


def _root(search: Search) -> Step:
    slots = np.arange(search.width)
    cost = np.where(search.strategy.roots(search.width), 0.0, np.inf)
    return Step(np.zeros((search.width, 0), np.int64), cost, Choice(slots, slots, cost, np.zeros(search.width)), {})


def _step(search: Search, last: Step) -> Step | DeadEnd:
    logp, states, alive = search.readers[0].logp, search.readers[0].states, last.choice.alive
    beam = Beam(
        last.tokens, last.cost, states, logp, last.choice.key, last.choice.penalty, last.choice.details, last.terms
    )
    masks = [(rule, mask) for rule in search.constraints if (mask := rule.allowed(last.tokens)) is not None]
    legal = _legal(alive, masks, logp.shape[1])
    if not legal.any():
        return DeadEnd(last.tokens[alive], _last_straw(alive, masks))

    choice = search.strategy.select(_masked(logp, legal), beam, search).padded(search.width)
    parent, token, chosen = choice.parent, choice.token, choice.alive
    if not chosen.any():
        return DeadEnd(last.tokens[alive], search.strategy.name)
    if not legal[parent, token][chosen].all():
        raise PoetgenError(f"The strategy {search.strategy.name} chose a masked token. Give such a row the key inf.")
    choice.kept = choice.kept if search.explain else None  # [B, V] for every step is too much to hold unasked
    out = choice.pushed_out
    return Step(
        tokens=np.column_stack([last.tokens[parent], token]),
        cost=np.where(chosen, last.cost[parent] - logp[parent, token], np.inf),
        choice=choice,
        terms={
            name: (last.terms[name][parent] if name in last.terms else 0) + choice.terms.get(name, 0)
            for name in last.terms | choice.terms
        },
        states=states[parent] if search.strategy.keeps_states else None,
        removed=_likeliest_removed(beam, legal, masks) if search.explain else [],
        pushed_out_cost=last.cost[out.parent] - logp[out.parent, out.token] if out else None,
    )


def _legal(alive: Mask, masks: Masks, size: int) -> Mask:
    legal = np.repeat(alive, size).reshape(-1, size)
    for _, mask in masks:
        legal &= mask
    return legal


def _masked(logp: Floats, legal: Mask) -> Floats:
    # A product is many times faster than np.where here. The bits of -inf, times 0 or 1, give 0.0 or -inf.
    bits = np.dtype(f"i{logp.itemsize}")
    barred = np.multiply(~legal, np.array(-np.inf, logp.dtype).view(bits), dtype=bits).view(logp.dtype)
    barred += logp
    return barred


def _name(rule: Constraint) -> str:
    return getattr(rule, "name", type(rule).__name__)


def _last_straw(alive: Mask, masks: Masks) -> str:
    legal = alive[:, None]
    for rule, mask in masks:
        legal = legal & mask
        if not legal.any():
            return _name(rule)
    return "the model"


def _likeliest_removed(beam: Beam, legal: Mask, masks: Masks) -> list[Removal]:
    """The cheapest extensions that a mask removed, each with the first rule that did."""
    removals = []
    rows, tokens = lowest(np.where(legal, np.inf, beam.cost[:, None] - beam.logp), _REMOVALS_SHOWN)
    for row, token in zip(rows.tolist(), tokens.tolist(), strict=True):
        rule = next(rule for rule, mask in masks if not np.broadcast_to(mask, legal.shape)[row, token])
        needed = rule.needed(beam.tokens[row]) if hasattr(rule, "needed") else ""
        removals.append(Removal(row, token, float(np.exp(beam.logp[row, token])), _name(rule), needed))
    return removals
