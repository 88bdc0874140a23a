"""What the checker says about a poem."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from poetgen.language import _
from poetgen.text.verse import GAP
from poetgen.verse.form import Form

TONE_NAMES = {"P": _("level (平)"), "Z": _("oblique (仄)")}
WHOLE_POEM = ("古体", "未知", "折腰体")  # the findings that have no one place


class Finding(NamedTuple):
    rule: str
    line: int  # from 1
    position: int  # from 1
    message: str

    def __str__(self) -> str:
        if self.rule in WHOLE_POEM:
            return _("{rule} {message}", rule=self.rule, message=self.message)
        return _(
            "{rule} line {line}, character {position}: {message}",
            rule=self.rule,
            line=self.line,
            position=self.position,
            message=self.message,
        )


@dataclass
class Verdict:
    lines: list[str]  # as written
    simple: list[str]  # in simplified script
    book: str
    tones: list[list[tuple[str, str]]]  # per character: the tones used in that word, and all that it allows
    judged_as: Form | None = None
    variant: str | None = None
    pattern: str | None = None
    patterns: list[str] = field(default_factory=list)  # the nearest legal tones, per line
    rhymes: dict[int, str] = field(default_factory=dict)  # line, from 1 -> the class that it rhymes in
    faults: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)  # accepted, but worth a word

    @property
    def form(self) -> str | None:
        return self.judged_as.name if self.judged_as else None

    @property
    def regular(self) -> bool:
        return not self.faults

    @cached_property
    def places(self) -> list[tuple[int, int]]:
        """Each position's line and column, as the writer divided the lines."""
        return [(line, column) for line, text in enumerate(self.lines) for column in range(len(text))]

    @cached_property
    def text(self) -> str:
        """Simplified, without breaks."""
        return "".join(self.simple)

    @cached_property
    def characters(self) -> frozenset[str]:
        return frozenset(self.text)

    @cached_property
    def traditional(self) -> bool:
        return self.lines != self.simple

    def written(self, position: int) -> str:
        line, column = self.places[position]
        return self.lines[line][column]

    def finding(self, rule: str, position: int, message: str) -> Finding:
        line, column = self.places[position]
        return Finding(rule, line + 1, column + 1, message)

    def has_fault(self, rule: str) -> bool:
        return any(fault.rule == rule for fault in self.faults)

    def has_note(self, rule: str) -> bool:
        return any(note.rule == rule for note in self.notes)

    def remarks(self) -> list[str]:
        """The faults and the notes, but for the gaps: what to tell someone who is still writing."""
        return [str(finding) for finding in (*self.faults, *self.notes) if finding.rule != "缺字"]

    def compare(self, line: int, pattern: str, named: bool = False) -> None:
        """Record where line `line` (from 0) departs from `pattern`, unless a `named` fault already covers it."""
        self.patterns.append(pattern)
        for index, (wanted, (used, listed)) in enumerate(zip(pattern, self.tones[line], strict=True)):
            character = self.lines[line][index]
            if character == GAP:
                message = _("This character is missing, so the verdict rests on the others.")
                self.notes.append(Finding("缺字", line + 1, index + 1, message))
            elif not listed:
                message = _(
                    "{character} is not in {book}, and passes in any tone.", character=character, book=self.book
                )
                self.notes.append(Finding("未收", line + 1, index + 1, message))
            elif wanted != "." and wanted not in listed and not named:
                message = _(
                    "{character} is {tone}; use a character that is {wanted}.",
                    character=character,
                    tone=TONE_NAMES[listed],
                    wanted=TONE_NAMES[wanted],
                )
                self.faults.append(Finding("平仄", line + 1, index + 1, message))
            elif wanted in listed and used and wanted not in used:
                message = _(
                    "{character} passes only as {wanted}, a reading that is rare here.",
                    character=character,
                    wanted=TONE_NAMES[wanted],
                )
                self.notes.append(Finding("罕读", line + 1, index + 1, message))
