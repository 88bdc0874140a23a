"""The options that several commands share."""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from poetgen.cli import terminal
from poetgen.errors import PoetgenError

if TYPE_CHECKING:
    from poetgen.poet import Poet

Command = Callable[..., None]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
Encoding = Annotated[str | None, typer.Option(help="The files' encoding. Default: detected.")]
Label = Annotated[str | None, typer.Option(help="A column whose values become styles.")]
RhymeBook = Annotated[
    str | None, typer.Option(help="平水韵 (default for 诗), 词林正韵 (for 词), 中华新韵 or 中华通韵.")
]
PoemSource = Annotated[
    str | None, typer.Argument(metavar="POEM|FILE|-", help="A poem, a file, or - for standard input.")
]


def _option(kind: Any, help: str, *names: str) -> Any:
    return Annotated[kind, typer.Option(*names, help=help, show_default=False)]


SHAPE = {
    "form": _option(
        str | None, "五绝, 七绝 (default), 五律, 七律, line5, line7, couplet5, couplet7, a tune, or a YAML file."
    ),
    "rules": _option(str | None, "strict (default), standard, or none: the shape alone."),
    "rhyme": _option(str | None, "A rhyme class, or any character in it."),
    "rhyme_book": RhymeBook,
    "pattern": _option(str | None, "aBbA, ABbA, bAaB or BAaB, or a name such as 平起入韵."),
    "allow_repeats": _option(bool, "Let a character come twice.", "--allow-repeats"),
}
CONTENT = {
    "keyword": _option(list[str] | None, "A word that must appear; up to four.", "--keyword", "-k"),
    "title": _option(str | None, "What the poem is about."),
    "about": _option(str | None, "The subject, as a sentence in modern Chinese."),
    "acrostic": _option(str | None, "One character for each line (藏头)."),
    "acrostic_at": _option(str | None, "head (default), end or diagonal."),
    "template": _option(str | None, "Fixed characters, with _ ? or □ for a blank. A short one is a beginning."),
    "style": _option(str | None, "唐, 宋 or a poet; `poetgen styles` lists them."),
    "prompt": _option(str | None, "The text before the poem, for a Hugging Face model."),
}
STRATEGY = {
    "strategy": _option(
        str | None,
        "greedy, top-k, top-p, beam, diverse-beam, group-beam, stochastic-beam, parallel, parallel-latent, "
        "mask-predict, or auto: sampling with a reranker.",
    ),
}
SEARCH = {
    "beam_size": _option(int | None, "Hypotheses kept. Default: 20; at most 2,000."),
    "groups": _option(int | None, "group-beam: M, the number of groups. Default: 5."),
    "diversity": _option(float | None, "group-beam: λ, the penalty for likeness. Default: 2."),
    "diversity_function": _option(str | None, "group-beam: hamming (default), cumulative, ngram or embedding."),
    "ngram": _option(int | None, "group-beam: n of the ngram function. Default: 2."),
    "gamma": _option(str | None, "diverse-beam: γ (default 1), or learned: auto, position or prefix."),
    "carry_penalty": _option(bool, "Keep each step's penalty in the key.", "--carry-penalty"),
    "top_k": _option(int | None, "top-k: characters kept. Default: 20."),
    "top_p": _option(float | None, "top-p: probability kept. Default: 0.8."),
    "min_p": _option(float | None, "top-k, top-p: also drop what is below this share of the likeliest."),
    "temperature": _option(float | None, "For the strategies that draw. Default: 1; for auto, 0.85."),
    "rounds": _option(int | None, "mask-predict: rounds. Default: 10."),
}
COUNT = {"n": _option(int | None, "How many distinct poems; at most 1,000.", "-n")}
SEED = {"seed": _option(int | None, "Reproduces a run. Default: a new one, which is reported.")}
SCRIPT = {"script": _option(str | None, "simplified (default) or traditional.")}
MODEL = {
    "model": _option(str | None, "A folder from `poetgen train`, or a Hugging Face model. Default: the shipped one."),
    "device": _option(str | None, "cpu (default), cuda, mps, or auto."),
}
PARALLEL_MODEL = {"parallel_model": _option(str | None, "A bidirectional model, for the parallel strategies.")}
EVERYTHING = (SHAPE, CONTENT, STRATEGY, SEARCH, COUNT, SEED, SCRIPT, MODEL, PARALLEL_MODEL)


def takes(*groups: dict[str, Any]) -> Callable[[Command], Command]:
    """Give a command these options, which it receives in its **options."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        shared = {name: kind for group in groups for name, kind in group.items()}
        added = [
            inspect.Parameter(
                name,
                inspect.Parameter.POSITIONAL_OR_KEYWORD,
                default=False if kind.__origin__ is bool else None,
                annotation=kind,
            )
            for name, kind in shared.items()
        ]
        command.__signature__ = signature.replace(parameters=[*added, *own])  # type: ignore[attr-defined]
        command.__annotations__.update(shared)
        return command

    return decorate


def request_options(options: dict[str, Any]) -> dict[str, Any]:
    """Those that were given, and that belong to a request."""
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    return {name: value for name, value in given.items() if name not in {*MODEL, *PARALLEL_MODEL}}


def load_poet(options: dict[str, Any]) -> "Poet":
    strategy = options.get("strategy", "parallel") or ""
    if options.get("parallel_model") and not strategy.lower().startswith(("parallel", "mask")):
        raise PoetgenError(
            "--parallel-model has no effect without --strategy parallel, parallel-latent or mask-predict."
        )
    with terminal.without_collection():
        from poetgen.poet import Poet

        poet = Poet.load(options["model"], options["device"] or "cpu", options.get("parallel_model"))
    if coverage := getattr(poet.model, "coverage", None):
        terminal.say(f"This model's single tokens cover {coverage:.1%} of classical verse.")
    return poet
