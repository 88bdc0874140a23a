"""Request -> poems: the Python API."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from poetgen.constraints.alphabet import Alphabet
from poetgen.corpus.records import CleanPoem
from poetgen.engines.interface import LanguageModel
from poetgen.engines.loading import load_bidirectional, load_engine
from poetgen.engines.prompt import interleave
from poetgen.engines.scoring import Score, score_poems
from poetgen.errors import PoetgenError
from poetgen.paths import MODELS, model_folder
from poetgen.requests.brief import resolve
from poetgen.requests.request import Request
from poetgen.requests.seeds import new_seed
from poetgen.requests.settings import PARALLEL
from poetgen.search.parallel import Draft, ParallelWriter
from poetgen.search.solve import solve
from poetgen.writing.poem import Poem
from poetgen.writing.strategies import StrategyMaker
from poetgen.writing.task import Task, find_style

_STREAM_BATCH = 64


@dataclass
class Result:
    poems: list[Poem]  # best first
    seed: int
    notes: list[str]  # for the user: the subject words used, and why there are fewer poems than asked
    task: Task
    drafts: list[Draft] = field(default_factory=list)  # the first poem's rounds, under a parallel strategy


class Poet:
    def __init__(
        self, model: LanguageModel, folder: Path = MODELS / "default", parallel: Path = MODELS / "parallel"
    ) -> None:
        self.model, self.folder, self._parallel_folder = model, folder, parallel
        self.maker = StrategyMaker(model, Alphabet(model.characters, model.unknown), folder)

    @classmethod
    def load(
        cls, path: str | Path | None = None, device: str = "cpu", parallel_model: str | Path | None = None
    ) -> "Poet":
        """The shipped model, a folder from `poetgen train`, or a Hugging Face model by its folder or owner/name."""
        model = load_engine(path, device)
        return cls(
            model,
            model.folder or Path(str(path)),
            model_folder(parallel_model) if parallel_model else MODELS / "parallel",
        )

    @property
    def styles(self) -> list[str]:
        return self.model.styles

    def generate(self, **options: Any) -> list[Poem]:
        """Poems, best first. The options are those of `poetgen generate`, with _ for -."""
        return self.write(Request.of(**options)).poems

    def write(self, request: Request, explain: bool = False) -> Result:
        (result,) = self.write_batch([request], explain)
        if isinstance(result, PoetgenError):
            raise result
        return result

    def write_batch(self, requests: Sequence[Request], explain: bool = False) -> list[Result | PoetgenError]:
        """Requests of one shape share their forward passes. One that fails gives its error, and the rest go on."""
        outcomes = [self._start(request) for request in requests]
        results = [outcome for outcome in outcomes if isinstance(outcome, Result)]
        while waiting := [result for result in results if result.task.missing]:
            searching = [result.task for result in waiting if result.task.settings.strategy not in PARALLEL]
            work = [(task, problem) for task in searching for problem in task.problems()]
            for (task, _), steps in zip(work, solve(self.model.decoder, [p for _, p in work], explain), strict=True):
                if isinstance(steps, PoetgenError):
                    task.error = steps
                else:
                    task.absorb(steps)
            for result in waiting:
                if result.task.settings.strategy in PARALLEL:
                    self._write_parallel(result)
                result.task.round += 1
        return [_finish(outcome) if isinstance(outcome, Result) else outcome for outcome in outcomes]

    def write_stream(
        self, rows: Iterable[tuple[int, Request | PoetgenError]]
    ) -> Iterator[tuple[int, Result | PoetgenError]]:
        """Any number of numbered requests, in order, a batch at a time. An error passes through."""
        rows = iter(rows)
        while batch := list(islice(rows, _STREAM_BATCH)):
            results = iter(self.write_batch([request for _, request in batch if isinstance(request, Request)]))
            yield from ((number, next(results) if isinstance(row, Request) else row) for number, row in batch)

    def score(self, poems: Iterable[CleanPoem], style: str = "") -> list[Score]:
        """Given the form alone, or the form and a style."""
        return score_poems(self.model, poems, find_style(style, self.styles))

    def _start(self, request: Request) -> Result | PoetgenError:
        try:
            brief = resolve(request)
            if self.model.vocabulary is not None and request.prompt:
                raise PoetgenError(
                    "--prompt is for a Hugging Face model. With this one, use --title, --about or --keyword."
                )
            if self.model.vocabulary is None and (
                brief.settings.strategy in PARALLEL or isinstance(request.gamma, str)
            ):
                raise PoetgenError("The parallel strategies and a learned γ need a model that poetgen trained.")
            seed = new_seed() if request.seed is None else request.seed
            return Result([], seed, list(brief.notes), Task(brief, seed, self.maker))
        except PoetgenError as error:
            return error

    @cached_property
    def _parallel(self) -> ParallelWriter:
        return ParallelWriter(load_bidirectional(self._parallel_folder), self.model.lines)

    def _write_parallel(self, result: Result) -> None:
        """A draft's confidence is not a likelihood, so the autoregressive model gives its cost."""
        task, writer, model = result.task, self._parallel, self.model
        assert model.vocabulary is not None
        try:
            for index in range(1 if task.settings.strategy == "parallel" else task.missing):
                z = None if task.settings.strategy == "parallel" else writer.model.draw_latent(task.rng(index))
                if z in task.latents:  # the same z gives the same poem
                    continue
                task.latents.add(z)
                drafts = writer.drafts(task.brief.demands, task.prompt, z, task.settings.rounds)
                result.drafts = result.drafts or drafts
                tokens = model.vocabulary.encode(drafts[-1].text)
                cost = float(model.score([interleave(task.glue, tokens)])[0].costs.sum())
                task.add(tokens, cost, {"key": cost, "penalty": 0.0, "z": z}, drafts[-1].text)
        except PoetgenError as error:
            task.error = error


def _finish(result: Result) -> Result | PoetgenError:
    task = result.task
    if task.error and not task.poems:
        return task.error
    result.poems = task.ranked()
    result.notes += filter(None, [task.shortfall()])
    return result
