"""The one place that divides a file into poems: the cheapest path through its pieces.

Each piece is verse, a heading or skipped. A poem costs what its shape, its rhyme and the breaks inside it do. The
search runs twice, since how a file parts most of its poems is evidence about the rest.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from math import inf, log
from typing import Literal, NamedTuple

from poetgen.corpus.plain.headings import is_collection
from poetgen.corpus.plain.pieces import Piece
from poetgen.corpus.plain.rows import RULE
from poetgen.corpus.plain.shapes import SHORT, Lines, is_couplet, is_even, rhyme_between
from poetgen.verse.forms import named_form, variants

Kind = Literal["verse", "heading", "skip"]
Opening = Literal["headed", "apart", "next row", "tight"]  # what comes between a poem and the one before

_AS_GOOD = 0.5  # a division within this of the best is reported
_PIECES_FOR_HABITS = 400
_USUAL: dict[Opening, float] = {
    "headed": 2.0,
    "apart": 1.2,
    "next row": 1.2,
    "tight": 0.165,
}  # counts, before a file adds its own
_STANZA, _STANZA_UNDER_TITLE, _BREAK = 1.0, 2.5, 8.0  # a break inside a poem: same rhyme; titled; otherwise
_LONGEST_TITLED = 130  # lines; a longer run under one title is more likely a collection
_TIGHT = log(_USUAL["headed"] / _USUAL["tight"])
_LISTED_COUPLET = -4.0
_FURTHER_HEADING = 2.0  # for one that is neither the first nor surely a heading
_SEAMS: tuple[Opening, ...] = ("apart", "next row")


class Part(NamedTuple):
    kind: Kind
    start: int  # pieces
    end: int


class Division(NamedTuple):
    parts: list[Part]
    rivals: list[tuple[int, int]]  # runs of pieces that divide as well another way


@dataclass
class _Habits:
    openings: Counter[Opening] = field(default_factory=Counter)
    stanzas: dict[Opening, float] = field(default_factory=dict)  # what a seam inside a poem costs beyond the usual

    def prices(self) -> dict[Opening, float]:
        counts = {opening: usual + self.openings[opening] for opening, usual in _USUAL.items()}
        prices = {opening: min(3.0, log(max(counts.values()) / count)) for opening, count in counts.items()}
        return prices | {"headed": min(prices["headed"], 1.0), "tight": max(prices["tight"], 1.0)}


class _Step(NamedTuple):
    cost: float  # of the path so far
    part: Part
    headed: bool  # whether a heading was waiting for its poem before this part


def divide(pieces: list[Piece]) -> Division:
    sample = _Lattice(pieces[:_PIECES_FOR_HABITS])
    first = sample.solve(_Habits())
    habits = sample.habits(first.parts)
    if len(pieces) > _PIECES_FOR_HABITS:
        return _Lattice(pieces).solve(habits or _Habits())
    return sample.solve(habits) if habits else first


class _Lattice:
    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces = pieces
        self.first_line = [0, *accumulate(len(piece.lines) for piece in pieces)]
        self.lines = Lines([line for piece in pieces for line in piece.lines])
        self.verse = [0.0, *accumulate(min(piece.verse, 1e3) for piece in pieces)]
        self.kinds = [self._break_above(index) for index in range(len(pieces))]
        self.seams = [index for index, kind in enumerate(self.kinds) if index and kind != "tight"]
        self.titled, self.in_series = self._under_titles()
        self.tune_sizes = self._tune_sizes()
        self.listed = self._listed_couplets()
        self.list_items = {start for start, _ in self.listed}
        self.headings = [index for index, piece in enumerate(pieces) if piece.heading <= 1 or piece.row.count]
        self.walls = [index for index, piece in enumerate(pieces) if piece.verse > min(piece.heading, piece.skip) + 3]
        self.inside = [0.0, *accumulate(self._inside_costs())]
        self.seam_counts = {kind: [0, *accumulate(each == kind for each in self.kinds)] for kind in _SEAMS}
        self.size = [0, *accumulate(self.lines.lengths)]

    def _break_above(self, index: int) -> Opening:
        """A seam is a blank row that is more than double spacing, or a break between rows that could each be a poem."""
        above, piece, following = self.pieces[index - 1], self.pieces[index], self.pieces[index + 1 : index + 2]
        fewest, most = sorted((len(above.lines), len(piece.lines)))
        if not piece.gap:
            return "next row" if fewest >= 4 and not above.text.endswith((",", "、")) else "tight"
        alone = [bool(above.gap), not following or bool(following[0].gap)]
        double_spaced = piece.gap == 1 and ((any(alone) and most <= 2) or (all(alone) and fewest <= 3))
        return "tight" if double_spaced else "apart"

    def _inside_costs(self) -> list[float]:
        """What it costs to keep each piece in one poem with the piece above."""
        costs = [0.1 * piece.gap for piece in self.pieces]
        bounds = [0, *(self.first_line[seam] for seam in self.seams), self.first_line[-1]]
        for number, index in enumerate(self.seams, 1):
            costs[index] = self._seam_cost(index, bounds, number)
        for index, (above, piece) in enumerate(pairwise(self.pieces), 1):
            if piece.row.count and piece.row is not above.row:  # the number of a line, or of the next poem
                costs[index] += 1.5 if above.row.count else _BREAK
        return costs

    def _seam_cost(self, index: int, bounds: list[int], number: int) -> float:
        """`bounds` are the lines at which the blocks between seams begin, and this seam is at bounds[number]."""
        start, middle, end = bounds[number - 1 : number + 2]
        if self.pieces[index].gap >= RULE or start == middle or middle == end:
            return _BREAK
        above, below = (
            self.lines.lines[max(start, middle - 4) : middle],
            self.lines.lines[middle : min(end, middle + 4)],
        )
        if is_even(above) and is_even(below) and len(above[0]) != len(below[0]):
            return _BREAK
        carries_on = self.lines.carries_on(start, middle, end)
        if self.titled[index]:
            return _STANZA if carries_on else _STANZA_UNDER_TITLE
        # Three like blocks on one rhyme are poems written to it, rather than stanzas.
        neighbours = (
            bounds[other - 1 : other + 2] for other in (number - 1, number + 1) if 0 < other < len(bounds) - 1
        )
        in_series = any(b - a == c - b == end - middle and self.lines.carries_on(a, b, c) for a, b, c in neighbours)
        return _STANZA if carries_on and not in_series else _BREAK

    def _under_titles(self) -> tuple[list[bool], list[bool]]:
        """Whether each piece is below the title of one poem, and whether below one that promises several."""
        titled, in_series = [False] * len(self.pieces), [False] * len(self.pieces)
        marks = [index for index, piece in enumerate(self.pieces) if piece.heading <= 0]
        top = 0  # of this run of headings
        for number, (index, following) in enumerate(pairwise([*marks, len(self.pieces)])):
            if number == 0 or marks[number - 1] != index - 1:
                top = index
            below = [True] * (following - index - 1)
            if not below or self.first_line[following] - self.first_line[index] > _LONGEST_TITLED:
                continue
            if any(is_collection(piece.text) for piece in self.pieces[max(top, index - 2) : index + 1]):
                in_series[index + 2 : following] = below[1:]
            elif not self.pieces[index + 1].gap or len(marks) > index + 1 - top:  # otherwise it is the file's title
                titled[index + 1 : following] = below
        return titled, in_series

    def _tune_sizes(self) -> dict[int, set[int]]:
        """For the pieces just below a tune's name, the sizes of that tune."""
        sizes: dict[int, set[int]] = {}
        for index, piece in enumerate(self.pieces):
            named = named_form(piece.lines[0]) if piece.lines and piece.heading <= 0 else None
            if named and named.tune:
                sizes |= dict.fromkeys(range(index + 1, index + 5), {variant.size for variant in variants(named)})
        return sizes

    def _listed_couplets(self) -> set[tuple[int, int]]:
        """The couplets that stand in lists, where they rhyme with each other no more than by chance."""
        listed: set[tuple[int, int]] = set()
        run: list[tuple[int, int]] = []
        index = 0
        while index <= len(self.pieces):
            ends = (end for end in (index + 1, index + 2) if end <= len(self.pieces))
            end = next((end for end in ends if self._is_couplet(index, end)), None)
            if run and (end is None or (len(run) > 1 and self.pieces[index].gap != self.pieces[run[-1][0]].gap)):
                if self._is_list(run):
                    listed.update(run)
                run = []
            if end:
                run.append((index, end))
            index = end or index + 1
        return listed

    def _is_list(self, run: list[tuple[int, int]]) -> bool:
        spans = [self.lines.lines[self.first_line[start] : self.first_line[end]] for start, end in run]
        ends = [[lines[-1][-1] for lines in spans]]
        if run[0][1] - run[0][0] == 2:  # where the upper rows rhyme, these are a poem's lines, paired wrongly
            ends.append([lines[len(lines) // 2 - 1][-1] for lines in spans])
        rhymed = max(sum((0, 0.75, 1)[rhyme_between(*pair)] for pair in pairwise(each)) for each in ends)
        edges = (index for index in (run[0][0], run[-1][1]) if 0 < index < len(self.pieces))
        is_block = not any(self._is_inside_verse(index) for index in edges)
        differ = len({tuple(map(len, lines)) for lines in spans}) > 1
        return len(run) >= (5 if not is_block else 2 if differ else 3) and rhymed < (len(run) - 1) / 3

    def _is_inside_verse(self, index: int) -> bool:
        above, piece = self.pieces[index - 1], self.pieces[index]
        return (
            not piece.gap
            and above.verse < above.skip
            and piece.verse < piece.skip
            and min(above.heading, piece.heading) > 0
        )

    def _is_couplet(self, start: int, end: int) -> bool:
        pieces = self.pieces[start:end]
        if any(not piece.lines or piece.verse > 3 for piece in pieces) or (len(pieces) == 2 and pieces[1].gap):
            return False
        return is_couplet(self.lines.lines[self.first_line[start] : self.first_line[end]], ";" in pieces[0].text)

    def _ends(self, start: int) -> set[int]:
        """Where a poem from here may end: anywhere soon, or at one of the next natural stops."""
        count = len(self.pieces)
        wall = bisect_right(self.walls, start)
        stops = [*self.walls[wall : wall + 2], count][:2]
        near = bisect_right(self.first_line, self.first_line[start] + SHORT)
        near = min(near, bisect_left(self.inside, self.inside[start + 1] + _BREAK))  # past a break, only at stops
        ends = {start + 1, *range(start + 1, near), *stops}
        ends.update(bisect_left(self.first_line, line) for line in self.lines.long_tune_ends(self.first_line[start]))
        for marks in (self.seams, self.headings):
            place = bisect_right(marks, start)
            ends.update(marks[place : place + 3])
        return {end for end in ends if end <= stops[-1]}

    def _poem_cost(self, start: int, end: int, habits: _Habits) -> float:
        first, last = self.first_line[start], self.first_line[end]
        cost = self.verse[end] - self.verse[start]
        if cost >= 1e3 or not self.pieces[start].lines or not self.pieces[end - 1].lines:
            return inf
        if (start, end) in self.listed:
            return _LISTED_COUPLET
        if self.pieces[end - 1].text.endswith((",", "、")) and end < len(self.pieces):
            cost += 4.0
        inside = self.inside[end] - self.inside[start + 1]
        inside += sum(extra * self._seams_in(kind, start, end) for kind, extra in habits.stanzas.items())
        as_tune = self.lines.tune_cost(first, last)
        if self.size[last] - self.size[first] in self.tune_sizes.get(start, ()):
            return cost + min(as_tune, self.lines.cost(first, last) - 3.0, 1.0 - (last - first)) + min(inside, 2.0)
        even = as_tune < inf and is_even(self.lines.lines[first:last])
        whole = self.lines.cost(first, last)
        if not self.titled[start] and not self.pieces[start].row.count:
            # With nothing to hold them together, quatrains on different rhymes are as likely to be separate poems.
            whole = max(whole, self.lines.as_quatrains(first, last, _TIGHT) + _AS_GOOD / 2)
        return cost + min(whole + inside, as_tune + (inside if even else min(inside, 2.0)))

    def _seams_in(self, kind: Opening, start: int, end: int) -> int:
        return self.seam_counts[kind][end] - self.seam_counts[kind][start + 1]

    def _opening(self, start: int, headed: bool) -> Opening:
        piece = self.pieces[start]
        if headed or piece.row.count:
            return "headed"
        return self.kinds[start] if start and self.pieces[start - 1].is_verse_like else "apart"

    def _steps(
        self, start: int, cost: float, headed: bool, poems: dict[int, float], prices: dict[Opening, float]
    ) -> Iterator[tuple[_Step, bool]]:
        """Each way on from here, and whether a heading is waiting after it."""
        piece = self.pieces[start]
        further = _FURTHER_HEADING if headed and piece.heading > 0 else 0.0
        yield _Step(cost + piece.heading + further, Part("heading", start, start + 1), headed), True
        yield _Step(cost + piece.skip, Part("skip", start, start + 1), headed), headed
        opening = self._opening(start, headed)
        cost += prices[opening] if start else 0.0
        if opening != "headed" and start and self.titled[start] and self.titled[start - 1]:
            cost += 0.0 if start in self.list_items else 1.5 if opening == "apart" else 5.0
        elif opening != "headed" and self.in_series[start]:
            cost -= prices[opening]
        if opening == "tight" and self.lines.keeps_rhyme(self.first_line[start]):
            cost += 4.0
        for end, poem in poems.items():
            yield _Step(cost + poem, Part("verse", start, end), headed), False

    def solve(self, habits: _Habits) -> Division:
        count, prices = len(self.pieces), habits.prices()
        # best[2 * piece + headed] is the cheapest step that arrives there, and second the runner-up.
        best: list[_Step | None] = [None] * (2 * count + 2)
        second: list[_Step | None] = [None] * (2 * count + 2)
        best[0] = _Step(0.0, Part("skip", 0, 0), False)
        for start in range(count):
            arrivals = [(headed, step.cost) for headed in (False, True) if (step := best[2 * start + headed])]
            poems = {end: self._poem_cost(start, end, habits) for end in sorted(self._ends(start))} if arrivals else {}
            for headed, cost in arrivals:
                for step, waiting in self._steps(start, cost, headed, poems, prices):
                    node = 2 * step.part.end + waiting
                    leader, runner_up = best[node], second[node]
                    if step.cost < (leader.cost if leader else inf):
                        best[node], second[node] = step, leader
                    elif step.cost < (runner_up.cost if runner_up else inf):
                        second[node] = step
        return _trace_back(best, second, 2 * count)

    def habits(self, parts: list[Part]) -> _Habits | None:
        """None if there are too few poems to tell."""
        openings: Counter[Opening] = Counter()
        stanzas: Counter[Opening] = Counter()
        headed = False
        for part in parts:
            if part.kind == "verse":
                openings[self._opening(part.start, headed)] += 1
                stanzas.update(kind for kind in _SEAMS if self._seams_in(kind, part.start, part.end))
            headed = part.kind == "heading" or (headed and part.kind == "skip")
        if openings.total() < 3:
            return None
        odds = {kind: (openings[kind] + 1) / (stanzas[kind] + 1) for kind in _SEAMS}
        return _Habits(openings, {kind: min(3.0, 1.5 * log(each)) for kind, each in odds.items() if each > 1})


def _trace_back(best: list[_Step | None], second: list[_Step | None], last: int) -> Division:
    path: dict[int, _Step] = {}
    node = last
    while node and (step := best[node]):
        path[node] = step
        node = 2 * step.part.start + step.headed
    parts = [step.part for step in reversed(path.values())]
    poems = {part for part in parts if part.kind == "verse"}
    rivals: list[tuple[int, int]] = []
    for node, step in path.items():
        rival, end = second[node], step.part.end
        if rival is None or rival.cost - step.cost >= _AS_GOOD or (rivals and end > rivals[-1][0]):
            continue
        differs = step.part.kind == "verse" and step.part != rival.part
        while rival:
            differs = differs or (rival.part.kind == "verse" and rival.part not in poems)
            start, before = rival.part.start, 2 * rival.part.start + rival.headed
            rival = None if before in path or not before else best[before]
        if differs:
            rivals.append((start, end))
    return Division(parts, rivals[::-1])
