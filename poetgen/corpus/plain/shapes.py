"""How much a run of lines looks like one poem, by its shape, rhyme and tones. A lower cost is likelier."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from math import inf

from poetgen.text.script import simplify
from poetgen.verse.books import find_book
from poetgen.verse.forms import all_variants, variants_of_size
from poetgen.verse.parallelism import THRESHOLD, line_score

NONE, NEAR, EXACT = 0, 1, 2  # how well two characters rhyme
SHORT = 16  # lines; longer poems are priced from running totals, which keeps the time linear

_LINK = (1.5, -0.7, -2.0)  # by how well a couplet rhymes with the others
_FREE_LINK = (0.0, -1.2, -1.7)  # likewise, in lines of mixed length
_FORM, _OTHER_EVEN, _COUPLET, _ODD, _IRREGULAR = 1.5, 3.0, 3.5, 6.0, 6.0
_WRONG_LENGTH, _LINE_LOST, _SHIFT, _MIXED_LINE = 3.0, 4.0, 3.0, 0.35
_REGULATED = {4: 4.0, 8: 6.5, 10: 6.5, 12: 7.0, 14: 7.5, 16: 8.0}  # what faultless tones are worth, by lines
_TONE_FAULT = 1.5


@cache
def _classes(character: str) -> tuple[frozenset[str], frozenset[tuple[str, str]]]:
    """Its classes in 平水韵, and in the wider books."""
    plain = simplify(character)
    found = []
    for name in ("平水韵", "词林正韵", "中华新韵"):
        readings = find_book(name).readings(plain)
        found.append([reading for reading in readings if reading.used] or readings)
    exact, *wider = found
    return frozenset(r.rhyme for r in exact), frozenset((r.rhyme, r.tone) for readings in wider for r in readings)


@lru_cache(maxsize=1 << 14)  # each pair is asked about in several readings of the text
def rhyme_between(first: str, second: str) -> int:
    if first == second:  # a poem does not rhyme on one character twice, but poems on one rhyme do
        return NONE
    if "□" in (first, second):
        return NEAR
    (exact, wide), (other_exact, other_wide) = _classes(first), _classes(second)
    return EXACT if exact & other_exact else NEAR if wide & other_wide else NONE


@cache
def _tones(character: str) -> str:
    return find_book("平水韵").tones(simplify(character))[0] or "PZ"


@cache
def _listed_tones(character: str) -> str:
    return find_book("平水韵").tones(simplify(character))[1] or "PZ"


@cache
def _tune_rhymes(size: int) -> dict[tuple[int, ...], set[tuple[int, ...]]]:
    shapes: dict[tuple[int, ...], set[tuple[int, ...]]] = {}
    for tune in variants_of_size(size):
        every = range(len(tune.lengths))
        # Editions often print no 、, and no mark inside a line of nine.
        unpaused = [line for line in every if tune.marks[line] != "、"]
        nines = [line for line in unpaused if tune.lengths[line : line + 2] != (6, 3)]
        for kept in (every, unpaused, nines):
            ends = [0, *(tune.starts[line + 1] for line in kept)]
            lengths = tuple(end - start for start, end in pairwise(ends))
            shapes.setdefault(lengths, set()).add(tuple(tune.rhymes[line] for line in kept))
    return shapes


@cache
def _tune_lengths() -> dict[tuple[int, ...], set[int]]:
    """For the lengths of a long tune's first lines, its numbers of lines."""
    counts: dict[tuple[int, ...], set[int]] = {}
    for size in {tune.size for tune in all_variants()}:
        for shape in _tune_rhymes(size):
            if len(shape) > SHORT:
                counts.setdefault(shape[:SHORT], set()).add(len(shape))
    return counts


def is_even(lines: Sequence[str]) -> bool:
    return len(set(map(len, lines))) == 1


