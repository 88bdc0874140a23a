"""A search's steps -> a trace. They are the very steps that `generate` takes."""

from dataclasses import replace

import numpy as np

from poetgen.poet import Poet, Result
from poetgen.requests.request import Request
from poetgen.requests.settings import OPTIONS
from poetgen.search.loop import Step
from poetgen.tools.records import Removed, Round, Row, Trace, TraceStep
from poetgen.writing.poem import display
from poetgen.writing.task import Task


def trace_request(poet: Poet, request: Request) -> tuple[Trace, Result]:
    result = poet.write(request, explain=True)
    task, form = result.task, result.task.form
    options = f"--form {form.name} --rules {task.brief.demands.level} {task.settings.describe()} --seed {result.seed}"
    trace = Trace(task.settings.strategy, options, request.title or "", form.lengths, form.marks, result.poems[0].text)
    trace.rounds = [
        Round(number, display(task.brief, draft.text), draft.confidence, draft.predicted)
        for number, draft in enumerate(result.drafts, 1)
    ]
    if task.steps:
        trace.steps = _steps(task)
        _mark(trace.steps, task.settings.strategy == "stochastic-beam")
        trace.summary = _summary(trace.steps)
        if trace.strategy.endswith("beam"):
            unset = {name: getattr(Request, name) for name in OPTIONS}
            (greedy,) = poet.write_batch([replace(request, strategy="greedy", n=1, **unset)])
            if isinstance(greedy, Result):
                trace.summary.append(_greedy_fate(task, greedy))
    return trace, result


def _steps(task: Task) -> list[TraceStep]:
    def shown(tokens: list[int]) -> str:
        return display(task.brief, task.spell(tokens))

    steps = []
    previous: Step | None = None
    for number, step in enumerate(task.steps, 1):
        choice = step.choice
        earlier = np.cumsum(previous.choice.alive) - 1 if previous else None  # slot -> index among the live rows
        rows = []
        for slot in np.flatnonzero(choice.alive):
            parent, cost = int(choice.parent[slot]), float(step.cost[slot])
            details = {name: values[slot].item() for name, values in choice.details.items()}
            row = Row(
                shown(step.tokens[slot].tolist()),
                None if earlier is None else int(earlier[parent]),
                details.get("group", 0),
                cost,
                float(choice.penalty[slot]),
                float(choice.key[slot]),
                float(np.exp((previous.cost[parent] if previous else 0.0) - cost)),
                details.get("rank"),
                details.get("gamma"),
            )
            if choice.kept is not None:
                kept = choice.kept[slot]
                tokens = np.argsort(-kept, kind="stable")[: np.count_nonzero(kept)].tolist()
                fixed = task.rules.fixed.get(number - 1)
                row.candidates = [
                    (fixed or task.maker.alphabet.characters[token], float(kept[token])) for token in tokens
                ]
                row.drawn = task.spell(step.tokens[slot].tolist())[-1]
            rows.append(row)
        removed = [
            Removed(shown(previous.tokens[parent].tolist()) if previous else "", character, probability, rule)
            for parent, token, probability, rule in step.removed
            if (character := task.maker.alphabet.characters[token])
        ]
        steps.append(TraceStep(number, rows, removed))
        previous = step
    return steps


def _mark(steps: list[TraceStep], highest_wins: bool) -> None:
    keys = [-row.key if highest_wins else row.key for row in steps[-1].rows]
    index: int | None = keys.index(min(keys))
    for step in reversed(steps):
        assert index is not None
        step.rows[index].winner = True
        index = step.rows[index].parent
    for step, following in zip(steps, steps[1:], strict=False):
        continued = {row.parent for row in following.rows}
        for number, row in enumerate(step.rows):
            row.pruned = number not in continued


def _summary(steps: list[TraceStep]) -> list[str]:
    if all(len(step.rows) == 1 for step in steps):
        return []
    counts = [len({row.text[0] for row in step.rows}) for step in steps]
    settled = max(counts.index(counts[-1]) + 1, 7)  # the count never rises
    firsts = " ".join(map(str, counts[:settled])) + f", and {counts[-1]} to the end" * (settled < len(counts))
    ranks = []
    for step in steps:
        cost = next(row.cost for row in step.rows if row.winner)
        ranks.append((1 + sum(row.cost < cost for row in step.rows), -step.step, len(step.rows)))
    rank, step_number, size = max(ranks)
    return [
        f"Distinct first characters per step: {firsts}",
        f"The winner's worst rank by cost: {rank} of {size}, at step {-step_number}",
    ]


def _greedy_fate(task: Task, greedy: Result) -> str:
    path, poem = greedy.task.steps[-1].tokens[0], greedy.poems[0]
    name = f"Greedy's path ({poem.lines[0]}{'..' * (len(poem.lines) > 1)}, cost {poem.cost:.3f})"
    for number, step in enumerate(task.steps, 1):
        if not (step.tokens[step.choice.alive] == path[:number]).all(1).any():
            return f"{name} was lost at step {number}"
    return f"{name} stayed in the beam"
