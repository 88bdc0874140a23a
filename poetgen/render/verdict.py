"""The checker's verdict as text. Plain strings, because Rich would take most of the time for 10,000 poems."""

from typing import Any

from poetgen.verse.verdict import Verdict

_NAMES = {"P": "平", "Z": "仄", "PZ": "中", "": "？"}
_RED, _GREEN, _YELLOW, _DIM = "31;1", "32;1", "33", "2"


def tone_row(tones: list[tuple[str, str]]) -> str:
    """平 or 仄 as poets read it in that word; 中 if both; ？ if unknown."""
    return "".join(_NAMES[used or listed] for used, listed in tones)


def verdict_json(verdict: Verdict) -> dict[str, Any]:
    return {
        "lines": verdict.lines,
        "form": verdict.form,
        "regular": verdict.regular,
        "faults": [fault._asdict() for fault in verdict.faults],
        "notes": [note._asdict() for note in verdict.notes],
        "pattern": verdict.pattern,
        "book": verdict.book,
        "rhymes": verdict.rhymes,
        "tones": [tone_row(line) for line in verdict.tones],
    }


def verdict_text(verdict: Verdict, heading: str, colour: bool) -> str:
    def paint(text: str, code: str | None) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if colour and code else text

    outcome = paint("regular", _GREEN) if verdict.regular else paint("not regular", _RED)
    rows = ["  ".join(filter(None, [heading, verdict.form, verdict.pattern, verdict.book, outcome]))]
    faults = [fault for fault in verdict.faults if fault.rule not in ("古体", "句式")]
    marked = {(note.line, note.position): _YELLOW for note in verdict.notes}
    marked |= {(fault.line, fault.position): _RED for fault in faults}
    longest = max(map(len, verdict.lines))
    for number, (line, tones) in enumerate(zip(verdict.lines, verdict.tones, strict=True), 1):
        gap = "  " * (longest - len(line) + 1)
        text, heard = (
            "".join(paint(c, marked.get((number, at))) for at, c in enumerate(row, 1))
            for row in (line, tone_row(tones))
        )
        rhyme = f"韵 {verdict.rhymes[number]}" if number in verdict.rhymes else ""
        broken = " ".join(dict.fromkeys(f"✗{fault.rule}" for fault in faults if fault.line == number))
        remarks = "  ".join(filter(None, [rhyme, broken and paint(broken, _RED)]))
        rows.append(f"{number:3}  {text}{gap}{heard}{gap}{remarks}".rstrip())
    for findings, code in ((verdict.faults, _RED), (verdict.notes, _YELLOW)):
        for finding in findings:
            place = "" if finding.rule in ("古体", "句式") else f" line {finding.line}, character {finding.position}:"
            rows.append(f"  {paint(finding.rule, code)}{' (accepted)' * (code == _YELLOW)}{place} {finding.message}")
    shown = "".join(map(tone_row, verdict.tones))
    if legend := [
        text for symbol, text in (("中", "中 has both tones"), ("？", "？ is not in the book")) if symbol in shown
    ]:
        rows.append(paint(f"  {'; '.join(legend)}.", _DIM))
    return "\n".join(rows)
