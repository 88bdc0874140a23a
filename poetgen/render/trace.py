"""A trace as Rich tables. Every mark is also a plain character, so that none is lost without colour."""

from collections.abc import Iterator
from itertools import accumulate, zip_longest

from rich import box
from rich.cells import cell_len
from rich.columns import Columns
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from poetgen.language import _, language, translate
from poetgen.render.wrapping import wrapped
from poetgen.search.trace import Removed, Round, Row, Trace, TraceColumn, TraceStep

GROUP_COLOURS = ("cyan", "magenta", "yellow", "blue", "red", "bright_cyan", "bright_magenta", "bright_yellow")
_CANDIDATES_SHOWN = 8
_PUSHED_OUT_SHOWN = 6
_LEAST_ROOM = 6
_GAP = 2


def introduction(traces: list[Trace], width: int) -> Group:
    """What each strategy does, and what the marks mean."""
    steps = [step for trace in traces for step in trace.steps]
    marks = [_("* the winner's path"), _("x about to be pruned"), _("new character apart")] if steps else []
    if any(row.candidates for step in steps for row in step.rows):
        marks.append(_("> drawn"))
    if any(step.pushed_out for step in steps):
        marks.append(_("- pushed out by its penalty"))
    if any(row.ended for step in steps for row in step.rows):
        marks.append(_("$ ended"))
    if any(trace.rounds for trace in traces):
        marks += [_("^ hidden in this round"), _("above: what it replaced"), _("below: its confidence, in %")]
    explanations = [Text(f"{_paragraph(trace.explanation, width)}\n") for trace in traces if trace.explanation]
    return Group(
        Text(), *explanations, Columns([Text(translate(mark), "dim") for mark in marks], padding=(0, 3)), Text()
    )


def _paragraph(message: str, width: int) -> str:
    return message if language() == "en" else "\n".join(wrapped(translate(message), width))


def conclusion(traces: list[Trace]) -> Text:
    parts = []
    for trace in traces:
        heading = [Text(f"{trace.strategy}:")] if len(traces) > 1 else []
        poem = Text(trace.poem if trace.lengths else visible(trace.poem), "bold")
        parts.append(Text("\n").join([*heading, poem, *(Text(visible(translate(line))) for line in trace.summary)]))
    return Text("\n\n").join(parts)


def visible(text: str) -> str:
    """A token can hold a line break, or a code that would act on the terminal."""
    return "".join("↵" if each == "\n" else each if each.isprintable() else "�" for each in text)


def _token(text: str) -> str:
    return visible(text).replace(" ", "·")


def _punctuated(trace: Trace, text: str) -> str:
    marks = dict(zip(accumulate(trace.lengths), trace.marks, strict=True))
    return "".join(character + marks.get(end, "") for end, character in enumerate(text, 1))


def _tail(text: str, room: int) -> str:
    """The end of a prefix, in `room` columns."""
    if cell_len(text) <= room:
        return text
    kept = sum(width <= room - 2 for width in accumulate(map(cell_len, reversed(text))))
    return ".." + text[len(text) - kept :]


def _table(title: str | None, headers: list[str], text_columns: tuple[int, ...]) -> Table:
    table = Table(
        title=title, box=box.SIMPLE_HEAD, show_edge=False, padding=0, title_justify="left", title_style="bold"
    )
    for number, header in enumerate(headers):
        table.add_column(Text(translate(header)), justify="left" if number in text_columns else "right", no_wrap=True)
    return table


def _figure(row: Row, column: TraceColumn) -> str:
    return f"{row.values[column.name]:.{column.decimals}f}"


def _shown(step: TraceStep) -> list[Row]:
    return step.rows + step.pushed_out[:_PUSHED_OUT_SHOWN]


def _room(step: TraceStep, columns: list[TraceColumn], width: int) -> int:
    """What is left for the prefix beside these columns."""
    rows = _shown(step)
    cells = [[translate(column.header), *(_figure(row, column) for row in rows)] for column in columns]
    figures = sum(max(map(cell_len, column)) + 1 for column in cells)
    return width - 8 - figures - max((cell_len(_token(row.new)) for row in rows), default=0)


def _panels(trace: Trace, step: TraceStep, width: int) -> list[list[TraceColumn]]:
    """The step's columns, in as many tables as it takes to cut none. Terms of merit that are all zero are left out."""
    columns = [each for each in trace.columns if not each.merit or any(row.values[each.name] for row in step.rows)]
    if _room(step, columns, width) >= _LEAST_ROOM:
        return [columns]
    panels: list[list[TraceColumn]] = []
    for merit in (False, True):
        for number, column in enumerate(each for each in columns if each.merit == merit):
            if number == 0 or _room(step, [*panels[-1], column], width) < _LEAST_ROOM:
                panels.append([])
            panels[-1].append(column)
    return panels or [[]]


