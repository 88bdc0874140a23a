"""The poetgen program: its commands, and how it ends."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise
from typing import Annotated

import typer

from poetgen import __version__
from poetgen.cli import terminal
from poetgen.cli.options import EachOptionOnce, with_flags
from poetgen.cli.typer_text import Command, Group, usage_error
from poetgen.errors import PoetgenError, system_reason
from poetgen.language import _, language_of, set_language, system_language

# Each is a module of poetgen.cli, with a function of its name or else a typer `app` of subcommands.
COMMANDS = (
    "generate trace compose check similar score compare train learn-critic learn-gamma forms rhymes styles data".split()
)
_COMPARING = ("compare", "trace")

_UsageError = typer.BadParameter.__mro__[1]  # typer does not export it


def build_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """With only the command that the arguments name, so that none pays for another's imports."""
    app = typer.Typer(cls=Group, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})(poetgen)
    for name in [word for word in arguments[:1] if word in COMMANDS] or COMMANDS:
        module = import_module(f"poetgen.cli.{name.replace('-', '_')}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            kind = EachOptionOnce if name in _COMPARING else Command
            app.command(name, cls=kind)(with_flags(getattr(module, name.replace("-", "_"))))
    return app


def _choose_language(arguments: list[str]) -> list[str]:
    """Returns the other arguments. --lang may stand anywhere, and must be known before any help or usage error."""
    set_language(system_language())
    others: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--":
            return [*others, word, *words]
        if word.partition("=")[0] != "--lang":
            others.append(word)
        elif chosen := language_of(word.partition("=")[2] or next(words, "")):
            set_language(chosen)
        else:
            raise PoetgenError(_("--lang takes zh (中文) or en (English)."))
    return others


def _load_plugins(arguments: Sequence[str]) -> None:
    """Before the arguments are parsed, since a plugin's options are among them."""
    paths = [after for word, after in pairwise(arguments) if word == "--plugin"]
    paths += [word.removeprefix("--plugin=") for word in arguments if word.startswith("--plugin=")]
    for path in dict.fromkeys(paths):
        from poetgen.parts import load_plugin

        load_plugin(path)


def poetgen(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help=_("Print the version."))] = False,
    lang: Annotated[
        str | None, typer.Option(help=_("The language of messages: zh (中文) or en. Default: the system's."))
    ] = None,
) -> None:
    """Write classical Chinese poems with a small language model, and watch the search."""
    if version or not context.invoked_subcommand:
        print(f"poetgen {__version__}" if version else context.get_help())
        raise typer.Exit


def run(arguments: list[str] | None = None) -> int:
    """The exit status: 2 for a user's mistake."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        arguments = _choose_language(arguments)
        _load_plugins(arguments)
        status = build_app(arguments)(arguments, prog_name="poetgen", standalone_mode=False)
        sys.stdout.flush()
        return int(status or 0)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except _UsageError as error:  # type: ignore[misc]
        message = _("{mistake}. See `poetgen --help`.", mistake=usage_error(error.format_message().rstrip(".")))
    except PoetgenError as error:
        message = str(error)
    except OSError as error:
        reason = system_reason(error)
        message = (
            _("{reason}: {file}.", reason=reason, file=error.filename)
            if error.filename
            else _("{reason}.", reason=reason)
        )
    terminal.say_error(message)
    return 2


def main() -> None:
    gc.set_threshold(100_000, 50, 100)  # start-up makes many objects that never die, and collecting among them is slow
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads would spin against the engine's
    terminal.prepare_process()
    status = run()
    gc.freeze()
    sys.exit(status)
