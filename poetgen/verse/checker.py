"""Judge a poem's tones and rhyme. It shares the rule tables with the search's masks, but none of their logic."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from poetgen.text.script import simplify
from poetgen.verse.books import Book, Reading, find_book
from poetgen.verse.check_regulated import judge_regulated
from poetgen.verse.check_rhyme import judge_rhymes, main_class
from poetgen.verse.forms import BUILT_IN, Form, tunes
from poetgen.verse.verdict import Finding, Verdict

_BY_SHAPE = {form.lengths: form for form in BUILT_IN}


def check(
    lines: Sequence[str],
    level: str = "standard",
    book: Book | None = None,
    form: Form | None = None,
    hint: Form | None = None,
) -> Verdict:
    """Against `form`, or else against the form or tune that fits best, which is `hint` if its shape does."""
    text = "".join(lines)
    lengths = tuple(map(len, lines))
    if form:
        candidates = [form] if form.size == len(text) and (len(lines) == 1 or _breaks_agree(form, lengths)) else []
    else:
        candidates = _candidates(lengths)
        candidates = [hint] if hint and hint in candidates else candidates
    if not candidates:
        verdict, _ = _blank_verdict(list(lines), book or find_book("平水韵"))
        shape = " ".join(map(str, lengths))
        if form:
            fault = Finding(
                "句式", 1, 1, f"Its lines have {shape} characters; {form.name} has {' '.join(map(str, form.lengths))}."
            )
        else:
            fault = Finding(
                "古体", 1, 1, f"Old-style verse (古体), or a tune that is not listed: no form has lines of {shape}."
            )
        verdict.faults.append(fault)
        return verdict

    best = _judge(text, candidates[0], level, book)
    for other in candidates[1:]:
        if best.regular:
            break
        verdict = _judge(text, other, level, book)
        # A faulty 七律 is not a better 词 just because a tune has its shape and looser tones.
        if candidates[0].tune:
            best = min(best, verdict, key=lambda judged: len(judged.faults))
        elif best.faults[0].rule == "古体" and verdict.regular and other.tones.endswith("Z"):
            best = verdict
    return best


def _candidates(lengths: tuple[int, ...]) -> list[Form]:
    size = sum(lengths)
    regulated = [_BY_SHAPE[lengths]] if lengths in _BY_SHAPE else []
    if len(lengths) == 1 and not regulated:  # typed without punctuation
        return [form for form in (*BUILT_IN, *tunes()) if form.size == size]
    fitting = [tune for tune in tunes() if tune.size == size and _breaks_agree(tune, lengths)]
    fitting.sort(key=lambda tune: tune.lengths != lengths)
    if not regulated and len(lengths) % 2 == 0 and set(lengths) in ({5}, {7}):
        name = f"{'五' if lengths[0] == 5 else '七'}言{'排律' if len(lengths) > 8 else '小律'}"
        longer = replace(BUILT_IN[0], name=name, lengths=lengths)
        return [*(tune for tune in fitting if tune.lengths == lengths), longer]
    return regulated + fitting


def _breaks_agree(form: Form, lengths: tuple[int, ...]) -> bool:
    """Editions of 词 differ on the pauses inside a sentence, but not on where the rhymes fall."""
    if not form.tune:
        return lengths == form.lengths
    return {form.starts[line + 1] for line, group in enumerate(form.rhymes) if group} <= set(accumulate(lengths))


def _blank_verdict(lines: list[str], book: Book) -> tuple[Verdict, list[list[Reading]]]:
    """A verdict with the tones filled in, and the readings of each line's last character."""
    written = "\n".join(lines)
    simple = simplify(written)
    # 只 and 隻 are told apart only in a poem that is written in traditional script.
    originals = lines if simple != written else [""] * len(lines)
    pairs = list(zip(simple.split("\n"), originals, strict=True))
    tones = [book.tones_in_line(line, original) for line, original in pairs]
    return Verdict(lines, book.name, tones), [book.readings(line[-1], original[-1:]) for line, original in pairs]


def _judge(text: str, form: Form, level: str, book: Book | None) -> Verdict:
    book = book or find_book(form.default_book)
    verdict, ends = _blank_verdict(form.split(text), book)
    verdict.form = form.name
    if level != "none":
        if form.tones:
            _judge_tune(verdict, form, book, ends, level)
        else:
            judge_regulated(verdict, book, ends, level)
    verdict.faults.sort(key=lambda fault: (fault.line, fault.position))
    return verdict


def _judge_tune(verdict: Verdict, form: Form, book: Book, ends: list[list[Reading]], level: str) -> None:
    patterns = form.split(form.tune_tones(level))
    for line, pattern in enumerate(patterns):
        verdict.compare(line, pattern)
    for lines in form.rhyme_groups(book.name):
        readings = {line: [r for r in ends[line] if r.tone == patterns[line][-1]] for line in lines}
        used_book, rhyme = book, main_class(list(readings.values()))
        strays = any(each and rhyme not in [r.rhyme for r in each] for each in readings.values())
        if strays and level == "standard" and book.name == "词林正韵":  # it splits classes that Song poets rhymed whole
            older = find_book("平水韵")
            theirs = {line: older.readings(simplify(verdict.lines[line][-1])) for line in lines}
            shared = main_class(list(theirs.values()))
            if all(shared in [r.rhyme for r in each] for each in theirs.values()):
                used_book, rhyme, readings = older, shared, theirs
                message = f"These rhymes span two parts of 词林正韵, but are all in {shared} of 平水韵."
                verdict.notes.append(Finding("诗韵", lines[0] + 1, form.lengths[lines[0]], message))
        judge_rhymes(verdict, used_book, readings, rhyme, lenient_first=False)
    # In 词, a line may repeat the rhyme of the line before (汴水流，泗水流).
    verdict.faults = [
        fault
        for fault in verdict.faults
        if fault.rule != "重韵" or verdict.lines[fault.line - 1][-1] != verdict.lines[fault.line - 2][-1]
    ]
    for line in form.echoes:
        if not verdict.lines[line - 1].endswith(verdict.lines[line]):
            finding = Finding("叠句", line + 1, 1, f"This line usually repeats the end of line {line}.")
            (verdict.faults if level == "strict" else verdict.notes).append(finding)