def even_length(lines: Sequence[str]) -> int:
    """The length that the lines share, though one in four may be a character out; otherwise 0."""
    lengths = sorted(map(len, lines))
    usual = lengths[len(lengths) // 2]
    return usual if 4 * sum(abs(length - usual) for length in lengths) <= len(lengths) else 0


def is_oblique(character: str) -> bool:
    return _tones(character) == "Z"


def _oblique_parts(character: str) -> set[str]:
    readings = find_book("词林正韵").readings(simplify(character))
    return {reading.rhyme for reading in readings if reading.tone == "Z" and reading.used}


def is_tune_shape(lines: Sequence[str]) -> bool:
    return len(lines) > 2 and tuple(map(len, lines)) in _tune_rhymes(sum(map(len, lines)))


def is_couplet(lines: Sequence[str], halved: bool = False) -> bool:
    """Two halves of one shape, the first ending oblique and the second level. Even lines must be `halved` by a mark."""
    half = len(lines) // 2
    if not 1 <= half <= 4 or [*map(len, lines[:half])] != [*map(len, lines[half:])]:
        return False
    if sum(map(len, lines)) < 8:
        return False
    if half > 1 and is_even(lines) and not halved:
        return False
    return "Z" in _listed_tones(lines[half - 1][-1]) and "P" in _listed_tones(lines[-1][-1])


class Lines:
    """All the lines of a file, ready to price any run of them."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.lengths = tuple(map(len, lines))
        ends = [line[-1] for line in lines]
        # rhymes[d][i]: how well line i rhymes with line i - d
        rhymes = {d: [NONE] * d + list(map(rhyme_between, ends, ends[d:])) for d in (1, 2, 3)}
        self._rhymes = rhymes
        self._changes = [0, 0, *accumulate(a != b for a, b in pairwise(self.lengths))]
        # Where four lines of one length give way to four of another, as they do between poems.
        same = [len(set(self.lengths[index : index + 4])) == 1 for index in range(len(lines) - 3)]
        shifts = (same[i] and same[i + 4] and self.lengths[i] != self.lengths[i + 4] for i in range(len(same) - 4))
        self._shifts = [0] * 5 + [*accumulate(shifts)]
        self._shifts += self._shifts[-1:] * 4
        self._echoes = [0.0, *accumulate(_FREE_LINK[max(each)] for each in zip(*rhymes.values(), strict=False))]
        self._chain = [0.0, 0.0]  # of the links between every second line
        for rhyme in rhymes[2]:
            self._chain.append(self._chain[-2] + _LINK[rhyme])
        self._quatrains = [(0.0, 0)] * 4  # for every fourth line: the links to it, and how many of them fail
        for rhyme in rhymes[2]:
            links, failed = self._quatrains[-4]
            self._quatrains.append((links + _LINK[rhyme], failed + (rhyme == NONE)))

    def cost(self, start: int, end: int) -> float:
        count, changes = end - start, self._changes[end] - self._changes[start + 1]
        if count <= 2:
            if count == 2 and not changes and self.lengths[start] >= 4:
                return _COUPLET if is_couplet(self.lines[start:end]) else _COUPLET + 1
            return _IRREGULAR
        if count == 3 and changes and self.lengths[end - 1] == 4 and is_couplet(self.lines[start : end - 1]):
            return _COUPLET + 1  # a 春联 with its 横批
        if not changes and count % 2:
            if count + 1 in _REGULATED and count < 8:  # a form that has lost a line
                beside = self.lengths[max(0, start - 1) : start] + self.lengths[end : end + 1]
                only_mistyped = any(abs(length - self.lengths[start]) == 1 for length in beside)
                return _LINE_LOST + self._free_rhyme(start, end) + (_WRONG_LENGTH if only_mistyped else 0.0)
            return _ODD + self._loosely_rhymed(start, end)
        cost = inf
        if changes:
            shifts = self._shifts[end] - self._shifts[start + 1]
            cost = _IRREGULAR + _MIXED_LINE * count + self._free_rhyme(start, end) + _SHIFT * shifts
        if count % 2 or changes > max(4, count // 8):
            return min(cost, _COUPLET) if count <= 8 and is_couplet(self.lines[start:end]) else cost
        if count > SHORT:
            tones, length = 0.0, self.lengths[start + 1]
            if length in (5, 7) and self._chained(start, end) < 0.35 * count * _LINK[EXACT]:  # a 排律 keeps one rhyme
                faults = _tone_faults(self.lines[start : start + SHORT], length)
                tones = max(0.0, _REGULATED[SHORT] - _TONE_FAULT * faults)
            return min(cost, _OTHER_EVEN + 1.5 * changes + self._chained(start, end) - tones)
        if changes and count <= 8 and is_couplet(self.lines[start:end]):
            cost = min(cost, _COUPLET)
        return min(cost, self._even(start, end, bool(changes)))

    def as_quatrains(self, start: int, end: int, between: float) -> float:
        """What these lines cost apart, if they change their rhyme every four lines; otherwise minus infinity."""
        count, rest = divmod(end - start, 4)
        if rest or count < 2 or self._changes[end] > self._changes[start + 1] or self.lengths[start] not in (5, 7):
            return -inf
        turns = self._quatrains[end + 1][1] - self._quatrains[start + 5][1]
        (before, failed_before), (links, failed) = self._quatrains[start + 3], self._quatrains[end + 3]
        if turns < 0.75 * (count - 1) or failed - failed_before > 0.25 * count:
            return -inf
        return count * _FORM + links - before + (count - 1) * between

    def long_tune_ends(self, start: int) -> list[int]:
        if start + SHORT >= len(self.lengths):
            return []
        return [start + count for count in _tune_lengths().get(self.lengths[start : start + SHORT], ())]

    def keeps_rhyme(self, start: int) -> bool:
        """Whether the couplet at `start` is as long as the one before it, and rhymes with it."""
        around = self.lengths[max(0, start - 2) : start + 2]
        return len(around) == 4 and len(set(around)) == 1 and self._rhymes[2][start + 1] == EXACT

    def tune_cost(self, start: int, end: int) -> float:
        """Infinite unless the lines have a tune's shape."""
        shape = self.lengths[start:end] if end - start <= 80 else ()
        best = inf
        for groups in _tune_rhymes(sum(shape)).get(shape, ()):
            # A shape that is even, or nearly, comes about by chance: only rhymes that a 诗 lacks can vouch for it.
            even = even_length(self.lines[start:end])
            cost = 4.0 if even else 3.0 - 0.75 * len(shape)
            latest: dict[int, str] = {}
            for line, group in zip(self.lines[start:end], groups, strict=True):
                if group in latest:
                    cost += -1.7 if rhyme_between(latest[group], line[-1]) else 3.0 if even else 0.5
                if group:
                    latest[group] = line[-1]
            best = min(best, cost)
        return best

    def is_parallel(self, first: int) -> bool:
        """Lines that are a character apart are parallel if they can be, without it."""
        shorter, longer = sorted(map(simplify, self.lines[first : first + 2]), key=len)
        if len(longer) == len(shorter) + 1:
            return any(line_score(shorter, longer[:at] + longer[at + 1 :]) >= 0 for at in range(len(longer)))
        return len(shorter) == len(longer) and line_score(shorter, longer) >= THRESHOLD

    def carries_on(self, start: int, middle: int, end: int) -> bool:
        """Whether the lines from `middle` keep the rhyme of those before."""
        above, below = self.lines[max(start, middle - 4) : middle], self.lines[middle : min(end, middle + 4)]
        length = even_length(above + below)
        if length < 4:
            return any(rhyme_between(above[-1][-1], line[-1]) for line in below)
        if len(below) < 2:
            return False
        # A mistyped line may have lost its rhyme.
        last, following = (
            next((line for line in lines if len(line) == length), lines[0])[-1] for lines in (above[::-2], below[1::2])
        )
        rhyme = rhyme_between(last, following)
        if rhyme == NEAR and middle - start == end - middle == 4:
            # The stanzas of a 词 rhyme loosely, and so does a learner's 律诗, which its parallel couplets give away.
            return bool(_oblique_parts(last) & _oblique_parts(following)) or self.are_halves(start, middle, end)
        return rhyme == EXACT

    def are_halves(self, start: int, middle: int, end: int) -> bool:
        """Whether two quatrains meet in parallel couplets, as the halves of a 律诗 do."""
        if not middle - start == end - middle == 4 or "Z" not in _listed_tones(self.lines[middle][-1]):
            return False  # a level ending there opens a new poem
        return self.is_parallel(middle - 2) and self.is_parallel(middle)

    def _free_rhyme(self, start: int, end: int) -> float:
        opening = _FREE_LINK[self._rhymes[1][start + 1]]
        opening += _FREE_LINK[max(self._rhymes[1][start + 2], self._rhymes[2][start + 2])]
        return opening + self._echoes[end] - self._echoes[start + 3]

    def _loosely_rhymed(self, start: int, end: int) -> float:
        """For lines of one length, and never more than the same rhymes would cost in mixed lines."""
        rhyme = self._free_rhyme(start, end)
        return min(rhyme / 2, rhyme + _MIXED_LINE * (end - start))

    def _chained(self, start: int, end: int) -> float:
        """Couplet by couplet, unless the rhymes fall elsewhere or the tables have lost them, as in ancient verse."""
        return min(self._chain[end + 1] - self._chain[start + 3], self._loosely_rhymed(start, end) + _LINK[NONE])

    def _even(self, start: int, end: int, uneven: bool) -> float:
        """Couplets of one length, of which a line or two may be mistyped."""
        lines = self.lines[start:end]
        length, cost, wrong = len(lines[0]), 0.0, 0
        if uneven:
            length = Counter(self.lengths[start:end]).most_common(1)[0][0]
            slips = [abs(len(line) - length) for line in lines if len(line) != length]
            wrong = len(slips)
            if wrong > 1 + (len(lines) >= 8) or max(slips) > 2:
                return inf
            cost = _WRONG_LENGTH * sum(slips) + (wrong - 1)
        is_form = length in (5, 7) and len(lines) in _REGULATED
        if not is_form:
            return cost + _OTHER_EVEN + self._chained(start, end)
        ends = [line[-1] if len(line) == length else "□" for line in lines[1::2]]
        links = min(
            sum(_LINK[rhyme_between(key, other)] for other in ends[:index] + ends[index + 1 :])
            for index, key in enumerate(ends[:2])
        )
        worth = _REGULATED[len(lines)] / (2 if links > 0 else 1)
        regulated = cost + _FORM + links - max(0.0, worth - _TONE_FAULT * _tone_faults(lines, length))
        return min(regulated, cost + _OTHER_EVEN + self._chained(start, end))


def _tone_faults(lines: list[str], length: int) -> float:
    """A rough count, from the second, fourth and last characters alone."""
    faults, previous = 0.0, ""
    for index, line in enumerate(lines):
        if len(line) != length:
            previous = ""
            continue
        second, last = _tones(line[1]), _listed_tones(line[-1])
        faults += 0.5 * (len(second) == 1 and second == _tones(line[3]))
        if len(second) == len(previous) == 1 and (second == previous) == bool(index % 2):
            faults += 1.5 if index == 4 else 1  # line 5 is where a second quatrain would begin
        if index and ("P" if index % 2 else "Z") not in last:
            faults += 3 if index == 4 else 1
        previous = second
    return faults
