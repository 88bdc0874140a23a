"""Carry out tasks together, so that they share their forward passes."""

from collections.abc import Callable, Sequence
from functools import partial

from poetgen.engines.bidirectional import BidirectionalModel
from poetgen.engines.interface import PRECISIONS, Engine, Precision
from poetgen.engines.prompt import interleave
from poetgen.errors import PoetgenError
from poetgen.search.drafting import Drafting, Drafts, write_drafts
from poetgen.search.solve import solve
from poetgen.search.steps import Candidate
from poetgen.task import Task


def carry_out(
    tasks: Sequence[Task], model: Engine, bidirectional: Callable[[], BidirectionalModel], precision: Precision | None
) -> None:
    """With no precision given, each strategy has its own."""
    while waiting := [task for task in tasks if task.unfinished]:
        _draft(waiting, model, bidirectional)
        searching = [task for task in waiting if not isinstance(task.strategy, Drafting)]
        for each in PRECISIONS:
            _search([task for task in searching if (precision or task.strategy.precision) == each], model, each)
    inexact = [task for task in tasks if task.strategy.precision != "exact" and precision != "exact"]
    _cost_exactly([(task, found.candidate) for task in inexact for found in task.found.values()], model)


def _search(tasks: list[Task], model: Engine, precision: Precision) -> None:
    owners = {search: task for task in tasks for search in task.next_searches()}
    endings = {}
    for search, ending in solve(partial(model.decoder, precision=precision), list(owners)):
        if isinstance(ending, PoetgenError):
            owners[search].fail(ending)
        else:
            endings[search] = search.strategy.finish(ending, search), ending if search.explain else None
        search.release()
    for search, task in owners.items():  # in the order of asking, whatever the batches were
        if search in endings:
            task.take(*endings[search])


def _draft(tasks: list[Task], model: Engine, bidirectional: Callable[[], BidirectionalModel]) -> None:
    wanted: list[tuple[Task, Drafts]] = []
    for task in tasks:
        if isinstance(task.strategy, Drafting):
            try:
                wanted += [(task, drafts) for drafts in task.next_drafts(task.strategy, bidirectional())]
            except PoetgenError as error:
                task.fail(error)
    if new := list(dict.fromkeys(drafts for _, drafts in wanted if not drafts.passes and not drafts.error)):
        write_drafts(bidirectional(), new)
    written = []
    for task, drafts in wanted:
        if drafts.error:
            task.fail(drafts.error)
        else:
            written.append((task, Candidate(drafts.passes[-1].tokens, 0.0, 0.0, details={"z": drafts.z}), drafts))
    # A draft's confidence is not a likelihood, so the autoregressive model gives its cost.
    _cost_exactly([(task, candidate) for task, candidate, _ in written], model)
    for task, candidate, drafts in written:
        candidate.key = candidate.cost
        task.take([candidate], drafts)


def _cost_exactly(poems: list[tuple[Task, Candidate]], model: Engine) -> None:
    rows = [interleave(task.glue, candidate.tokens) for task, candidate in poems]
    for (_, candidate), reading in zip(poems, model.score(rows) if rows else [], strict=True):
        candidate.cost = float(reading.costs.sum())
