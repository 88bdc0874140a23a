"""Run searches to their end: in batches, and again past any dead end that the masks could not foresee."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from poetgen.constraints.base import DeadEnds
from poetgen.errors import ConflictError, PoetgenError
from poetgen.language import _
from poetgen.search.loop import DeadEnd, run
from poetgen.search.reading import OpenDecoder
from poetgen.search.steps import Ending
from poetgen.search.strategy import Search

BATCH_ROWS = 256  # hypotheses in one batch, each with its companions
_ATTEMPTS = 12


def solve(open_decoder: OpenDecoder, searches: Sequence[Search]) -> Iterator[tuple[Search, Ending | PoetgenError]]:
    """Each search's outcome, batch by batch. After a dead end it starts again, with the stranded prefixes masked."""
    first: dict[Search, DeadEnd] = {}
    learned: dict[Search, DeadEnds] = {}
    pending = list(searches)
    for attempts_left in reversed(range(_ATTEMPTS)):
        batches, pending = _batches(pending), []
        for batch in batches:
            begun = []
            for search in batch:
                try:
                    search.begin()
                    begun.append(search)
                except PoetgenError as error:
                    yield search, error
            for search, outcome in zip(begun, run(open_decoder, begun) if begun else [], strict=True):
                if isinstance(outcome, Ending):
                    yield search, outcome
                    continue
                first.setdefault(search, outcome)
                if not attempts_left or not outcome.prefixes.shape[1]:
                    yield search, _conflict(search, first[search])
                    continue
                if search not in learned:
                    learned[search] = DeadEnds(search.alphabet.size)
                    search.constraints = [*search.constraints, learned[search]]
                learned[search].add(outcome.prefixes)
                pending.append(search)


def _batches(searches: list[Search]) -> list[list[Search]]:
    """Searches of one width, whose glue keeps them in step."""
    alike: dict[tuple[int, ...], list[Search]] = defaultdict(list)
    for search in searches:
        alike[search.width, *map(len, search.glue[1:])].append(search)
    batches = []
    for group in alike.values():
        size = max(1, BATCH_ROWS // group[0].width)
        batches += [group[start : start + size] for start in range(0, len(group), size)]
    return batches


def _conflict(search: Search, stranded: DeadEnd) -> ConflictError:
    place = search.spec.form.describe(stranded.prefixes.shape[1])
    return ConflictError(
        _(
            "No character can stand at {place}: the rule “{rule}” removes the last. Ask for less.",
            place=place,
            rule=stranded.rule,
        )
    )
