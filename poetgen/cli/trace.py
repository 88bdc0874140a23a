"""poetgen trace"""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from poetgen.cli import terminal
from poetgen.cli.options import Force, Json, load_poet, takes
from poetgen.cli.requests import EVERYTHING, check_parallel_model, of_request, request_options
from poetgen.errors import PoetgenError
from poetgen.request import Request
from poetgen.resolving.resolve import resolve
from poetgen.search.trace import Trace

_MOST_ROWS = 200


@takes(*EVERYTHING)
def trace(
    removed: Annotated[
        bool, typer.Option("--removed", help="Show the likeliest characters that a rule removed.")
    ] = False,
    step: Annotated[bool, typer.Option("--step", help="Wait for a key between tables; q ends.")] = False,
    html: Annotated[Path | None, typer.Option(help="Write the search as an interactive page.")] = None,
    force: Force = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Show the search, one table per step. With no options: one five-character line at beam 20, with no rules."""
    given = {"strategy": "beam", **request_options(options)}
    if not given.keys() & of_request("shape", "content").keys() - {"rules", "style", "prompt"}:
        given = {"form": "line5", **({} if removed else {"rules": "none"}), **given}
    request = Request(**given)
    spec = resolve(request)
    check_parallel_model(options, [spec.strategy])
    if request.n > _MOST_ROWS:
        raise PoetgenError(f"A trace takes -n up to {_MOST_ROWS}.")
    if step and (as_json or html):
        raise PoetgenError("--step has no effect with --json or --html. Remove one.")
    terminal.check_writable(html, (".html", ".htm"), force)
    result = load_poet(options).write(spec, explain=True)
    traced = result.trace
    assert traced
    traced.title = request.title or ""
    if html:
        from poetgen.render.page import trace_page

        terminal.write_file(html, trace_page(traced))
        terminal.say(f"Wrote {html}")
    if as_json:
        for record in traced.steps or traced.rounds:
            terminal.emit_json(asdict(record) | {"seed": result.seed})
    else:
        _show(traced, removed, step, tables=not html)
    for note in (*result.notes, *result.poems[0].notes):
        terminal.say(note)
    if as_json and request.seed is None:
        terminal.say(f"--seed {result.seed}")


def _show(traced: Trace, removed: bool, stepping: bool, tables: bool) -> None:
    from poetgen.render.trace import legend, panels, side_by_side

    console = terminal.results()
    console.print(traced.options)
    if tables:
        console.print(legend(traced), end="\n\n")
        items = panels(traced, console.width, removed)
        for number, item in enumerate(items if stepping else side_by_side(console, items)):
            if stepping and number and _next_key().lower() == "q":
                return
            console.print(item)
            console.print()
    console.print(traced.poem, style="bold")
    for line in traced.summary:
        console.print(line)


def _next_key() -> str:
    return typer.getchar() if sys.stdin.isatty() else sys.stdin.readline().strip()
