"""A comparison as a table, JSON, CSV or a chart."""

import csv
import io
from collections import defaultdict
from typing import Any

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

from poetgen.render.chart import Point, chart
from poetgen.tools.contenders import Outcome

# name -> header, scale, decimals
MEASURES = {
    "cost": ("cost /\nchar", 1, 2),
    "distinct_1": ("dist-1\n%", 100, 0),
    "distinct_2": ("dist-2\n%", 100, 0),
    "overlap": ("overlap\n%", 100, 0),
    "shared_prefix": ("prefix\n%", 100, 0),
    "copied": ("copied\n%", 100, 0),
    "regular": ("regular\n%", 100, 0),
    "seconds": ("time\nms", 1000, 0),
}


def comparison_table(outcomes: list[Outcome], width: int) -> Group:
    table = Table("strategy", box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    for header, _, _ in MEASURES.values():
        table.add_column(header, justify="right", no_wrap=True)
    samples = Table.grid(padding=(0, 2))
    for outcome in outcomes:
        cells = []
        for name, (_, scale, decimals) in MEASURES.items():
            cell = Text("-")
            if value := outcome.measures.get(name):
                cell = Text(f"{value.mean * scale:.{decimals}f}")
                cell.append(
                    f"{' ' if width >= 110 else chr(10)}±{(value.high - value.low) * scale / 2:.{decimals}f}", "dim"
                )
            cells.append(cell)
        table.add_row(Text(outcome.contender.name), *cells)
        samples.add_row(Text(outcome.contender.name), Text(outcome.sample.replace("\n", "")))
    note = Text("Means over the requests, with 95% intervals. Diversity is among one request's poems.", "dim")
    return Group(table, note, Text(), samples)


def outcome_json(outcome: Outcome) -> dict[str, Any]:
    record: dict[str, Any] = {
        "name": outcome.contender.name,
        "strategy": outcome.contender.strategy,
        "requests": outcome.requests,
    }
    for name in MEASURES:
        value = outcome.measures.get(name) or (None, None, None)
        record |= dict(zip((name, f"{name}_low", f"{name}_high"), value, strict=True))
    return record | {"sample": outcome.sample.replace("\n", "")}


def comparison_csv(outcomes: list[Outcome]) -> str:
    """No cell can open as a formula: the names are poetgen's own, and a sample begins with a Chinese character."""
    records = [outcome_json(outcome) for outcome in outcomes]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]))
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


def comparison_chart(outcomes: list[Outcome]) -> str:
    series = defaultdict(list)
    for outcome in outcomes:
        cost, diversity = outcome.measures.get("cost"), outcome.measures.get("distinct_2")
        if cost and diversity:
            label = outcome.contender.swept.partition("=")[2]
            series[outcome.contender.strategy].append(
                Point(100 * diversity.mean, cost.mean, label, (cost.low, cost.high))
            )
    return chart(series, "diversity: distinct bigrams (%)", "cost per character (lower is likelier)")
