"""poetgen compare"""

from pathlib import Path
from typing import Annotated, Any

import typer

from poetgen.cli import terminal
from poetgen.cli.options import Flags, Force, Json, flag_type, load_poet, takes
from poetgen.cli.requests import MACHINERY, check_parallel_model, of_request, part_flags, request_options
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.seeds import new_seed
from poetgen.tools.contenders import plan, sweeps

_MODELS = {"model": flag_type(list[str] | None, _("A model, as for `generate`. Repeat it to compare several."))}


def _sweep_flag() -> Flags:
    names = ", ".join(name.replace("_", "-") for name in sweeps())
    return {
        "sweep": flag_type(
            str | None, _("An option to vary: {names}; or with its values, as gamma=0,1,2.", names=names)
        )
    }


@takes(of_request("shape", "content", "seed", "text"), part_flags, _sweep_flag, MACHINERY | _MODELS)
def compare(
    strategies: Annotated[
        list[str] | None, typer.Option("--strategy", help=_("Repeat it, or use commas. Default: all."))
    ] = None,
    requests: Annotated[int, typer.Option(min=1, max=1000, help=_("How many; each has its own title and seed."))] = 8,
    n: Annotated[int, typer.Option("-n", min=1, max=100, help=_("Poems for each request."))] = 5,
    show: Annotated[
        bool, typer.Option("--show", help=_("Print each strategy's whole set for the first request."))
    ] = False,
    plot: Annotated[Path | None, typer.Option(help=_("Draw cost against diversity, as SVG."))] = None,
    csv: Annotated[Path | None, typer.Option(help=_("Write the table as CSV."))] = None,
    force: Force = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Run the strategies on the same requests and seeds, and measure them."""
    from poetgen.render.comparison import comparison_chart, comparison_csv, comparison_table, outcome_json
    from poetgen.tools.comparison import compare_all

    terminal.check_writable(plot, (".svg",), force)
    terminal.check_writable(csv, (".csv",), force)
    if plot and n < 2:
        raise PoetgenError(_("--plot shows diversity, which needs -n 2 or more."))
    sweep, models = options.pop("sweep"), options["model"] or [None]
    if len(set(models)) < len(models):
        raise PoetgenError(_("--model names one model twice. Give each once."))
    given = {"seed": new_seed(), **request_options(options), "n": n}
    # The shipped bidirectional model belongs with the shipped model.
    contenders = plan(strategies or [], given, requests, sweep, bool(options["parallel_model"] or not options["model"]))
    check_parallel_model(options, [contender.specs[0].strategy for contender in contenders])
    if options["seed"] is None:
        terminal.say(f"--seed {given['seed']}")

    poets = {model or "default": load_poet(options | {"model": model}) for model in models}
    with terminal.progress() as report:
        outcomes = compare_all(poets, contenders, report)

    if as_json:
        for outcome in outcomes:
            terminal.emit_json(outcome_json(outcome) | ({"poems": outcome.poems} if show else {}))
    else:
        console = terminal.results()
        console.print(comparison_table(outcomes, console.width, show))
    if csv:
        terminal.write_file(csv, comparison_csv(outcomes), "utf-8-sig")  # spreadsheets need the mark to see UTF-8
    if plot:
        terminal.write_file(plot, comparison_chart(outcomes))
