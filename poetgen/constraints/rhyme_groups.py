"""A poem's rhyme groups, narrowed by --rhyme and by the user's own rhyme characters."""

from collections.abc import Mapping

import numpy as np

from poetgen.constraints.alphabet import LEVEL, tone_bits
from poetgen.constraints.demands import Demands
from poetgen.constraints.lattice import Lattice
from poetgen.constraints.rhyme import RhymeGroup
from poetgen.engines.interface import Mask
from poetgen.errors import ConflictError, PoetgenError
from poetgen.verse.books import Book
from poetgen.verse.rules import are_neighbours


def rhyme_groups(
    demands: Demands, lattice: Lattice, fixed: Mapping[int, str], tokens: Mapping[int, int], echoes: Mapping[int, int]
) -> list[RhymeGroup]:
    form, book = demands.form, demands.book
    all_lines = form.rhyme_groups(book.name) or ([[len(form.lengths) - 1]] if demands.rhyme else [])
    chosen, classes_asked = _asked_rhyme(demands, all_lines)
    groups = []
    for lines in all_lines:
        slots = {form.starts[line + 1] - 1: form.rhyme_tone(line) for line in lines}
        optional = None
        if form.first_may_rhyme:
            end = form.lengths[0] - 1
            if (lattice.at(end) == LEVEL).all():
                slots[end] = "P"  # last, so that the lines that must rhyme settle the class
            elif (lattice.at(end) == LEVEL).any():
                optional = end
        given = {position: tone for position, tone in slots.items() if position in fixed}
        groups.append(
            RhymeGroup(
                {at: tone_bits(tone) for at, tone in slots.items() if at not in fixed and at not in echoes},
                _open_classes(demands, classes_asked if lines is chosen else None, given, fixed),
                [tokens[position] for position in given],
                optional,
            )
        )
    return groups


def _asked_rhyme(demands: Demands, groups: list[list[int]]) -> tuple[list[int] | None, list[str] | None]:
    """The first group that can take --rhyme, and its classes."""
    errors = []
    for lines in groups if demands.rhyme else ():
        for tone in dict.fromkeys(map(demands.form.rhyme_tone, lines)):
            try:
                return lines, demands.book.find_classes(str(demands.rhyme), tone)
            except PoetgenError as error:
                errors.append(error)
    if errors:
        raise errors[0]
    return None, None


def _open_classes(
    demands: Demands, asked: list[str] | None, given: Mapping[int, str], fixed: Mapping[int, str]
) -> Mask:
    """The classes that --rhyme and the user's own rhyme characters leave."""
    form, book = demands.form, demands.book
    classes, used = set(asked or book.classes), set(book.classes)
    settled_by = [f"--rhyme {demands.rhyme}"] if asked else []
    wrong_tone: list[tuple[str, set[str]]] = []
    for position, tone in sorted(given.items(), key=lambda item: item[0] in demands.excused):
        readings = book.readings(fixed[position])
        own = {reading.rhyme for reading in readings if reading.tone == tone}
        line = form.places[position][0]
        name = f"{fixed[position]} (line {line + 1}, in {'/'.join(dict.fromkeys(r.rhyme for r in readings))})"
        near = line == 0 and any(are_neighbours(mine, other) for mine in own for other in classes)
        if own & classes:
            classes &= own
            used &= {reading.rhyme for reading in readings if reading.used}
            settled_by.append(name)
        elif readings and position not in demands.excused and not near:
            if own:
                raise _clash(settled_by[0], name, book)
            wrong_tone.append((name, {reading.rhyme for reading in readings}))
    # A rhyme in the wrong tone is the user's to keep, but it must still rhyme with the user's others.
    for name, own in wrong_tone:
        if settled_by and not own & classes:
            raise _clash(settled_by[0], name, book)
        if not own & wrong_tone[0][1]:
            raise _clash(wrong_tone[0][0], name, book)
    return np.isin(book.classes, list(classes & used or classes))


def _clash(first: str, second: str, book: Book) -> ConflictError:
    return ConflictError(
        f"{first} and {second} must rhyme, but do not in {book.name}. Change one, or use --rules none."
    )
