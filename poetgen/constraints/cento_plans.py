"""Whether some real lines can be completed to a regular 集句.

A set of lines is an integer with a bit for each. A scheme is an order of line types with a rhyme class, which leaves
each line of the poem one such set.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from poetgen.corpus.library import RealLine
from poetgen.spec import Spec
from poetgen.verse.parallelism import line_score
from poetgen.verse.rules import line_patterns

Scheme = tuple[int, ...]
Plan = tuple[int, ...]  # the index of each line of a whole poem

# Lines tried in one scheme before it counts as closed: at the start, and for each line that might come next.
_FIRST_PATIENCE, _PATIENCE = 400, 40
_PARALLEL = 2.5  # log odds that two lines answer each other


def members(lines: int) -> Iterator[int]:
    while lines:
        lowest = lines & -lines
        yield lowest.bit_length() - 1
        lines ^= lowest


class Planner:
    def __init__(self, spec: Spec, lines: Sequence[RealLine]) -> None:
        self.spec, self.lines, self.ruled = spec, lines, spec.level != "none"
        self._sharing: dict[str, int] = defaultdict(int)  # a character, a poem or an ending -> the lines that have it
        for index, line in enumerate(lines):
            for part in (*line.text, line.poem.source, line.text[-1] + "。"):
                self._sharing[part] |= 1 << index
        self._keywords = [self._those(word in line.text for line in lines) for word in spec.keywords]
        self._partner = {one: other for pair in spec.form.parallel if self.ruled for one, other in (pair, pair[::-1])}
        self._clashes = cache(self._find_clashes)
        self._parallel = cache(lambda upper, lower: line_score(lines[upper].text, lines[lower].text) > _PARALLEL)
        self._left = 0
        self.schemes = [scheme for scheme in self._schemes() if all(scheme) and self._complete(scheme, ())]

    @staticmethod
    def _those(flags: Iterator[bool]) -> int:
        return sum(1 << index for index, flag in enumerate(flags) if flag)

    def with_given(self, number: int) -> int:
        """The lines that have the fixed characters of the poem's line."""
        form, fixed = self.spec.form, self.spec.fixed
        given = [(form.places[at][1], character) for at, character in fixed.items() if form.places[at][0] == number]
        return self._those(all(line.text[column] == own for column, own in given) for line in self.lines)

    def _schemes(self) -> Iterator[Scheme]:
        spec, book = self.spec, self.spec.book
        given = [self.with_given(number) for number in range(len(spec.form.lengths))]
        if not self.ruled:
            yield tuple(given)
            return
        typed: dict[tuple[str, str], int] = defaultdict(int)  # (line type, rhyme class or "") -> lines
        for index, line in enumerate(self.lines):
            rhymes = [each.rhyme for each in book.end_readings(line.text) if each.used and each.tone == "P"]
            for line_type in _types(tuple(used for used, _ in book.tones_in_line(line.text)), spec.level):
                for rhyme in rhymes if line_type.isupper() else [""]:
                    typed[line_type, rhyme] |= 1 << index
        for order in spec.form.orders:
            if not spec.order or order[0] == spec.order[0]:
                for rhyme in book.find_classes(spec.rhyme, "P") if spec.rhyme else book.classes:
                    slots = (typed[line_type, rhyme if line_type.isupper() else ""] for line_type in order)
                    yield tuple(slot & own for slot, own in zip(slots, given, strict=False))

    def _find_clashes(self, index: int) -> int:
        """The lines that cannot stand with this one: from its poem, or with a character of it but the user's."""
        line, spec = self.lines[index], self.spec
        clashes = self._sharing[line.poem.source]
        if self.ruled:
            clashes |= self._sharing[line.text[-1] + "。"]
        if self.ruled and not spec.repeats:
            for character in set(line.text) - set(spec.fixed.values()):
                clashes |= self._sharing[character]
        return clashes

    def _schemes_with(self, chosen: Plan) -> Iterator[Scheme]:
        for scheme in self.schemes:
            if all(slot >> index & 1 for slot, index in zip(scheme, chosen, strict=False)):
                yield scheme

    def plan(self, chosen: Plan) -> Plan | None:
        """A whole poem that begins with these lines."""
        return next(filter(None, (self._complete(scheme, chosen) for scheme in self._schemes_with(chosen))), None)

    def followers(self, chosen: Plan) -> int:
        """The lines that some scheme has next. Not all of them can be completed."""
        lines = 0
        for scheme in self._schemes_with(chosen):
            lines |= scheme[len(chosen)]
        for index in chosen:
            lines &= ~self._clashes(index)
        return lines

    def _complete(self, scheme: Scheme, chosen: Plan) -> Plan | None:
        placed, free = dict(enumerate(chosen)), (1 << len(self.lines)) - 1
        if not all(self._answers(placed, number, index) for number, index in placed.items()):
            return None
        for index in chosen:
            free &= ~self._clashes(index)
        self._left = _PATIENCE if chosen else _FIRST_PATIENCE
        return self._fill(scheme, placed, free)

    def _answers(self, placed: dict[int, int], number: int, index: int) -> bool:
        other = placed.get(self._partner.get(number, -1))
        return other is None or self._parallel(min(index, other), max(index, other))

    def _fill(self, scheme: Scheme, placed: dict[int, int], free: int) -> Plan | None:
        """Depth first: a missing keyword, or else the line with the fewest choices."""
        slots = {number: slot & free for number, slot in enumerate(scheme) if number not in placed}
        missing = [lines for lines in self._keywords if not any(lines >> index & 1 for index in placed.values())]
        if not all(slots.values()):
            return None
        if missing:
            rarest = min((lines & free for lines in missing), key=int.bit_count)
            choices = {number: slot & rarest for number, slot in slots.items()}
        elif slots:
            tightest = min(slots, key=lambda number: slots[number].bit_count())
            choices = {tightest: slots[tightest]}
        else:
            return tuple(placed[number] for number in range(len(scheme)))
        for number, lines in choices.items():
            for index in members(lines):
                self._left -= 1
                if self._left < 0:
                    return None
                if not self._answers(placed, number, index):
                    continue
                if found := self._fill(scheme, placed | {number: index}, free & ~self._clashes(index)):
                    return found
        return None


@cache
def _types(tones: tuple[str, ...], level: str) -> str:
    """The types that a line can be. Its last tone says whether it rhymes, so that must not be in doubt."""
    if len(tones[-1]) != 1:
        return ""
    return "".join(
        line_type
        for line_type in "aAbB"
        if any(
            all(wanted == "." or wanted in used for wanted, used in zip(pattern, tones, strict=True))
            for pattern in line_patterns(line_type, len(tones), level)
        )
    )
