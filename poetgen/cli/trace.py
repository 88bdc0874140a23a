"""poetgen trace"""

import re
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from poetgen.cli import terminal
from poetgen.cli.options import Flags, Force, Json, flag_type, load_poet, takes
from poetgen.cli.requests import MACHINERY, check_parallel_model, of_request, part_flags, request_options
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.options import as_arguments
from poetgen.request import Request
from poetgen.resolving.resolve import resolve
from poetgen.search.trace import Trace
from poetgen.seeds import new_seed
from poetgen.strategies import strategies
from poetgen.tools.contenders import share_options
from poetgen.tools.lesson import find_lesson

_MOST_POEMS = 200


def _strategy_flag() -> Flags:
    text = _("{names}. Several, with commas, run side by side. Default: beam.", names=", ".join(strategies()))
    return {"strategy": flag_type(list[str] | None, text)}


@takes(of_request(), _strategy_flag, part_flags, MACHINERY)
def trace(
    removed: Annotated[
        bool, typer.Option("--removed", help=_("Show the likeliest characters that a rule removed."))
    ] = False,
    step: Annotated[bool, typer.Option("--step", help=_("Wait for a key between tables; q ends."))] = False,
    html: Annotated[Path | None, typer.Option(help=_("Write the search as an interactive page."))] = None,
    force: Force = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Show the search, one table per step. With no options: a line at beam 20 whose winner starts low."""
    given = request_options(options)
    lesson_wanted = not given.keys() - {"seed"} and not removed
    chosen = given.pop("strategy", ["beam"])
    if not given.keys() & of_request("shape", "content").keys() - {"rules", "style", "prompt"}:
        given = {"form": "line5", **({} if removed else {"rules": "none"}), **given}
    given.setdefault("seed", new_seed())
    requests = [Request(**each) for each in share_options(chosen, given)]
    specs = [resolve(request) for request in requests]
    check_parallel_model(options, [spec.strategy for spec in specs])
    if specs[0].n > _MOST_POEMS:
        raise PoetgenError(_("A trace takes -n up to {limit}.", limit=_MOST_POEMS))
    if step and (as_json or html):
        raise PoetgenError(_("--step has no effect with --json or --html. Remove one."))
    terminal.check_writable(html, (".html", ".htm"), force)

    poet = load_poet(options)
    if lesson_wanted:
        lesson = find_lesson(poet, requests[0])
        given["title"], specs = lesson.title, [resolve(replace(requests[0], title=lesson.title))]
        terminal.say(
            _(
                "A search over titles chose {title}, where the winner starts at rank {first_rank}.",
                title=lesson.title,
                first_rank=lesson.first_rank,
            )
        )
    results = [poet.write(spec, explain=True) for spec in specs]
    traces = [replace(each.trace, title=given.get("title") or each.trace.title) for each in results if each.trace]
    command = _command(traces, given, options)

    if html:
        from poetgen.render.page import trace_page

        terminal.write_file(html, trace_page(traces, command))
        terminal.say(_("Wrote {html}", html=html))
    if as_json:
        _emit(traces, command)
    else:
        _show(traces, command, removed, step, tables=not html)
    for note in dict.fromkeys(note for each in results for note in (*each.notes, *each.poems[0].notes)):
        terminal.say(note)
    if as_json and options["seed"] is None:
        terminal.say(f"--seed {given['seed']}")


def _command(traces: list[Trace], given: dict[str, Any], options: dict[str, Any]) -> str:
    """That gives the same traces."""
    words = traces[0].arguments
    if len(traces) > 1:
        shared = {"strategy": ",".join(each.strategy for each in traces), **given}
        words = [word for name, value in shared.items() for word in as_arguments(name, value)]
    words = words + [word for name in MACHINERY for word in as_arguments(name, options[name])]
    return " ".join(["poetgen trace", *map(terminal.quoted, words)])


def _emit(traces: list[Trace], command: str) -> None:
    """A trace's first object also introduces it, and its last sums it up."""
    for each in traces:
        records = [asdict(step) | {"strategy": each.strategy, "seed": each.seed} for step in each.steps or each.rounds]
        records[0] |= {"command": command, "explanation": each.explanation, "columns": list(map(asdict, each.columns))}
        records[-1] |= {"poem": each.poem, "summary": each.summary}
        for record in records:
            terminal.emit_json(record)


def _show(traces: list[Trace], command: str, removed: bool, stepping: bool, tables: bool) -> None:
    from poetgen.render.trace import conclusion, introduction, screens

    console = terminal.results()
    console.print(_wrapped(command, console.width), soft_wrap=True)
    if tables:
        console.print(introduction(traces, console.width))
        for number, screen in enumerate(screens(console, traces, removed, step_by_step=stepping)):
            if stepping and number and _next_key().lower() == "q":
                return
            console.print(screen)
    console.print(conclusion(traces))


def _wrapped(command: str, width: int) -> str:
    """In rows that a shell joins again. Windows' two shells have no such mark in common."""
    from rich.cells import cell_len

    first, *options = re.split(r" (?=--[a-z])", command)
    if sys.platform == "win32" or any(each.count("'") % 2 for each in options):  # the split fell inside quotes
        return command
    rows = [first]
    for each in options:
        if cell_len(f"{rows[-1]} {each} \\") <= width:
            rows[-1] += f" {each}"
        else:
            rows.append(f"  {each}")
    return " \\\n".join(rows)


def _next_key() -> str:
    return typer.getchar() if sys.stdin.isatty() else sys.stdin.readline().strip()
