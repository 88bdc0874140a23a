"""Notes for the writer that make no poem irregular: parallelism (对仗) and repeated characters."""

from poetgen.language import _
from poetgen.text.verse import GAP
from poetgen.verse.form import Form
from poetgen.verse.parallelism import unanswered
from poetgen.verse.verdict import Verdict


def note_parallelism(verdict: Verdict, form: Form) -> None:
    for pair in form.parallel:
        facing = form.facing((pair,))
        below, above = list(facing), list(facing.values())
        upper, lower = ("".join(verdict.text[position] for position in line) for line in (above, below))
        if columns := unanswered(upper, lower):
            pairs = " ".join(f"{verdict.written(above[at])}/{verdict.written(below[at])}" for at in columns)
            line = verdict.places[above[0]][0] + 1
            message = _(
                "This line should be parallel to line {line}, but these do not answer each other: {pairs}.",
                line=line,
                pairs=pairs,
            )
            verdict.notes.append(verdict.finding("对仗", below[columns[0]], message))


def note_repeats(verdict: Verdict) -> None:
    """Reduplication (萧萧) is no repeat, and a repeated rhyme is a fault already."""
    faulted = {(fault.line - 1, fault.position - 1) for fault in verdict.faults if fault.rule == "重韵"}
    first_lines: dict[str, int] = {}
    for position, (line, column) in enumerate(verdict.places):
        character = verdict.lines[line][column]
        doubled = column > 0 and verdict.lines[line][column - 1] == character
        if character in first_lines and character != GAP and not doubled and (line, column) not in faulted:
            message = _("{character} is already in line {line}.", character=character, line=first_lines[character] + 1)
            verdict.notes.append(verdict.finding("重字", position, message))
        first_lines.setdefault(character, line)
