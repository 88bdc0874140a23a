"""poetgen compare"""

from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer

from poetgen.cli import terminal
from poetgen.cli.options import (
    CONTENT,
    MODEL,
    PARALLEL_MODEL,
    SEARCH,
    SEED,
    SHAPE,
    Json,
    load_poet,
    request_options,
    takes,
)
from poetgen.errors import PoetgenError


@takes(SHAPE, CONTENT, SEARCH, SEED, MODEL, PARALLEL_MODEL)
def compare(
    strategies: Annotated[
        list[str] | None, typer.Option("--strategy", help="Repeat it, or use commas. Default: all.")
    ] = None,
    requests: Annotated[int, typer.Option(min=1, max=1000, help="How many; each has its own title and seed.")] = 8,
    n: Annotated[int, typer.Option("-n", min=1, max=100, help="Poems for each request.")] = 5,
    sweep: Annotated[
        str | None,
        typer.Option(help="An option to vary: gamma, diversity, groups, top-p, top-k, temperature; or gamma=0,1,2."),
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw cost against diversity, as SVG.")] = None,
    csv: Annotated[Path | None, typer.Option(help="Write the table as CSV.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Run the strategies on the same requests and seeds, and measure them."""
    from poetgen.render.comparison import comparison_chart, comparison_csv, comparison_table, outcome_json
    from poetgen.requests.brief import resolve
    from poetgen.requests.seeds import new_seed
    from poetgen.requests.settings import PARALLEL, STRATEGIES
    from poetgen.tools.contenders import plan_contenders, plan_requests

    terminal.check_writable(plot, (".svg",))
    terminal.check_writable(csv, (".csv",))
    if plot and n < 2:
        raise PoetgenError("--plot shows diversity, which needs -n 2 or more.")
    given = request_options(options)
    search = {name: given.pop(name) for name in SEARCH if name in given}
    # The shipped bidirectional model belongs with the shipped model.
    paired = options["parallel_model"] or not options["model"]
    contenders = plan_contenders(
        strategies or [], search, sweep, tuple(s for s in STRATEGIES if paired or s not in PARALLEL)
    )
    if "seed" not in given:
        terminal.say(f"--seed {given.setdefault('seed', new_seed())}")
    planned = plan_requests({**given, "n": n}, requests, given["seed"])
    resolve(planned[0])

    poet = load_poet(options)
    from poetgen.tools.comparison import real_poems, run_contender

    outcomes, done = [], count(1)
    with terminal.progress() as report:
        for contender in contenders:

            def advance(name: str = contender.name) -> None:
                report(name, next(done), len(contenders) * requests)

            outcomes.append(run_contender(poet, contender, planned, advance))
    outcomes += filter(None, [real_poems(poet, planned[0])])

    if as_json:
        for outcome in outcomes:
            terminal.emit_json(outcome_json(outcome))
    else:
        console = terminal.results()
        console.print(comparison_table(outcomes, console.width))
    if csv:
        terminal.write_file(csv, comparison_csv(outcomes), "utf-8-sig")  # spreadsheets need the mark to see UTF-8
    if plot:
        terminal.write_file(plot, comparison_chart(outcomes))
