"""A trace as Rich tables. Every mark is also a plain character, so that none is lost without colour."""

from collections.abc import Callable, Iterator
from itertools import accumulate

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from poetgen.tools.records import Round, Row, Trace, TraceStep

GROUP_COLOURS = ("cyan", "magenta", "yellow", "blue", "red", "bright_cyan", "bright_magenta", "bright_yellow")
_CANDIDATES_SHOWN = 8
_GAP = 2

_COST: dict[str, Callable[[Row], str]] = {"cost": lambda row: f"{row.cost:.3f}"}
_KEY: dict[str, Callable[[Row], str]] = {
    "penalty": lambda row: f"{row.penalty:.2f}",
    "key": lambda row: f"{row.key:.3f}",
}
_COLUMNS: dict[str, dict[str, Callable[[Row], str]]] = {
    "diverse-beam": {**_COST, "rank": lambda row: str(row.rank), **_KEY},
    "group-beam": {**_COST, "group": lambda row: str(row.group), **_KEY},
    "stochastic-beam": {**_COST, "Gumbel key": _KEY["key"]},
    "auto": {**_COST, **_KEY},
}


def legend(trace: Trace) -> Text:
    if trace.rounds:
        return Text("^ marks what a round predicted; the digit is its confidence, in tenths.", "dim")
    drawn = "   > drawn" * trace.strategy.startswith("top")
    return Text(f"* the winner's path   x about to be pruned   new character apart{drawn}", "dim")


def _punctuated(trace: Trace, text: str) -> str:
    marks = dict(zip(accumulate(trace.lengths), trace.marks, strict=True))
    return "".join(character + marks.get(end, "") for end, character in enumerate(text, 1))


def _tail(text: str, room: int) -> str:
    """The end of a prefix, in `room` columns."""
    return text if 2 * len(text) <= room else ".." + text[len(text) - max(0, room // 2 - 1) :]


def _table(title: str | None, **headers: bool) -> Table:
    """Each header, and whether its column is of numbers."""
    table = Table(
        title=title, box=box.SIMPLE_HEAD, show_edge=False, padding=0, title_justify="left", title_style="bold"
    )
    for header, numeric in headers.items():
        table.add_column(header, justify="right" if numeric else "left", no_wrap=True)
    return table


def step_table(trace: Trace, step: TraceStep, width: int, show_removed: bool) -> Group:
    columns = _COLUMNS.get(trace.strategy, _COST)
    room = width - 10 - sum(max(len(header), 8) + 1 for header in columns)
    table = _table(f"step {step.step}", slot=True, prefix=False, **dict.fromkeys(columns, True))
    for slot, row in enumerate(step.rows):
        colour = GROUP_COLOURS[row.group % len(GROUP_COLOURS)] if trace.strategy == "group-beam" else ""
        prefix = Text(_tail(_punctuated(trace, row.text[:-1]), room) + " " * (step.step > 1))
        prefix.append(row.text[-1], "bold underline")
        style = f"{colour or 'green'} bold" if row.winner else f"{colour} dim" if row.pruned else colour
        mark = "*" if row.winner else "x" if row.pruned else " "
        table.add_row(f"{mark} {slot:2}", prefix, *(cell(row) for cell in columns.values()), style=style.strip())
    parts: list[RenderableType] = [table]
    parts += [_candidates(slot, row) for slot, row in enumerate(step.rows) if row.candidates]
    if show_removed and step.removed:
        removed = _table(None, removed=False, p=True, rule=False)
        for each in step.removed:
            text = Text(_tail(_punctuated(trace, each.prefix), 10) + " " * bool(each.prefix)).append(
                each.character, "red"
            )
            removed.add_row(text, f"{each.probability:.3f}", each.rule)
        parts += [Text(), removed]
    return Group(*parts)


def _candidates(slot: int, row: Row) -> Table:
    kept = row.candidates or []
    table = _table(None, **{f"slot {slot} kept {len(kept)}": False, "p": True})
    for rank, (character, probability) in enumerate(kept, 1):
        drawn = character == row.drawn
        if drawn or rank <= _CANDIDATES_SHOWN:
            table.add_row(
                f"{'>' if drawn else ' '} {rank:4} {character}", f"{probability:.3f}", style="bold green" * drawn
            )
    if rest := [p for character, p in kept[_CANDIDATES_SHOWN:] if character != row.drawn]:
        table.add_row(f"  {len(rest):4} more", f"{sum(rest):.3f}", style="dim")
    return table


def round_table(trace: Trace, draft: Round) -> Group:
    rows = [Text(f"round {draft.step}", "bold")]
    for start, length in zip(accumulate(trace.lengths, initial=0), trace.lengths, strict=False):
        text, under = Text(), ""
        for at in range(start, start + length):
            text.append(draft.text[at], "bold green" * (at in draft.predicted))
            under += f"{'^' if at in draft.predicted else ' '}{min(9, int(draft.confidence[at] * 10))}"
        rows += [text, Text(under, "dim")]
    return Group(*rows)


def panels(trace: Trace, width: int, show_removed: bool) -> list[Group]:
    return [step_table(trace, step, width, show_removed) for step in trace.steps] + [
        round_table(trace, draft) for draft in trace.rounds
    ]


def side_by_side(console: Console, items: list[Group]) -> Iterator[Table]:
    """As many to a band as the terminal holds."""
    bands: list[list[tuple[Group, int]]] = []
    for item in items:
        width = console.measure(item).maximum
        if not bands or sum(each + _GAP for _, each in bands[-1]) + width > console.width:
            bands.append([])
        bands[-1].append((item, width))
    for band in bands:
        grid = Table.grid()
        for number, (_, width) in enumerate(band, 1):
            grid.add_column(width=width + _GAP * (number < len(band)))
        grid.add_row(*(item for item, _ in band))
        yield grid
