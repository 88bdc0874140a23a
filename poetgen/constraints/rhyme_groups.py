"""A poem's rhyme groups, narrowed by --rhyme and by the user's own rhyme characters."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from poetgen.constraints.alphabet import LEVEL, tone_bits
from poetgen.constraints.lattice import Lattice
from poetgen.constraints.rhyme import RhymeGroup
from poetgen.engines.interface import Mask
from poetgen.errors import ConflictError, PoetgenError
from poetgen.language import _
from poetgen.spec import Spec
from poetgen.verse.books import Book, Reading
from poetgen.verse.form import Form
from poetgen.verse.rules import are_neighbours
from poetgen.verse.template import BLANK


def rhyme_groups(
    spec: Spec, lattice: Lattice, fixed: Mapping[int, str], tokens: Mapping[int, int], echoes: Mapping[int, int]
) -> list[RhymeGroup]:
    groups: list[RhymeGroup] = []
    before: tuple[int, int] | None = None  # the first rhyme of the group before, and its tone
    for slots, classes, optional in _groups(spec, lattice, fixed):
        first = min(slots), tone_bits(slots[min(slots)])
        free = {at: tone_bits(tone) for at, tone in slots.items() if at not in fixed and at not in echoes}
        taken = {at: tokens[at] for at in slots if at in fixed}
        changes = before is not None and before[1] == first[1] and not taken and classes.sum() > 2
        groups.append(RhymeGroup(free, classes, taken, optional, unlike=before if changes else None))
        before = first
    return groups


def rhymes_agree(spec: Spec, lattice: Lattice, fixed: Mapping[int, str]) -> bool:
    """Whether the characters that `fixed` adds to the user's own keep the rhyme, and repeat none."""
    try:
        for slots, *_rest in _groups(spec, lattice, fixed):
            rhymes = [fixed[at] for at in slots if at in fixed]
            if any(rhymes.count(fixed[at]) > 1 for at in slots if at in fixed and at not in spec.fixed):
                return False
    except ConflictError:
        return False
    return True


def _groups(
    spec: Spec, lattice: Lattice, fixed: Mapping[int, str]
) -> Iterator[tuple[dict[int, str], Mask, int | None]]:
    """Each group's positions with their tones, its open classes, and the position that may join it."""
    form, book = spec.form, spec.book
    all_lines = form.rhyme_groups(book.name) or ([[form.closing_line]] if spec.rhyme else [])
    chosen, classes_asked = _asked_rhyme(spec, all_lines)
    for lines in all_lines:
        slots = {form.end(line): form.rhyme_tone(line) for line in lines}
        optional = None
        if form.first_may_rhyme:
            if (lattice.at(form.end(0)) == LEVEL).all():
                slots[form.end(0)] = "P"  # last, so that the lines that must rhyme settle the class
            elif (lattice.at(form.end(0)) == LEVEL).any():
                optional = form.end(0)
        given = {position: tone for position, tone in slots.items() if position in fixed}
        classes = _open_classes(spec, classes_asked if lines is chosen else None, given, fixed)
        entering = classes & _among(book, book.entering_classes)
        if form.rhymes[lines[0]] in form.entering and set(slots.values()) == {"Z"} and entering.any():
            classes = entering  # a custom, which gives way to the user's own choice
        yield slots, classes, optional


def _readings(form: Form, book: Book, fixed: Mapping[int, str], end: int) -> list[Reading]:
    start = form.starts[form.places[end][0]]
    return book.end_readings("".join(fixed.get(position, BLANK) for position in range(start, end + 1)))


def _asked_rhyme(spec: Spec, groups: list[list[int]]) -> tuple[list[int] | None, list[str] | None]:
    """The first group that can take --rhyme, and its classes."""
    errors = []
    for lines in groups if spec.rhyme else ():
        for tone in dict.fromkeys(map(spec.form.rhyme_tone, lines)):
            try:
                return lines, spec.book.find_classes(str(spec.rhyme), tone)
            except PoetgenError as error:
                errors.append(error)
    if errors:
        raise errors[0]
    return None, None


def _open_classes(spec: Spec, asked: list[str] | None, given: Mapping[int, str], fixed: Mapping[int, str]) -> Mask:
    """The classes that --rhyme and the user's own rhyme characters leave."""
    form, book = spec.form, spec.book
    classes, used = set(asked or book.classes), set(book.classes)
    settled_by = [f"--rhyme {spec.rhyme}"] if asked else []
    wrong_tone: list[tuple[str, set[str]]] = []
    # The template settles the class, then an acrostic, and a keyword that is placed in advance must follow.
    for position, tone in sorted(given.items(), key=lambda item: (item[0] not in spec.fixed, item[0] in spec.excused)):
        readings = _readings(form, book, fixed, position)
        own = {reading.rhyme for reading in readings if reading.tone == tone}
        line = form.places[position][0]
        name = _(
            "{fixed} (line {line}, in {names})",
            fixed=fixed[position],
            line=line + 1,
            names="/".join(dict.fromkeys(r.rhyme for r in readings)),
        )
        near = (
            line == 0
            and position in spec.fixed
            and any(are_neighbours(mine, other) for mine in own for other in classes)
        )
        if own & classes:
            classes &= own
            used &= {reading.rhyme for reading in readings if reading.used}
            settled_by.append(name)
        elif readings and position not in spec.excused and not near:
            if own:
                raise _clash(settled_by[0], name, book)
            wrong_tone.append((name, {reading.rhyme for reading in readings}))
    # A rhyme in the wrong tone is the user's to keep, but it must still rhyme with the user's others.
    for name, own in wrong_tone:
        if settled_by and not own & classes:
            raise _clash(settled_by[0], name, book)
        if not own & wrong_tone[0][1]:
            raise _clash(wrong_tone[0][0], name, book)
    return _among(book, classes & used or classes)


def _among(book: Book, classes: Collection[str]) -> Mask:
    return np.array([rhyme in classes for rhyme in book.classes])


def _clash(first: str, second: str, book: Book) -> ConflictError:
    return ConflictError(
        _(
            "{first} and {second} must rhyme, but do not in {book}. Change one, or use --rules none.",
            first=first,
            second=second,
            book=book.name,
        )
    )
