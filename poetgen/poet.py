"""Request -> poems: the Python API."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from poetgen.constraints.alphabet import Alphabet
from poetgen.corpus.cleaning import clean
from poetgen.corpus.entries import Entry
from poetgen.corpus.records import CleanPoem
from poetgen.critic.critic import critic_of
from poetgen.engines.bidirectional import BidirectionalModel
from poetgen.engines.interface import PRECISIONS, Engine, Precision
from poetgen.engines.loading import load_bidirectional, load_engine
from poetgen.engines.scoring import Score, score_poems
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.options import choose
from poetgen.paths import MODELS
from poetgen.poem import Poem
from poetgen.request import Request
from poetgen.resolving.prompt import find_style
from poetgen.resolving.resolve import resolve
from poetgen.search.families import BeamStrategy
from poetgen.search.trace import Trace
from poetgen.spec import Spec
from poetgen.strategies.beam import Greedy
from poetgen.task import Task
from poetgen.text_task import TextTask
from poetgen.tracing import trace_task
from poetgen.verse.forms import named_form
from poetgen.writer import carry_out


@dataclass
class Result:
    poems: list[Poem]  # best first
    seed: int
    notes: list[str]  # for the user: how the request was understood, and why there are fewer poems than asked
    trace: Trace | None = None  # of the search that found the first poem, if it was asked for


class Poet:
    def __init__(self, model: Engine, parallel_model: str | Path | None = None, precision: str | None = None) -> None:
        self.model, self._parallel_model = model, parallel_model
        self.precision = cast(Precision, choose("precision", precision, PRECISIONS)) if precision else None
        self.alphabet = Alphabet(model.characters, model.unknown)

    @classmethod
    def load(
        cls,
        path: str | Path | None = None,
        device: str = "cpu",
        parallel_model: str | Path | None = None,
        precision: str | None = None,
    ) -> "Poet":
        """The shipped model, a folder from `poetgen train`, or a Hugging Face model by its folder or owner/name."""
        return cls(load_engine(path, device), parallel_model, precision)

    @property
    def styles(self) -> list[str]:
        return self.model.styles

    @property
    def has_parallel_model(self) -> bool:
        """The shipped bidirectional model belongs with the shipped model."""
        return bool(self._parallel_model) or self.model.folder == MODELS / "default"

    def generate(self, **options: Any) -> list[Poem]:
        """Poems, best first. The options are those of `poetgen generate`, with _ for -."""
        return self.write(Request(**options)).poems

    def trace(self, **options: Any) -> Trace:
        """The search that `generate` runs with the same options, step by step."""
        return cast(Trace, self.write(Request(**options), explain=True).trace)

    def write(self, request: Request | Spec, explain: bool = False) -> Result:
        (result,) = self.write_batch([request], explain)
        if isinstance(result, PoetgenError):
            raise result
        return result

    def write_batch(
        self, requests: Iterable[Request | Spec | PoetgenError], explain: bool = False
    ) -> list[Result | PoetgenError]:
        """Requests of one shape share their forward passes. One that fails gives its error, and the rest go on."""
        return [task if isinstance(task, PoetgenError) else self._result(task) for task in self.run(requests, explain)]

    def run(
        self, requests: Iterable[Request | Spec | PoetgenError], explain: bool = False
    ) -> list[Task | PoetgenError]:
        """The finished tasks, for tools that need more than the poems."""
        tasks = [self._task(request, explain) for request in requests]
        started = [task for task in tasks if isinstance(task, Task)]
        carry_out(started, self.model, lambda: self._bidirectional, self.precision)
        return tasks

    def score(
        self, poems: Poem | str | Iterable[Poem | CleanPoem | str], style: str = "", critic: bool = True
    ) -> list[Score]:
        """Each one's cost given the form alone, or the form and a style. The critic reads the title too."""
        given = [poems] if isinstance(poems, Poem | CleanPoem | str) else poems
        cleaned = list(map(_cleaned, given))
        scores = score_poems(self.model, cleaned, find_style(style, self.styles))
        if critic and (judge := critic_of(self.model)):
            return [
                replace(each, critic=rating)
                for each, rating in zip(scores, judge.rate(self.model, cleaned), strict=True)
            ]
        return scores

    def _task(self, request: Request | Spec | PoetgenError, explain: bool) -> Task | PoetgenError:
        if isinstance(request, PoetgenError):
            return request
        try:
            spec = request if isinstance(request, Spec) else resolve(request)
            return (TextTask if spec.free else Task)(spec, self.model, self.alphabet, explain)
        except PoetgenError as error:
            return error

    def _result(self, task: Task) -> Result | PoetgenError:
        try:
            poems = [task.poem(found.candidate) for found in task.ranked()]
        except PoetgenError as error:
            return error
        trace = trace_task(task, self._greedy(task)) if task.explain else None
        return Result(poems, task.spec.seed, task.notes(), trace)

    def _greedy(self, task: Task) -> Task | None:
        """What a beam's trace is compared with."""
        if not isinstance(task.strategy, BeamStrategy):
            return None
        (greedy,) = self.run([replace(task.spec, strategy=Greedy(), n=1)])
        return greedy if isinstance(greedy, Task) and greedy.found else None

    @cached_property
    def _bidirectional(self) -> BidirectionalModel:
        return load_bidirectional(self._parallel_model)


def _cleaned(poem: Poem | CleanPoem | str) -> CleanPoem:
    if isinstance(poem, CleanPoem):
        return poem
    if isinstance(poem, str):
        return clean(Entry(poem, _("the text")))
    if not isinstance(poem, Poem):
        raise PoetgenError(_("score takes poems and strings, not {poem!r}.", poem=poem))
    form = named_form(poem.form)
    return clean(Entry(poem.text, _("the poem"), poem.title, tune=form.tune if form else ""))
