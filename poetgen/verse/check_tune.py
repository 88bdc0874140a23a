"""Judging a form that fixes each position's tone: a tune, a 六绝 or old-style verse. The writer's lines are kept."""

from itertools import accumulate, pairwise

from poetgen.language import _
from poetgen.text.verse import GAP
from poetgen.verse.books import Book, find_book
from poetgen.verse.check_rhyme import Ends, judge_repeated_rhymes, judge_rhymes, main_class, readings_at, record_class
from poetgen.verse.form import Form
from poetgen.verse.rules import are_neighbours
from poetgen.verse.verdict import Verdict


def _compare(verdict: Verdict, tones: str) -> None:
    for line, (start, end) in enumerate(pairwise([0, *accumulate(map(len, verdict.lines))])):
        verdict.compare(line, tones[start:end])


def judge_tune(verdict: Verdict, form: Form, book: Book, level: str) -> None:
    customs = verdict.faults if level == "strict" else verdict.notes
    _compare(verdict, form.tune_tones(level))
    for lines in form.rhyme_groups(book.name):
        ends = {form.end(line): readings_at(verdict, book, form.end(line), form.rhyme_tone(line)) for line in lines}
        rhyme = main_class(ends.values())
        for position in (form.end(line) for line in lines if line in form.optional_rhymes):
            if rhyme not in [reading.rhyme for reading in ends[position]]:
                del ends[position]
        if not (level == "standard" and book.name == "词林正韵" and _rhyme_as_in_shi(verdict, ends, rhyme)):
            judge_rhymes(verdict, book, ends, rhyme, lenient=level == "standard")
        judge_repeated_rhymes(verdict, ends, may_follow=bool(form.tune))
        by_custom = form.rhymes[lines[0]] in form.entering and form.rhyme_tone(lines[0]) == "Z"
        if by_custom and ends and rhyme and book.entering_classes and rhyme not in book.entering_classes:
            message = _(
                "{form} rhymes by custom in the entering tone (入声), and {rhyme} is not such a class.",
                form=form.name,
                rhyme=rhyme,
            )
            customs.append(verdict.finding("入声", min(ends), message))
    reported = set()
    for position, source in form.echoed_positions().items():
        pair, line = verdict.text[position] + verdict.text[source], form.places[position][0]
        if pair[0] != pair[1] and GAP not in pair and line not in reported:
            reported.add(line)
            message = _(
                "By custom this repeats {character}, from the words just before.", character=verdict.written(source)
            )
            customs.append(verdict.finding("叠句", position, message))


def _strays(ends: Ends, rhyme: str | None) -> int:
    return sum(rhyme not in [reading.rhyme for reading in readings] for readings in ends.values() if readings)


def _rhyme_as_in_shi(verdict: Verdict, ends: Ends, rhyme: str | None) -> bool:
    """词林正韵 splits some classes that Song poets rhymed whole."""
    if not (strays := _strays(ends, rhyme)):
        return False
    older = find_book("平水韵")
    theirs = {position: readings_at(verdict, older, position, own[0].tone) for position, own in ends.items() if own}
    shared = main_class(theirs.values())
    if _strays(theirs, shared) >= strays:
        return False
    message = _("The rhyme is {shared} of 平水韵, which spans two parts of 词林正韵.", shared=shared)
    verdict.notes.append(verdict.finding("诗韵", min(ends), message))
    judge_rhymes(verdict, older, theirs, shared, lenient=False)
    return True


def judge_old_style(verdict: Verdict, form: Form, book: Book, level: str) -> None:
    """The rhyme may change, so an even line need only rhyme with the even line before or after, or the line above."""
    first_rhyme = form.end(1) + 1  # its tone tells the variants apart
    _compare(verdict, form.tones[:first_rhyme].ljust(form.size, "."))
    count = len(form.lengths)
    ends = [readings_at(verdict, book, form.end(line)) for line in range(count)]
    for line in (line for line in range(1, count, 2) if ends[line]):
        position = form.end(line)
        others = [other for other in (line - 2, line + 2, line - 1) if 0 <= other < count]
        same = [own.rhyme for other in others for own in ends[line] for theirs in ends[other] if own[:2] == theirs[:2]]
        record_class(verdict, position, same[0] if same else ends[line][0].rhyme)
        if same or not all(ends[other] for other in others if other % 2):
            continue
        character = verdict.written(position)
        if level == "standard" and any(_near(verdict, book, position, form.end(other)) for other in others):
            message = _(
                "{character} is in {rhyme}, a neighbouring class, which old-style verse may use.",
                character=character,
                rhyme=ends[line][0].rhyme,
            )
            verdict.notes.append(verdict.finding("邻韵", position, message))
        elif not (line == 1 and count == 4):  # of two lines that do not rhyme, blame the second
            message = _(
                "{character} is in {rhyme}, and does not rhyme with line {line}.",
                character=character,
                rhyme=ends[line][0].rhyme,
                line=others[0] + 1,
            )
            verdict.faults.append(verdict.finding("出韵", position, message))
    judge_repeated_rhymes(verdict, map(form.end, range(1, count, 2)))


def _near(verdict: Verdict, book: Book, first: int, second: int) -> bool:
    """Neighbours in 平水韵, or in one part of 词林正韵, which groups the oblique classes too."""
    if book.name != "平水韵":
        return False
    return any(
        own[:2] == theirs[:2] or are_neighbours(own.rhyme, theirs.rhyme)
        for each in (book, find_book("词林正韵"))
        for own in readings_at(verdict, each, first)
        for theirs in readings_at(verdict, each, second)
    )
