"""The poetgen program: its commands, and how it ends."""

import codecs
import io
import os
import sys
from typing import Annotated

import typer

from poetgen import __version__
from poetgen.cli import check, compare, compose, data, forms, generate, learn_gamma, rhymes, score, styles, trace, train
from poetgen.errors import PoetgenError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    *(generate.generate, trace.trace, compose.compose, check.check, score.score, compare.compare),
    *(train.train, learn_gamma.learn_gamma, forms.forms, rhymes.rhymes, styles.styles),
):
    app.command()(command)
app.add_typer(data.app, name="data")

_UsageError = typer.BadParameter.__mro__[1]  # typer does not export it


@app.callback(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
def poetgen(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False
) -> None:
    """Write classical Chinese poems with a small language model, and watch the search."""
    if version or not context.invoked_subcommand:
        print(f"poetgen {__version__}" if version else context.get_help())
        raise typer.Exit


def _widen_output() -> None:
    """Whatever the locale, every character of a poem must get out."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            chinese = codecs.lookup(stream.encoding).name in ("gbk", "gb2312", "gb18030")
            stream.reconfigure(encoding="gb18030" if chinese else "utf-8", errors="replace")


def run(arguments: list[str] | None = None) -> int:
    """The exit status: 2 for a user's mistake."""
    try:
        status = app(arguments, prog_name="poetgen", standalone_mode=False)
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
    print(f"Error: {message}", file=sys.stderr)
    return 2


def main() -> None:
    _widen_output()
    sys.exit(run())
