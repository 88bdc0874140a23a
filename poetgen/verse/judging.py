"""Judge a poem against one form. The checker shares the rule tables with the masks, but none of their logic."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from poetgen.language import _
from poetgen.text.script import simplify
from poetgen.text.verse import GAP
from poetgen.verse.books import Book, find_book
from poetgen.verse.check_couplet import judge_couplet
from poetgen.verse.check_regulated import judge_regulated
from poetgen.verse.check_style import note_parallelism, note_repeats
from poetgen.verse.check_tune import judge_old_style, judge_tune
from poetgen.verse.form import Form
from poetgen.verse.verdict import Finding, Verdict


@lru_cache(maxsize=16)  # one poem is tried against many tunes
def _hear(lines: tuple[str, ...], book: Book) -> tuple[list[str], list[list[tuple[str, str]]]]:
    simple = simplify("\n".join(lines)).split("\n")
    # 只 and 隻 are told apart only in a poem that is written in traditional script.
    originals = lines if simple != list(lines) else [""] * len(lines)
    return simple, [book.tones_in_line(line, original) for line, original in zip(simple, originals, strict=True)]


def unjudged(lines: Sequence[str], book: Book) -> Verdict:
    """With the tones filled in, and nothing else."""
    simple, tones = _hear(tuple(lines), book)
    return Verdict(list(lines), simple, book.name, tones)


def judge(lines: Sequence[str], form: Form, level: str = "standard", book: Book | None = None) -> Verdict:
    """The lines hold `form.size` characters, with □ or _ for any that are not known. A tune's may break anywhere."""
    book = book or find_book(form.default_book)
    lines = [line.replace("_", GAP) for line in lines]
    verdict = unjudged(lines if form.tune and len(lines) > 1 else form.split("".join(lines)), book)
    verdict.judged_as, verdict.variant = form, form.variant or None
    if level == "none":
        return verdict
    if form.opposed:
        judge_couplet(verdict, form, level)
    elif form.orders:
        judge_regulated(verdict, form, book, level)
    elif form.free_rhyme:
        judge_old_style(verdict, form, book, level)
    else:
        judge_tune(verdict, form, book, level)
    if not verdict.has_fault("古体"):
        note_parallelism(verdict, form)
        if not (form.tune or form.opposed or form.free_rhyme):
            note_repeats(verdict)
    verdict.faults.sort(key=lambda fault: (fault.line, fault.position))
    verdict.notes.sort(key=lambda note: (note.line, note.position))
    return verdict


def judge_around(lines: Sequence[str], lengths: Sequence[int], form: Form, level: str, book: Book | None) -> Verdict:
    """Some lines do not have their `lengths`. Each of those is one fault, and the others are judged as usual."""
    wrong = {number for number, line in enumerate(lines) if len(line) != lengths[number]}
    blanked = [GAP * lengths[number] if number in wrong else line for number, line in enumerate(lines)]
    judged = judge(blanked, form, level, book)
    written = unjudged(lines, find_book(judged.book))
    verdict = replace(judged, lines=written.lines, simple=written.simple, tones=written.tones)
    verdict.notes = [note for note in judged.notes if note.line - 1 not in wrong]
    verdict.faults = [fault for fault in judged.faults if fault.line - 1 not in wrong or fault.rule == "古体"]
    for number in wrong:
        has, needs = len(lines[number]), lengths[number]
        if has == needs - 1:
            message = _(
                "Line {line} is a character short: it has {has}, and {form} needs {needs}.",
                line=number + 1,
                has=has,
                form=form.name,
                needs=needs,
            )
        elif has == needs + 1:
            message = _(
                "Line {line} is a character too long: it has {has}, and {form} needs {needs}.",
                line=number + 1,
                has=has,
                form=form.name,
                needs=needs,
            )
        else:
            message = _(
                "Line {line} has {has} characters, and {form} needs {needs}.",
                line=number + 1,
                has=has,
                form=form.name,
                needs=needs,
            )
        verdict.faults.append(Finding("句式", number + 1, min(has, needs + 1), message))
    verdict.faults.sort(key=lambda fault: (fault.line, fault.position))
    return verdict
