"""A finished task -> its trace. The steps are the very ones that `generate` takes."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from poetgen.engines.interface import Floats
from poetgen.language import _
from poetgen.poem import display
from poetgen.search.drafting import Drafts
from poetgen.search.steps import Candidate, Choice, Columns, Ending, Step
from poetgen.search.trace import Removed, Round, Row, Trace, TraceColumn, TraceStep
from poetgen.task import Task


def trace_task(task: Task, greedy: Task | None = None) -> Trace:
    """Of the search that found the best poem."""
    spec, best = task.spec, task.ranked()[0]
    trace = Trace(
        strategy=task.strategy.name,
        explanation=task.strategy.explanation(),
        arguments=list(spec.arguments),
        title=spec.title,
        lengths=() if spec.free else spec.form.lengths,
        marks="" if spec.free else spec.form.marks,
        poem=task.poem(best.candidate).text,
        seed=spec.seed,
    )
    if isinstance(best.origin, Drafts):
        trace.rounds = _rounds(task, best.origin)
    elif isinstance(best.origin, Ending):
        steps = best.origin.steps
        trace.columns = [TraceColumn(*column) for column in task.strategy.columns]
        terms = [TraceColumn(name, _(name), 2, merit=True) for name in steps[-1].terms]
        trace.columns[1:1] = terms  # between the cost and the key
        names = [column.name for column in trace.columns]
        trace.steps = [_step(task, previous, step, names) for previous, step in pairwise([None, *steps]) if step]
        _mark(trace.steps, steps, best.candidate)
        trace.summary = _summary(trace.steps)
        if greedy:
            trace.summary.append(_greedy_fate(steps, greedy))
    return trace


def _rounds(task: Task, drafts: Drafts) -> list[Round]:
    rounds: list[Round] = []
    for number, each in enumerate(drafts.passes, 1):
        text, before = display(task.spec, each.text), rounds[-1].text if rounds else ""
        replaced = [at for at in each.predicted if before and before[at] != text[at]]
        rounds.append(Round(number, text, each.confidence, each.predicted, before, replaced, drafts.z))
    return rounds


def _step(task: Task, previous: Step | None, step: Step, names: list[str]) -> TraceStep:
    def prefix(parent: int) -> list[int]:
        return previous.tokens[parent].tolist() if previous else []

    def row(choice: Choice, cost: Floats, terms: Columns, slot: int) -> Row:
        parent, token = int(choice.parent[slot]), int(choice.token[slot])
        figures = {"cost": cost, "penalty": choice.penalty, "key": choice.key, **choice.details, **choice.working}
        values = {name: each[slot].item() for name, each in (figures | terms).items()}
        text, new = task.extension(prefix(parent), token)
        return Row(
            text=text,
            new=new,
            parent=int(previous.choice.alive[:parent].sum()) if previous else None,
            group=values.get("group", 0),
            cost=values["cost"],
            penalty=values["penalty"],
            key=values["key"],
            probability=float(np.exp((previous.cost[parent] if previous else 0.0) - cost[slot])),
            values={name: values.get(name, 0.0) for name in names},
            rank=values.get("rank"),
            gamma=values.get("gamma"),
        )

    choice, number = step.choice, step.tokens.shape[1]
    characters, fixed = task.pieces, task.fixed.get(number - 1)
    traced = TraceStep(number, [], [])
    for slot in np.flatnonzero(choice.alive).tolist():
        traced.rows.append(new := row(choice, step.cost, step.terms, slot))
        if choice.kept is not None:
            kept = choice.kept[slot]
            tokens = np.argsort(-kept, kind="stable")[: np.count_nonzero(kept)].tolist()
            new.candidates = [(fixed or characters[token], float(kept[token])) for token in tokens]
            new.drawn = fixed or characters[choice.token[slot]]
    if ended := step.ended:
        slots = np.flatnonzero(ended.choice.alive).tolist()
        traced.rows += [replace(row(ended.choice, ended.cost, ended.terms, slot), ended=True) for slot in slots]
    if choice.pushed_out and step.pushed_out_cost is not None:
        out = choice.pushed_out
        traced.pushed_out = [row(out, step.pushed_out_cost, {}, slot) for slot in range(len(out.token))]
    traced.removed = [
        Removed(task.show(prefix(each.parent)), characters[each.token], each.probability, each.rule, each.needed)
        for each in step.removed
        if characters[each.token]
    ]
    return traced


def _mark(traced: list[TraceStep], steps: list[Step], best: Candidate) -> None:
    last = steps[best.step]
    winner = int(last.choice.alive[: best.slot].sum())
    if best.pooled and last.ended:  # such rows follow the live ones
        winner = int(last.choice.alive.sum() + last.ended.choice.alive[: best.slot].sum())
    for step in traced[best.step :: -1]:
        step.rows[winner].winner = True
        winner = step.rows[winner].parent or 0
    for step, following in pairwise(traced):
        continued = {row.parent for row in following.rows}
        for number, row in enumerate(step.rows):
            row.pruned = number not in continued and not row.ended


def _summary(steps: list[TraceStep]) -> list[str]:
    if all(len(step.rows) == 1 for step in steps):
        return []
    counts, firsts_of_rows = [], [row.new for row in steps[0].rows]
    for step in steps:
        firsts_of_rows = [row.new if row.parent is None else firsts_of_rows[row.parent] for row in step.rows]
        counts.append(len(set(firsts_of_rows)))
    settled = max(counts.index(counts[-1]) + 1, 7)  # the count never rises
    firsts = " ".join(map(str, counts[:settled]))
    ranks = [
        (1 + sum(other.cost < row.cost for other in step.rows), -step.step, len(step.rows))
        for step in steps
        for row in step.rows
        if row.winner
    ]
    rank, step_number, size = max(ranks)
    return [
        _("Distinct first characters per step: {firsts}, and {last} to the end", firsts=firsts, last=counts[-1])
        if settled < len(counts)
        else _("Distinct first characters per step: {firsts}", firsts=firsts),
        _(
            "The winner's worst rank by cost: {rank} of {size}, at step {step_number}",
            rank=rank,
            size=size,
            step_number=-step_number,
        ),
    ]


def _greedy_fate(steps: list[Step], greedy: Task) -> str:
    path = greedy.ranked()[0].candidate
    first, *others = greedy.poem(path).lines
    opening = f"{first[:40]}.." if others or len(first) > 40 else first
    for number, step in enumerate(steps[: len(path.tokens)], 1):
        rows = [each.tokens[each.choice.alive] for each in (step, step.ended) if each]
        if not (np.vstack(rows) == path.tokens[:number]).all(1).any():
            return _(
                "Greedy's path ({opening}, cost {cost:.3f}) was lost at step {number}",
                opening=opening,
                cost=path.cost,
                number=number,
            )
    return _("Greedy's path ({opening}, cost {cost:.3f}) stayed in the beam", opening=opening, cost=path.cost)
