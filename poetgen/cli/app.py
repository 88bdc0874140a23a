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
from poetgen.errors import PoetgenError

# Each is a module of poetgen.cli, with a function of its name or else a typer `app` of subcommands.
COMMANDS = (
    "generate trace compose check similar score compare train learn-critic learn-gamma forms rhymes styles data".split()
)
_COMPARING = ("compare", "trace")

_UsageError = typer.BadParameter.__mro__[1]  # typer does not export it


def build_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """With only the command that the arguments name, so that none pays for another's imports."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})(poetgen)
    for name in [word for word in arguments[:1] if word in COMMANDS] or COMMANDS:
        module = import_module(f"poetgen.cli.{name.replace('-', '_')}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            kind = EachOptionOnce if name in _COMPARING else None
            app.command(name, cls=kind)(with_flags(getattr(module, name.replace("-", "_"))))
    return app


def _load_plugins(arguments: Sequence[str]) -> None:
    """Before the arguments are parsed, since a plugin's options are among them."""
    paths = [after for word, after in pairwise(arguments) if word == "--plugin"]
    paths += [word.removeprefix("--plugin=") for word in arguments if word.startswith("--plugin=")]
    for path in dict.fromkeys(paths):
        from poetgen.parts import load_plugin

        load_plugin(path)


def poetgen(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Write classical Chinese poems with a small language model, and watch the search."""
    if version or not context.invoked_subcommand:
        print(f"poetgen {__version__}" if version else context.get_help())
        raise typer.Exit


def run(arguments: list[str] | None = None) -> int:
    """The exit status: 2 for a user's mistake."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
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
        message = f"{error.format_message().rstrip('.')}. See `poetgen --help`."
    except PoetgenError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}."
    terminal.say_error(message)
    return 2


def main() -> None:
    gc.set_threshold(100_000, 50, 100)  # start-up makes many objects that never die, and collecting among them is slow
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads would spin against the engine's
    terminal.prepare_process()
    status = run()
    gc.freeze()
    sys.exit(status)
