"""Run strategies on the same requests and seeds, and measure them."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from poetgen.corpus.cleaning import clean
from poetgen.corpus.readers import read_entries
from poetgen.corpus.records import CleanPoem
from poetgen.critic.critic import critic_of
from poetgen.engines.interface import Engine
from poetgen.engines.prompt import interleave
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.paths import DATA
from poetgen.poet import Poet
from poetgen.spec import Spec
from poetgen.task import Task
from poetgen.text.verse import Verse
from poetgen.tools import measures
from poetgen.tools.contenders import Contender, Outcome
from poetgen.verse.checker import check

Report = Callable[[str, float, float | None], None]
Figures = dict[str, float]


def compare_all(
    poets: Mapping[str, Poet], contenders: Sequence[Contender], report: Report | None = None
) -> list[Outcome]:
    """Every contender on every model, one request at a time, so that the time is one request's."""
    outcomes, done = [], 0
    total = len(poets) * sum(len(contender.specs) for contender in contenders)
    for model, poet in poets.items():
        suffix = f" ({model})" if len(poets) > 1 else ""
        for contender in contenders:
            poet.run([replace(contender.specs[0], n=1)])  # the first use of a strategy builds tables
            rows: list[Figures] = []
            shown: list[str] = []
            for spec in contender.specs:
                began = time.perf_counter()
                task = _run(poet, spec)
                rows.append({"seconds": time.perf_counter() - began} | _measure(task))
                shown = shown or [task.poem(draw).text for draw in task.draws]
                done += 1
                if report:
                    report(contender.name + suffix, done, total)
            name = contender.name + suffix
            outcomes.append(Outcome(name, contender.strategy, len(rows), _means(rows), shown, contender.swept, model))
        if real := _real_poems(poet, contenders[0].specs[0]):
            name = _("real poems ({model})", model=model) if suffix else real.name
            outcomes.append(replace(real, name=name, model=model))
    return outcomes


def _run(poet: Poet, spec: Spec) -> Task:
    (task,) = poet.run([spec])
    if isinstance(task, PoetgenError):
        raise task
    task.draws = task.draws or [found.candidate for found in task.ranked()]
    return task


def _measure(task: Task) -> Figures:
    """Of the raw draws: dropping the repeats first would hide what a strategy lacks in diversity."""
    spec, model, index = task.spec, task.model, task.model.lines
    if spec.free:  # a token counts as a character
        spelled = [["".join(map(chr, draw.tokens))] for draw in task.draws]
        return {"cost": fmean(draw.cost / len(draw.tokens) for draw in task.draws)} | _diversity(spelled)
    poems = [spec.form.split(task.spell(draw.tokens)) for draw in task.draws]
    cost = sum(draw.cost for draw in task.draws)
    figures = {
        "cost": cost / len(poems) / spec.form.size,
        "copied": fmean(index is not None and line in index for lines in poems for line in lines),
        "regular": fmean(check(lines, "standard", spec.book, spec.form).regular for lines in poems),
    }
    untold = model.glue(replace(task.prompt, title="", occasion="", mood=""))
    if untold != task.glue:
        readings = model.score([interleave(untold, draw.tokens) for draw in task.draws])
        figures["subject"] = 1 - cost / sum(float(reading.costs.sum()) for reading in readings)
    told = CleanPoem("", spec.form.kind, title=task.prompt.title, tune=spec.form.tune, occasion=task.prompt.occasion)
    texts = [Verse(tuple(lines), spec.form.marks).text for lines in poems]
    rated = _rating(model, [told._replace(text=text) for text in texts])
    return figures | rated | _diversity(poems)


def _rating(model: Engine, poems: list[CleanPoem], real: bool = False) -> Figures:
    critic = critic_of(model)
    critic = critic.for_generated() if critic and not real else critic
    return {"critic": fmean(critic.rate(model, poems))} if critic else {}


def _diversity(poems: Sequence[measures.Lines]) -> Figures:
    """Among one request's poems, which needs two."""
    if len(poems) < 2:
        return {}
    return {
        **{f"distinct_{n}": measures.distinct(poems, n) for n in (1, 2)},
        "overlap": measures.overlap(poems),
        "shared_prefix": measures.shared_prefix(poems),
    }


def _means(rows: list[Figures]) -> dict[str, measures.Estimate | None]:
    values = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            values[name].append(value)
    return {name: measures.estimate(each) for name, each in values.items()}


def _real_poems(poet: Poet, spec: Spec) -> Outcome | None:
    """Held-out poems of the same form, in sets of the same size. Their cost is given the form alone."""
    sample = map(clean, read_entries(DATA / "held_out_sample.txt", encoding="utf-8"))
    poems = [poem for poem in sample if poem.kind == spec.form.name]
    if not poems or poet.model.vocabulary is None:
        return None
    scores, size = poet.score(poems, critic=False), min(spec.n, len(poems))
    rows = []
    for start in range(0, len(poems) - size + 1, size):
        chosen = [poem.lines for poem in poems[start : start + size]]
        cost = fmean(score.cost / max(1, score.chars) for score in scores[start : start + size])
        regular = fmean(check(lines, "standard", spec.book).regular for lines in chosen)
        rows.append(
            {"cost": cost, "regular": regular}
            | _rating(poet.model, poems[start : start + size], real=True)
            | _diversity(chosen)
        )
    return Outcome(_("real poems"), _("real poems"), len(rows), _means(rows), [poem.text for poem in poems[:size]])
