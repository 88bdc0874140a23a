"""The one search loop: mask, let the strategy select, gather by parent, record the step, advance the model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from poetgen.constraints.base import Constraint
from poetgen.engines.interface import Floats, Ints, Mask
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.search.ends import has_ended, hold_ended, rows_that_end
from poetgen.search.reading import OpenDecoder, ReaderGroup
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
    groups = ReaderGroup.of(open_decoder, searches)
    steps = [[_root(search)] for search in searches]
    over: dict[int, Ending | DeadEnd] = {}
    parent, token = np.tile(np.arange(width), (len(searches), 1)), np.zeros((len(searches), width), np.int64)  # [P, B]

    for position in range(length):
        for group in groups if position else ():
            group.advance(position, parent, token)
        for p, search in enumerate(searches):
            if p in over:
                continue
            step = _step(search, steps[p][-1])
            if isinstance(step, DeadEnd):
                over[p] = Ending(steps[p][1:], cut_short=True) if any(each.ended for each in steps[p]) else step
                continue
            steps[p].append(step)
            parent[p], token[p] = step.choice.parent, step.choice.token
            if position + 1 == length:
                over[p] = Ending(steps[p][1:])
            elif search.end is not None and has_ended(search, steps[p][1:]):
                over[p] = Ending(steps[p][1:], cut_short=search.strategy.pools)
        if len(over) == len(searches):
            break
    return [over[p] for p in range(len(searches))]


def _root(search: Search) -> Step:
    slots = np.arange(search.width)
    cost = np.where(search.strategy.roots(search.width), 0.0, np.inf)
    return Step(np.zeros((search.width, 0), np.int64), cost, Choice(slots, slots, cost, np.zeros(search.width)), {})


def _step(search: Search, last: Step) -> Step | DeadEnd:
    logp, states, before = search.readers[0].logp, search.readers[0].states, last.choice
    legal, masks = _legal(search.constraints, last, logp.shape[1])
    if search.end is not None:
        logp = hold_ended(logp, legal, last, search.end)
    if not legal.any():
        return DeadEnd(last.tokens[before.alive], _last_straw(before.alive, masks))

    beam = Beam(last.tokens, last.cost, states, logp, before.key, before.penalty, before.details, last.terms)
    removed = _likeliest_removed(beam, legal, masks) if search.explain else []
    step, ended = _choose(search, beam, legal), None
    if not step.choice.alive.any():
        return DeadEnd(last.tokens[before.alive], search.strategy.name)
    if search.end is not None and search.strategy.pools and (ended := rows_that_end(step, search.end)):
        legal[:, search.end] = False  # their slots are filled again
        step = _choose(search, beam, legal)
    return replace(step, removed=removed, ended=ended)


def _choose(search: Search, beam: Beam, legal: Mask) -> Step:
    choice = search.strategy.select(_masked(beam.logp, legal), beam, search).padded(search.width)
    parent, token, chosen, out = choice.parent, choice.token, choice.alive, choice.pushed_out
    if not legal[parent, token][chosen].all():
        raise PoetgenError(
            _(
                "The strategy {strategy} chose a masked token. Give such a row the key inf.",
                strategy=search.strategy.name,
            )
        )
    choice.kept = choice.kept if search.explain else None  # [B, V] for every step is too much to hold unasked
    terms = {name: sums[parent] for name, sums in beam.terms.items()}
    terms |= {name: terms.get(name, 0) + added for name, added in choice.terms.items()}
    return Step(
        tokens=np.column_stack([beam.tokens[parent], token]),
        cost=np.where(chosen, beam.cost[parent] - beam.logp[parent, token], np.inf),
        choice=choice,
        terms=terms,
        states=beam.states[parent] if search.strategy.keeps_states else None,
        pushed_out_cost=beam.cost[out.parent] - beam.logp[out.parent, out.token] if out else None,
    )


def _legal(rules: Sequence[Constraint], last: Step, size: int) -> tuple[Mask, Masks]:
    legal, masks = np.repeat(last.choice.alive, size).reshape(-1, size), []
    for rule in rules:
        mask = rule.allowed_among(last.tokens, legal) if hasattr(rule, "allowed_among") else rule.allowed(last.tokens)
        if mask is not None:
            legal &= mask
            masks.append((rule, mask))
    return legal, masks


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
    return _("the model")


def _likeliest_removed(beam: Beam, legal: Mask, masks: Masks) -> list[Removal]:
    """The cheapest extensions that a mask removed, each with the first rule that did."""
    removals = []
    rows, tokens = lowest(np.where(legal, np.inf, beam.cost[:, None] - beam.logp), _REMOVALS_SHOWN)
    for row, token in zip(rows.tolist(), tokens.tolist(), strict=True):
        rule = next(rule for rule, mask in masks if not np.broadcast_to(mask, legal.shape)[row, token])
        needed = rule.needed(beam.tokens[row]) if hasattr(rule, "needed") else ""
        removals.append(Removal(row, token, float(np.exp(beam.logp[row, token])), _name(rule), needed))
    return removals
