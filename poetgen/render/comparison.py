"""A comparison as a table, JSON, CSV or a chart."""

import csv
import io
import re
from collections import defaultdict
from typing import Any

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from poetgen.language import _, translate
from poetgen.render.chart import Point, chart
from poetgen.tools.contenders import Outcome
from poetgen.tools.measures import Estimate

# name -> header, scale, decimals
MEASURES = {
    "cost": (_("cost\n/char"), 1, 2),
    "critic": (_("critic\n1-10"), 1, 1),
    "subject": (_("subj\n%"), 100, 0),
    "distinct_1": (_("dist-1\n%"), 100, 0),
    "distinct_2": (_("dist-2\n%"), 100, 0),
    "overlap": (_("overlap\n%"), 100, 0),
    "shared_prefix": (_("prefix\n%"), 100, 0),
    "copied": (_("copy\n%"), 100, 0),
    "regular": (_("regular\n%"), 100, 0),
    "seconds": (_("time\nms"), 1000, 0),
}


def comparison_table(outcomes: list[Outcome], width: int, show_all: bool = False) -> Group:
    measured = {name: each for name, each in MEASURES.items() if any(name in row.measures for row in outcomes)}
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    table.add_column(translate(_("strategy")), overflow="fold")
    for header, __, __ in measured.values():
        table.add_column(translate(header), justify="right", no_wrap=True)
    samples = Table.grid(padding=(0, 2))
    samples.add_column(overflow="fold")
    samples.add_column(overflow="fold")
    for outcome in outcomes:
        cells = [_cell(outcome.measures.get(name), name, wide=width >= 130) for name in measured]
        table.add_row(Text(translate(outcome.name)), *cells)
        poems = outcome.poems if show_all else [outcome.sample]
        samples.add_row(Text(translate(outcome.name)), Text("\n".join(one_row(poem) for poem in poems)))
        if show_all:
            samples.add_row()
    notes = [
        _("Means over the requests, with 95% intervals. Diversity is among one request's draws, repeats included.")
    ]
    if any(outcome.requests == 1 for outcome in outcomes):
        notes.append(_("A row with no interval comes from one search."))
    return Group(table, Text("\n".join(map(translate, notes)), "dim"), Text(), samples)


def one_row(text: str) -> str:
    """Verse has a mark before each break, and needs nothing in its place."""
    return re.sub(r"(?<=[，。、])\n", "", text).replace("\n", "↵")


def _cell(value: Estimate | None, name: str, wide: bool) -> Text:
    __, scale, decimals = MEASURES[name]
    if value is None:
        return Text("-")
    cell = Text(f"{value.mean * scale:.{decimals}f}")
    if value.low is not None and value.high is not None:
        cell.append(" " if wide else "\n")
        cell.append(f"±{(value.high - value.low) * scale / 2:.{decimals}f}", "dim")
    return cell


def outcome_json(outcome: Outcome) -> dict[str, Any]:
    record: dict[str, Any] = {
        "name": outcome.name,
        "strategy": outcome.strategy,
        "requests": outcome.requests,
    }
    for name in MEASURES:
        value = outcome.measures.get(name) or (None, None, None)
        record |= dict(zip((name, f"{name}_low", f"{name}_high"), value, strict=True))
    return record | {"sample": one_row(outcome.sample), "model": outcome.model}


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a cell that opens like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def comparison_csv(outcomes: list[Outcome]) -> str:
    records = [{name: _as_text(cell) for name, cell in outcome_json(outcome).items()} for outcome in outcomes]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]))
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def comparison_chart(outcomes: list[Outcome]) -> str:
    series, several = defaultdict(list), len({outcome.model for outcome in outcomes}) > 1
    for outcome in outcomes:
        cost, diversity = outcome.measures.get("cost"), outcome.measures.get("distinct_2")
        if cost and diversity:
            label = outcome.swept.partition("=")[2]
            interval = None if cost.low is None or cost.high is None else (cost.low, cost.high)
            name = f"{outcome.strategy} ({outcome.model})" if several else translate(outcome.strategy)
            series[name].append(Point(100 * diversity.mean, cost.mean, label, interval))
    return chart(
        series, translate(_("diversity: distinct bigrams (%)")), translate(_("cost per character (lower is likelier)"))
    )
