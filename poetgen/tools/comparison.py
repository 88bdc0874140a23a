"""Run strategies on the same requests and seeds, and measure them."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

from poetgen.corpus.cleaning import clean
from poetgen.corpus.readers import read_entries
from poetgen.paths import DATA
from poetgen.poet import Poet
from poetgen.requests.brief import resolve
from poetgen.requests.request import Request
from poetgen.tools import measures
from poetgen.tools.contenders import Contender, Outcome
from poetgen.verse.checker import check


def _set_measures(poems: Sequence[measures.Lines]) -> dict[str, float]:
    """Diversity among one request's poems, which needs two."""
    if len(poems) < 2:
        return {}
    return {
        **{f"distinct_{n}": measures.distinct(poems, n) for n in (1, 2)},
        "overlap": measures.overlap(poems),
        "shared_prefix": measures.shared_prefix(poems),
    }


def _outcome(contender: Contender, rows: list[dict[str, float]], sample: str) -> Outcome:
    values = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            values[name].append(value)
    return Outcome(contender, len(rows), {name: measures.estimate(each) for name, each in values.items()}, sample)


def run_contender(
    poet: Poet, contender: Contender, requests: Sequence[Request], advance: Callable[[], None]
) -> Outcome:
    """One request at a time, so that the time is one request's."""
    rows, sample = [], ""
    requests = [replace(request, strategy=contender.strategy, **contender.options) for request in requests]
    poet.write(replace(requests[0], n=1))  # the first use of a strategy builds tables
    for request in requests:
        began = time.perf_counter()
        result = poet.write(request)
        seconds = time.perf_counter() - began
        demands, index = result.task.brief.demands, poet.model.lines
        poems = [demands.form.split(text) for text in result.task.poems]
        row = {
            "cost": fmean(poem.cost for poem in result.poems) / demands.form.size,
            "copied": fmean(index is not None and line in index for lines in poems for line in lines),
            "regular": fmean(check(lines, "standard", demands.book, demands.form).regular for lines in poems),
            "seconds": seconds,
        }
        rows.append(row | _set_measures(poems))
        sample = sample or result.poems[0].text
        advance()
    return _outcome(contender, rows, sample)


def real_poems(poet: Poet, request: Request) -> Outcome | None:
    """Held-out poems of the same form, in sets of the same size. Their cost is given the form alone."""
    demands = resolve(request).demands
    sample = map(clean, read_entries(DATA / "held_out_sample.txt", encoding="utf-8"))
    poems = [poem for poem in sample if poem.kind == demands.form.name]
    if not poems or poet.model.vocabulary is None:
        return None
    scores, size = poet.score(poems), min(request.n, len(poems))
    rows = []
    for start in range(0, len(poems) - size + 1, size):
        chosen = [poem.lines for poem in poems[start : start + size]]
        cost = fmean(score.cost / max(1, score.chars) for score in scores[start : start + size])
        regular = fmean(check(lines, "standard", demands.book).regular for lines in chosen)
        rows.append({"cost": cost, "regular": regular} | _set_measures(chosen))
    return _outcome(Contender("real poems", {}), rows, poems[0].text)
