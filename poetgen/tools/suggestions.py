"""`check --suggest`: for each fault, replacements that mend it and suit the line.

The bidirectional model proposes characters, since it sees both sides of a place. The checker keeps those that mend the
fault and make no other, and the causal model puts them in order. A line of the wrong type is written afresh.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from poetgen.engines.bidirectional import BidirectionalModel
from poetgen.engines.prompt import Prompt, interleave
from poetgen.errors import PoetgenError
from poetgen.poet import Poet
from poetgen.spec import Spec
from poetgen.strategies.sampling import TopP
from poetgen.text.script import simplify
from poetgen.text.traditional import to_traditional
from poetgen.text.verse import GAP, couplet_marks
from poetgen.verse.books import find_book
from poetgen.verse.checker import check
from poetgen.verse.form import MAX_CHARACTERS, Form
from poetgen.verse.matching import mended
from poetgen.verse.verdict import WHOLE_POEM, Finding, Verdict

COUNT = 5
_SHORTLIST = 16
_MOST_TRIED = 3000  # characters at one place
_LINE_FAULTS = ("失对", "失粘", "句式")


class Suggestion(NamedTuple):
    line: int  # from 1: the first line that changes
    lines: list[str]  # what it, and any that change with it, become
    character: str  # the one new character, if that is all that changes


class Reviser:
    def __init__(self, poet: Poet, filler: BidirectionalModel, verdict: Verdict, form: Form, level: str) -> None:
        self.poet, self.filler, self.verdict, self.form, self.level = poet, filler, verdict, form, level
        self.book, self.lines = find_book(verdict.book), verdict.simple
        self.faults = self._places(self._check(self.lines))

    def suggest(self, fault: Finding) -> list[Suggestion]:
        line = fault.line - 1
        if fault.rule in WHOLE_POEM or fault.rule == "落脚":
            return []
        if fault.rule not in _LINE_FAULTS:
            fillings = self._fillings(fault, self._edited(line, fault.position - 1, 1, GAP), fault.position - 1)
            return [self._shown(lines, fault.position - 1) for lines in self._ranked(islice(fillings, _SHORTLIST))]
        found = self._ranked(self._one_edit_away(fault)) if fault.rule == "句式" else []
        if len(found) < COUNT:
            found += [lines for lines in self._rewritten(fault) if lines not in found]
        return [self._shown(lines) for lines in found[:COUNT]]

    def _check(self, lines: list[str]) -> Verdict:
        return check(lines, self.level, self.book, self.form, any_variant=False)

    @staticmethod
    def _places(verdict: Verdict) -> set[tuple[str, int, int]]:
        return {(fault.rule, fault.line, fault.position) for fault in verdict.faults}

    def _mends(self, fault: Finding, lines: list[str]) -> bool:
        verdict = self._check(lines)
        changed = [note for note in verdict.notes if note not in self.verdict.notes and note.line == fault.line]
        doubtful = any(note.rule in ("罕读", "未收") and note.position == fault.position for note in changed)
        return self._places(verdict) <= self.faults - {fault[:3]} and not doubtful

    def _edited(self, line: int, column: int, removed: int, added: str) -> list[str]:
        text = self.lines[line]
        return [*self.lines[:line], text[:column] + added + text[column + removed :], *self.lines[line + 1 :]]

    def _prompt(self, lines: list[str]) -> Prompt:
        marks = self.form.marks if len(lines) == len(self.form.lengths) else couplet_marks(len(lines))
        return Prompt(self.form.kind, tuple(map(len, lines)), marks, tune=self.form.tune)

    def _fillings(self, fault: Finding, lines: list[str], column: int) -> Iterator[list[str]]:
        """The poem with the gap at that column of the fault's line filled, the likeliest first."""
        line = fault.line - 1
        known = {position: each for position, each in enumerate("".join(lines)) if each != GAP}
        logp = self.filler.predict(self._prompt(lines), known, None)[sum(map(len, lines[:line])) + column]
        for token in np.argsort(-logp)[:_MOST_TRIED].tolist():
            character = self.filler.characters[token]
            if character and (character not in self.verdict.characters or fault.rule in ("重字", "叠句")):
                filled = [
                    *lines[:line],
                    lines[line][:column] + character + lines[line][column + 1 :],
                    *lines[line + 1 :],
                ]
                if self._mends(fault, filled):
                    yield filled

    def _one_edit_away(self, fault: Finding) -> Iterator[list[str]]:
        """With a character taken out of the line, or put in."""
        line = fault.line - 1
        for column in range(len(self.lines[line]) + 1):
            shorter, longer = self._edited(line, column, 1, ""), self._edited(line, column, 0, GAP)
            if shorter[line] and self._mends(fault, shorter):
                yield shorter
            elif self._mends(fault, longer):
                yield from islice(self._fillings(fault, longer, column), COUNT)

    def _rewritten(self, fault: Finding) -> list[list[str]]:
        """The fewest lines that can mend it: its own, its couplet, the couplet before, or all that follow."""
        form, line = self.form, fault.line - 1
        lengths = mended(form, tuple(map(len, self.lines))) or tuple(map(len, self.lines))
        if sum(lengths) != form.size:
            return []
        first = line - line % 2
        for span in (
            range(line, line + 1),
            range(first, first + 2),
            range(first - 2, first),
            range(first, len(lengths)),
        ):
            blanked = [
                GAP * length if number in span or len(text) != length else text
                for number, (text, length) in enumerate(zip(self.lines, lengths, strict=True))
            ]
            if span.start >= 0 and not any(
                each[0] == fault.rule and each[1] == fault.line for each in self._places(self._check(blanked))
            ):
                drafts = (
                    [
                        new if number in span else old
                        for number, (new, old) in enumerate(zip(draft, self.lines, strict=True))
                    ]
                    for draft in self._completions(blanked, span)
                )
                if found := self._ranked(lines for lines in drafts if self._mends(fault, lines)):
                    return found
        return []

    def _completions(self, blanked: list[str], span: range) -> list[list[str]]:
        """The rhymes stay. Other faults are left open too, so that they cannot stand in the way."""
        rows = [list(text) for text in blanked]
        for number in span:
            if number + 1 in self.verdict.rhymes:
                rows[number][-1] = self.lines[number][-1]
        for fault in self.verdict.faults:
            if fault.rule not in (*_LINE_FAULTS, *WHOLE_POEM):
                rows[fault.line - 1][fault.position - 1] = GAP
        fixed = {position: each for position, each in enumerate(each for row in rows for each in row) if each != GAP}
        spec = Spec(self.form, self.book, self.level, fixed=fixed, strategy=TopP(), n=4 * _SHORTLIST)
        try:
            texts = ["".join(poem.lines) for poem in self.poet.write(spec).poems[:_SHORTLIST]]
        except PoetgenError:
            return []
        starts = np.cumsum([0, *map(len, blanked)]).tolist()
        return [[text[start:end] for start, end in zip(starts, starts[1:], strict=False)] for text in texts]

    def _ranked(self, poems: Iterable[list[str]]) -> list[list[str]]:
        distinct = list({tuple(lines): lines for lines in poems}.values())
        model, ids = self.poet.model, self.poet.alphabet.ids
        rows = [
            interleave(model.glue(self._prompt(lines)), [ids.get(each, model.unknown or 0) for each in "".join(lines)])
            for lines in distinct
        ]
        costs = [float(reading.costs.sum()) for reading in model.score(rows)]
        return [lines for _, lines in sorted(zip(costs, distinct, strict=True))[:COUNT]]

    def _shown(self, lines: list[str], column: int | None = None) -> Suggestion:
        """In the writer's script, with the writer's own characters as they were."""
        changed = [number for number, text in enumerate(lines) if text != self.lines[number]]
        shown = lines[changed[0] : changed[-1] + 1]
        if self.verdict.traditional:
            own = {simplify(each): each for text in self.verdict.lines for each in text}
            shown = ["".join(own.get(a, b) for a, b in zip(text, to_traditional(text), strict=True)) for text in shown]
        return Suggestion(changed[0] + 1, shown, "" if column is None else shown[0][column])


def suggest(poet: Poet, filler: BidirectionalModel, verdict: Verdict, level: str) -> list[list[Suggestion]]:
    """For each of the verdict's faults."""
    form = verdict.judged_as
    if not verdict.faults or form is None or form.size > MAX_CHARACTERS:
        return [[] for _ in verdict.faults]
    reviser = Reviser(poet, filler, verdict, form, level)
    return [reviser.suggest(fault) for fault in verdict.faults]