def _panel(trace: Trace, step: TraceStep, columns: list[TraceColumn], title: str | None, width: int) -> Table:
    def cells(row: Row) -> list[str]:
        return [_figure(row, column) for column in columns]

    room = max(_LEAST_ROOM, _room(step, columns, width))
    grouped = any(column.name == "group" for column in trace.columns)
    table = _table(title, [_("slot"), _("prefix"), *(column.header for column in columns)], text_columns=(1,))
    for slot, row in enumerate(step.rows):
        colour = GROUP_COLOURS[row.group % len(GROUP_COLOURS)] if grouped else ""
        style = f"{colour or 'green'} bold" if row.winner else f"{colour} dim" if row.pruned else colour
        mark = "*" if row.winner else "$" if row.ended else "x" if row.pruned else " "
        prefix = _prefix(trace, row.text.removesuffix(row.new), room).append(_token(row.new), "bold underline")
        table.add_row(f"{mark} {slot:2}", prefix, *cells(row), style=style.strip())
    for row in step.pushed_out[:_PUSHED_OUT_SHOWN]:
        prefix = _prefix(trace, row.text.removesuffix(row.new), room).append(_token(row.new), "strike")
        table.add_row("-   ", prefix, *cells(row), style="red")
    if more := step.pushed_out[_PUSHED_OUT_SHOWN:]:
        table.add_row("-   ", translate(_("{count} more", count=len(more))), style="red")
    return table


def step_table(trace: Trace, step: TraceStep, name: str, share: int, width: int, show_removed: bool) -> Group:
    """Prefixes shrink to fit `share`. Columns go on below only when the terminal's whole `width` cannot hold them."""
    first, *others = _panels(trace, step, width)
    title = translate(_("step {step}", step=step.step)) + name
    parts: list[RenderableType] = [_panel(trace, step, first, title, share)]
    for columns in others:
        parts += [Text(), _panel(trace, step, columns, None, share)]
    parts += [_candidates(slot, row) for slot, row in enumerate(step.rows) if row.candidates]
    if show_removed and step.removed:
        removed = _table(None, [_("removed"), "p", _("rule")], text_columns=(0, 2))
        for each in step.removed:
            text = _prefix(trace, each.prefix, 10).append(f"[{_token(each.character)}]", "red")
            removed.add_row(text, f"{each.probability:.3f}", Text(why_removed(each)))
        parts += [Text(), removed]
    return Group(*parts)


def why_removed(removed: Removed) -> str:
    return translate(
        _("{rule}: needs {needed}", rule=removed.rule, needed=removed.needed) if removed.needed else removed.rule
    )


def _prefix(trace: Trace, text: str, room: int) -> Text:
    return Text(f"{_tail(visible(_punctuated(trace, text)), room)} " if text else "")


def _candidates(slot: int, row: Row) -> Table:
    kept = row.candidates or []
    table = _table(None, [_("slot {slot} kept {count}", slot=slot, count=len(kept)), "p"], text_columns=(0,))
    for rank, (character, probability) in enumerate(kept, 1):
        drawn = character == row.drawn
        if drawn or rank <= _CANDIDATES_SHOWN:
            text = Text(f"{'>' if drawn else ' '} {rank:4} {_token(character)}")
            table.add_row(text, f"{probability:.3f}", style="bold green" if drawn else "")
    if rest := [p for character, p in kept[_CANDIDATES_SHOWN:] if character != row.drawn]:
        table.add_row(translate(_("  {count:4} more", count=len(rest))), f"{sum(rest):.3f}", style="dim")
    return table


def round_table(trace: Trace, draft: Round, name: str) -> Group:
    """Each line, with what the round replaced above it and the confidences below."""
    rows = [Text(translate(_("round {step}", step=draft.step)) + name, "bold")]
    if draft.z is not None and draft.step == 1:
        rows[0].append(f"  z = {draft.z}")
    for start, length in zip(accumulate(trace.lengths, initial=0), trace.lengths, strict=False):
        above, text, below = Text(), Text(), Text()
        for at in range(start, start + length):
            hidden = at in draft.predicted
            above.append("   ").append(draft.before[at] if at in draft.replaced else "  ", "red strike")
            text.append("  ^" if hidden else "   ", "dim").append(draft.text[at], "bold green" if hidden else "")
            percent = 100 * draft.confidence[at]
            below.append(f"{percent:5.1f}" if percent < 9.95 else f"{percent:5.0f}", "dim")
        rows += [above, text, below] if draft.before else [text, below]
    return Group(*rows)


def screens(console: Console, traces: list[Trace], show_removed: bool, step_by_step: bool) -> Iterator[Group]:
    """One trace's steps run across the terminal. Of several traces, each step's tables stand side by side."""
    share = console.width if len(traces) == 1 else (console.width - _GAP) // 2
    columns = []
    for trace in traces:
        name = f" · {trace.strategy}" if len(traces) > 1 else ""
        tables = [step_table(trace, step, name, share, console.width, show_removed) for step in trace.steps]
        columns.append(tables + [round_table(trace, draft, name) for draft in trace.rounds])
    steps = [[table for table in tables if table] for tables in zip_longest(*columns)]
    for tables in steps if step_by_step or len(traces) > 1 else columns:
        yield Group(*(part for band in side_by_side(console, tables) for part in (band, Text())))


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
        for number, (__, width) in enumerate(band, 1):
            grid.add_column(width=width + _GAP * (number < len(band)))
        grid.add_row(*(item for item, _ in band))
        yield grid
