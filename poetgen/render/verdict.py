"""The checker's verdict as text. Plain strings, because Rich would take most of the time for 10,000 poems."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from poetgen.language import _, translate
from poetgen.text.verse import GAP
from poetgen.verse.verdict import WHOLE_POEM, Finding, Verdict

if TYPE_CHECKING:
    from poetgen.tools.suggestions import Suggestion

    Suggestions = list[list[Suggestion]] | None  # for each fault

_NAMES = {"P": "平", "Z": "仄", "PZ": "中", "": "？"}
_RED, _GREEN, _YELLOW, _DIM = "31;1", "32;1", "33", "2"
_WIDEST = 30  # a longer line is not lined up with the others


def tone_row(tones: list[tuple[str, str]]) -> str:
    """平 or 仄 as poets read it in that word; 中 if both; ？ if unknown."""
    return "".join(_NAMES[used or listed] for used, listed in tones)


def verdict_json(verdict: Verdict, suggestions: "Suggestions" = None) -> dict[str, Any]:
    faults = [fault._asdict() for fault in verdict.faults]
    for fault, offered in zip(faults, suggestions or (), strict=False):
        fault["suggestions"] = [suggestion._asdict() for suggestion in offered]
    return {
        "lines": verdict.lines,
        "form": verdict.form,
        "variant": verdict.variant,
        "regular": verdict.regular,
        "faults": faults,
        "notes": [note._asdict() for note in verdict.notes],
        "pattern": verdict.pattern,
        "book": verdict.book,
        "rhymes": verdict.rhymes,
        "tones": [tone_row(line) for line in verdict.tones],
    }


def error_json(message: str) -> dict[str, Any]:
    """The row of a poem that cannot be read has every field of the others."""
    return verdict_json(Verdict([], [], "", [])) | {"regular": False, "book": None, "error": message}


def verdict_text(verdict: Verdict, heading: str, colour: bool, suggestions: "Suggestions" = None) -> str:
    if not verdict.regular:
        outcome = _paint(translate(_("not regular")), _RED, colour)
    else:
        outcome = _paint(
            translate(_("regular as far as it goes") if GAP in verdict.characters else _("regular")), _GREEN, colour
        )
    rows = ["  ".join(filter(None, [heading, verdict.form, verdict.variant, verdict.pattern, verdict.book, outcome]))]
    rows += _line_rows(verdict, colour)
    for number, fault in enumerate(verdict.faults):
        rows.append(_finding_row(fault, _paint(fault.rule, _RED, colour)))
        if suggestions and suggestions[number]:
            rows += _suggestion_rows(suggestions[number])
    for note in verdict.notes:
        if note.rule != "缺字":
            rows.append(_finding_row(note, _("{rule} (note)", rule=_paint(note.rule, _YELLOW, colour))))
    shown = "".join(map(tone_row, verdict.tones))
    legend = {"中": _("中 has both tones."), "？": _("？ is missing, or is not in the book.")}
    if said := [translate(text) for symbol, text in legend.items() if symbol in shown]:
        rows.append(_paint(f"  {' '.join(said)}", _DIM, colour))
    return "\n".join(rows)


def _paint(text: str, code: str | None, colour: bool) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if colour and code else text


def _line_rows(verdict: Verdict, colour: bool) -> list[str]:
    marked = {(note.line, note.position): _YELLOW for note in verdict.notes if note.rule not in WHOLE_POEM}
    broken: dict[int, dict[str, None]] = defaultdict(dict)
    for fault in verdict.faults:
        if fault.rule not in WHOLE_POEM:
            marked[fault.line, fault.position] = _RED
            broken[fault.line][f"✗{fault.rule}"] = None
    longest, rows = min(max(map(len, verdict.lines)), _WIDEST), []
    for number, (line, tones) in enumerate(zip(verdict.lines, verdict.tones, strict=True), 1):
        gap = "  " * max(1, longest - len(line) + 1)
        text, heard = line, tone_row(tones)
        if colour:
            text, heard = (
                "".join(_paint(each, marked.get((number, at)), colour) for at, each in enumerate(row, 1))
                for row in (text, heard)
            )
        remarks = [f"韵 {verdict.rhymes[number]}"] if number in verdict.rhymes else []
        if number in broken:
            remarks.append(_paint(" ".join(broken[number]), _RED, colour))
        rows.append(f"{number:3}  {text}{gap}{heard}{gap}{'  '.join(remarks)}".rstrip())
    return rows


def _finding_row(finding: Finding, label: str) -> str:
    if finding.rule in (*WHOLE_POEM, "句式"):
        return f"  {translate(label)} {translate(finding.message)}"
    return f"  {translate(str(finding._replace(rule=label)))}"


def _suggestion_rows(suggestions: "list[Suggestion]") -> list[str]:
    if len(suggestions[0].lines) == 1:
        return [f"    → {'  '.join(each.lines[0] for each in suggestions)}"]
    return [f"    → {each.line}  {'，'.join(each.lines)}" for each in suggestions]
