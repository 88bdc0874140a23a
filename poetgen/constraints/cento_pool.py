"""The real lines that a 集句 may use, the most fitting first."""

from collections import Counter
from collections.abc import Iterator
from math import log

from poetgen.corpus.library import Library, RealLine, pairs, poem_of
from poetgen.spec import Spec

_ROWS, _ROWS_PER_CHARACTER, _TITLES, _CLASSICS = 1500, 6000, 400, 2500  # read from the library
_RHYMES, _ROWS_PER_RHYME = 12, 200
# What makes a line fit, against 1 for the fame of a classic.
_NEEDED, _IN_LINE, _IN_TITLE, _RELATED = 3.0, 1.2, 1.4, 0.5
_STRAY_FAME = 0.3  # the share of its fame that a line keeps if nothing ties it to the subject
_SAME_POET = 0.15  # for the logarithm of a poet's lines so far, or 陆游's ten thousand poems would fill the pool
_LONGEST_SOURCE = 16  # lines; a line of a longer poem says little about its title
_PLAIN = set("咏题赋寄赠送和有感怀吟歌行作即事的之")  # characters of a title that are not its subject


def _subject_words(spec: Spec) -> dict[str, float]:
    """With their weights. A title is looked for whole, by its pairs, and by its characters."""
    words = dict.fromkeys((character for character in spec.title if character not in _PLAIN), 0.4)
    if len(words) == 1:
        words = dict.fromkeys(words, 1.0)
    words |= dict.fromkeys(pairs(spec.title), 0.8) | dict.fromkeys(spec.hints, 0.8)
    return words | dict.fromkeys(filter(None, (spec.title, spec.occasion, *spec.keywords)), 1.0)


def _given_words(spec: Spec) -> Iterator[str]:
    """Of each line with fixed characters, their longest run."""
    for line in spec.form.split("".join(spec.fixed.get(position, " ") for position in range(spec.form.size))):
        if runs := line.split():
            yield max(runs, key=len)


def _rhyme_characters(spec: Spec) -> set[str]:
    """The commonest of each class that the request may call for, since a thin class has few lines on any subject."""
    book, ends = spec.book, map(spec.form.end, range(len(spec.form.lengths)))
    classes = book.find_classes(spec.rhyme, "P") if spec.rhyme else []
    classes += [reading.rhyme for end in ends for reading in book.readings(spec.fixed.get(end, ""))]
    return {character for rhyme in classes for character in book.members.get((rhyme, "P"), "")[:_RHYMES]}


def _relatives(titled: list[RealLine], everything: list[RealLine]) -> dict[str, float]:
    """From 0 to 1, how much likelier each character is in the poems with the subject in their titles."""
    here, anywhere = (Counter("".join(line.text for line in lines)) for lines in (titled, everything))
    scale = len(titled) / max(1, len(everything))
    return {each: max(0.0, 1 - (scale * anywhere[each] + 3) / count) for each, count in here.items()}


def fitting_lines(library: Library, spec: Spec) -> list[RealLine]:
    """Lines of the form's length: those with the user's characters, then by subject and fame."""
    length, words = spec.form.lengths[0], _subject_words(spec)
    by_title: dict[int, float] = {}
    for word, weight in sorted(words.items(), key=lambda item: item[1]):
        by_title |= dict.fromkeys(library.titled(word, _TITLES), weight)
    rows = {row for word in words for row in library.rows_with(word, _ROWS)}
    for word in (*_given_words(spec), *spec.keywords):
        rows.update(library.rows_with(word, _ROWS_PER_CHARACTER))
    for character in _rhyme_characters(spec):
        rows.update(library.rows_ending(character, _ROWS_PER_RHYME))
    whole = {*by_title, *range(_CLASSICS)}

    lines = library.lines([row for row in sorted(rows) if poem_of(row) not in whole])
    for number, poem in library.poems(whole).items():
        lines += [RealLine(text, poem, number, index) for index, text in enumerate(poem.lines)]
    given = "".join(spec.fixed.values())
    avoided = [word for word in spec.avoid if word not in given]
    lines = [line for line in lines if len(line.text) == length and not any(word in line.text for word in avoided)]
    short = {line.number for line in lines if len(line.poem.text) <= _LONGEST_SOURCE * (length + 1)}
    related = _relatives([line for line in lines if by_title.get(line.number, 0) > 0.5 and line.number in short], lines)
    templates = [
        [(column, spec.fixed[start + column]) for column in range(length) if start + column in spec.fixed]
        for start in spec.form.starts[:-1]
    ]

    def fit(line: RealLine) -> float:
        text = line.text
        fills = any(own and all(text[column] == character for column, character in own) for own in templates)
        in_line = max((weight for word, weight in words.items() if word in text), default=0.0)
        in_title = by_title.get(line.number, 0.0) * (line.number in short)
        return (
            _NEEDED * fills
            + _IN_LINE * in_line
            + _IN_TITLE * in_title
            + _RELATED * sum(related.get(character, 0.0) for character in text)
            + line.poem.fame * (1.0 if max(in_line, in_title) > 0.5 or not words else _STRAY_FAME)
        )

    original: dict[str, RealLine] = {}  # the best-known poem that has a line is its source
    for line in sorted(lines, key=lambda line: line.number):
        original.setdefault(line.text, line)
    by_poet: Counter[str] = Counter()
    fits: dict[str, float] = {}
    for own, text in sorted(((fit(line), line.text) for line in original.values()), reverse=True):
        by_poet[poet := original[text].poem.author] += 1
        fits[text] = own - _SAME_POET * log(by_poet[poet])
    return sorted(original.values(), key=lambda line: -fits[line.text])
