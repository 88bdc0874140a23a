"""What the checker says about a poem."""

from dataclasses import dataclass, field
from typing import NamedTuple

TONE_NAMES = {"P": "level (平)", "Z": "oblique (仄)"}


class Finding(NamedTuple):
    rule: str
    line: int  # from 1
    position: int  # from 1
    message: str


@dataclass
class Verdict:
    lines: list[str]  # as written
    book: str
    tones: list[list[tuple[str, str]]]  # per character: the tones used in that word, and all that are listed
    form: str | None = None
    pattern: str | None = None
    patterns: list[str] = field(default_factory=list)  # the nearest legal tones, per line
    rhymes: dict[int, str] = field(default_factory=dict)  # line, from 1 -> the class that it rhymes in
    faults: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)  # accepted, but worth a word

    @property
    def regular(self) -> bool:
        return not self.faults

    def compare(self, line: int, pattern: str, named: bool = False) -> None:
        """Record where line `line` (from 0) departs from `pattern`, unless a `named` fault already covers it."""
        self.patterns.append(pattern)
        for index, (wanted, (used, listed)) in enumerate(zip(pattern, self.tones[line], strict=True)):
            character = self.lines[line][index]
            if not listed:
                message = f"{character} is not in {self.book}, and passes in any tone."
                self.notes.append(Finding("未收", line + 1, index + 1, message))
            elif wanted != "." and wanted not in listed and not named:
                message = f"{character} is {TONE_NAMES[listed]}; use a character that is {TONE_NAMES[wanted]}."
                self.faults.append(Finding("平仄", line + 1, index + 1, message))
            elif wanted in listed and used and wanted not in used:
                message = f"{character} passes only as {TONE_NAMES[wanted]}, a reading that is rare here."
                self.notes.append(Finding("罕读", line + 1, index + 1, message))
