"""Run searches to their end: in batches, and again past any dead end that the masks could not foresee."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from poetgen.constraints.base import Constraint, DeadEnds
from poetgen.engines.interface import Decoder
from poetgen.errors import ConflictError
from poetgen.search.loop import DeadEnd, Job, Step, search
from poetgen.strategies.base import Strategy
from poetgen.verse.forms import Form

OpenDecoder = Callable[[Sequence[Sequence[int]], int, int], Decoder]

BATCH_ROWS = 256  # hypotheses in one forward pass
_ATTEMPTS = 12


@dataclass(frozen=True)
class Problem:
    form: Form
    glue: list[list[int]]
    constraints: Sequence[Constraint]
    new_strategy: Callable[[], Strategy]  # every call gives the same one afresh, its random numbers included


def solve(
    open_decoder: OpenDecoder, problems: Sequence[Problem], explain: bool = False
) -> list[list[Step] | ConflictError]:
    """Each problem's steps. After a dead end the search starts again with the stranded prefixes masked."""
    results: dict[int, list[Step] | ConflictError] = {}
    learned: dict[int, DeadEnds] = {}
    pending = list(range(len(problems)))
    for _ in range(_ATTEMPTS):
        batches: dict[tuple[int, ...], list[tuple[int, Job]]] = defaultdict(list)
        for index in pending:
            problem = problems[index]
            rules = [*problem.constraints, *([learned[index]] if index in learned else [])]
            job = Job(problem.glue, rules, problem.new_strategy())
            batches[job.strategy.width, *map(len, job.glue[1:])].append((index, job))
        pending = []
        for (width, *gaps), alike in batches.items():
            size = max(1, BATCH_ROWS // width)
            for start in range(0, len(alike), size):
                indices, jobs = zip(*alike[start : start + size], strict=True)
                decoder = open_decoder([job.glue[0] for job in jobs], width, len(gaps) + sum(gaps))
                for index, records in zip(indices, zip(*search(decoder, jobs, explain), strict=True), strict=True):
                    stranded = next((record for record in records if isinstance(record, DeadEnd)), None)
                    if stranded is None:
                        results[index] = [record for record in records if isinstance(record, Step)]
                        continue
                    results.setdefault(index, _conflict(problems[index].form, stranded))
                    if stranded.prefixes.shape[1]:
                        learned.setdefault(index, DeadEnds(decoder.logp.shape[-1])).add(stranded.prefixes)
                        pending.append(index)
    return [results[index] for index in range(len(problems))]


def _conflict(form: Form, stranded: DeadEnd) -> ConflictError:
    place = form.describe(stranded.prefixes.shape[1])
    return ConflictError(
        f"No character can stand at {place}: the rule “{stranded.rule}” removes the last. Ask for less."
    )
