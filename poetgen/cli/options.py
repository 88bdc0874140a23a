"""The options that several commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from poetgen.cli import terminal, typer_text
from poetgen.errors import PoetgenError
from poetgen.language import _

if TYPE_CHECKING:
    from poetgen.poet import Poet

Command = Callable[..., None]
Json = Annotated[bool, typer.Option("--json", help=_("Print JSON Lines."))]
Encoding = Annotated[str | None, typer.Option(help=_("The files' encoding. Default: detected."))]
Label = Annotated[str | None, typer.Option(help=_("A column whose values become styles."))]
RhymeBook = Annotated[
    str | None, typer.Option(help=_("平水韵 (default for 诗), 词林正韵 (for 词), 中华新韵 or 中华通韵."))
]
PoemSource = Annotated[
    str | None, typer.Argument(metavar="POEM|FILE|-", help=_("A poem, a file, or - for standard input."))
]


def flag_type(kind: Any, help: str, *names: str) -> Any:
    return Annotated[kind, typer.Option(*names, help=help, show_default=False)]


Force = Annotated[bool, typer.Option("--force", help=_("Replace a file that poetgen did not write."))]
DEVICE = {"device": flag_type(str | None, _("cpu (default), cuda, mps, or auto."))}
MODEL = {
    "model": flag_type(
        str | None, _("A folder from `poetgen train`, or a Hugging Face model. Default: the shipped one.")
    ),
    **DEVICE,
}
PRECISION = {
    "precision": flag_type(str | None, _("exact, or int8: faster on a CPU, with costs that are slightly off."))
}
PARALLEL_MODEL = {"parallel_model": flag_type(str | None, _("A bidirectional model, for the parallel strategies."))}
PLUGIN = {"plugin": flag_type(list[str] | None, _("A Python file that adds strategies, constraints or scorers."))}

Flags = dict[str, Any]  # name -> its annotation


def takes(*groups: Flags | Callable[[], Flags]) -> Callable[[Command], Command]:
    """Give a command these options, which it receives in its **options. A function is called once plugins are in."""

    def decorate(command: Command) -> Command:
        vars(command)["groups"] = groups
        return command

    return decorate


def with_flags(command: Command) -> Command:
    """The command, with a signature from which typer can read all its options."""
    if "groups" not in vars(command):
        return command
    own = [each for each in inspect.signature(command).parameters.values() if each.kind is not each.VAR_KEYWORD]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.POSITIONAL_OR_KEYWORD,
            default=False if kind.__origin__ is bool else None,
            annotation=kind,
        )
        for group in vars(command)["groups"]
        for name, kind in (group() if callable(group) else group).items()
    ]
    names = [each.name for each in (*added, *own)] + ["json", "input", "help"]
    if clash := next((each.name for each in added if names.count(each.name) > 1), None):
        raise PoetgenError(_("A plugin's option is called {clash}, which is taken. Give it another name.", clash=clash))

    @wraps(command)
    def flagged(**options: Any) -> None:
        command(**options)

    vars(flagged)["__signature__"] = inspect.Signature([*added, *own])
    flagged.__annotations__ = {each.name: each.annotation for each in (*added, *own)}
    return flagged


class EachOptionOnce(typer_text.Command):
    """Where options can be compared, one given twice must not quietly lose its first value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(list(args))[2]
        for each in given:
            if given.count(each) > 1 and not each.multiple:
                raise PoetgenError(
                    _("{option} is given twice. To compare its values, use `compare --sweep`.", option=each.opts[0])
                )
        return super().parse_args(ctx, args)


def load_poet(options: dict[str, Any]) -> "Poet":
    from poetgen.cli.similar import prepare_library
    from poetgen.poet import Poet
    from poetgen.verse.forms import named_form

    if (form := named_form(options.get("form") or "七绝")) and form.real_lines:
        prepare_library()
    poet = Poet.load(
        options["model"], options["device"] or "cpu", options.get("parallel_model"), options.get("precision")
    )
    verse = (options.get("form") or "").strip().lower() != "free"
    if verse and (coverage := getattr(poet.model, "coverage", None)):
        terminal.say(_("This model's single tokens cover {coverage:.1%} of classical verse.", coverage=coverage))
    return poet
