"""The one place that divides a file into poems: the cheapest path through its pieces.

Each piece is verse, a heading or skipped. A poem costs what its shape, its rhyme and the breaks inside it do. The
search runs twice, since how a file parts most of its poems is evidence about the rest.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from math import inf, log
from typing import Literal, NamedTuple

from poetgen.corpus.plain.couplets import listed_couplets
from poetgen.corpus.plain.page import BREAK, Opening, Page
from poetgen.corpus.plain.pieces import Piece
from poetgen.corpus.plain.shapes import SHORT, even_length

Kind = Literal["verse", "heading", "skip"]

_AS_GOOD = 0.5  # a division within this of the best is reported
_PIECES_FOR_HABITS = 400
# How often each opening comes, as counts to which a file adds its own.
_USUAL: dict[Opening, float] = {"headed": 2.0, "apart": 1.2, "next row": 1.2, "tight": 0.165}
_NEVER = 1e3  # a total cannot hold infinity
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
    if habits:
        return sample.solve(habits)
    # No other poems show how this file parts them.
    doubts = [run for run, whole in sample.page.halves.items() if not whole or Part("verse", *run) not in first.parts]
    return Division(first.parts, first.rivals or doubts)


class _Lattice:
    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces = pieces
        self.page = Page(pieces)
        self.lines, self.first_line = self.page.lines, self.page.first_line
        self.listed = listed_couplets(self.page)
        self.list_items = {start for start, _ in self.listed}
        # Where a long poem may stop: at what may be a heading, and before what is hardly verse.
        self.headings = [index for index, piece in enumerate(pieces) if piece.heading <= 1 or piece.row.count]
        self.walls = [index for index, piece in enumerate(pieces) if piece.verse > min(piece.heading, piece.skip) + 3]
        # Running totals, so that a poem of any length is priced at once.
        self.verse = [0.0, *accumulate(min(piece.verse, _NEVER) for piece in pieces)]
        self.inside = [0.0, *accumulate(self.page.inside_costs)]
        self.seam_counts = {kind: [0, *accumulate(each == kind for each in self.page.kinds)] for kind in _SEAMS}
        self.size = [0, *accumulate(self.lines.lengths)]

    def _ends(self, start: int) -> set[int]:
        """Where a poem from here may end: anywhere soon, or at one of the next natural stops."""
        count = len(self.pieces)
        wall = bisect_right(self.walls, start)
        stops = [*self.walls[wall : wall + 2], count][:2]
        near = bisect_right(self.first_line, self.first_line[start] + SHORT)
        near = min(near, bisect_left(self.inside, self.inside[start + 1] + BREAK))  # past a break, only at stops
        ends = {start + 1, *range(start + 1, near), *stops}
        ends.update(bisect_left(self.first_line, line) for line in self.lines.long_tune_ends(self.first_line[start]))
        for marks in (self.page.seams, self.headings):
            place = bisect_right(marks, start)
            ends.update(marks[place : place + 3])
        return {end for end in ends if end <= stops[-1]}

    def _poem_cost(self, start: int, end: int, habits: _Habits) -> float:
        first, last = self.first_line[start], self.first_line[end]
        cost = self.verse[end] - self.verse[start]
        if cost >= _NEVER or not self.pieces[start].lines or not self.pieces[end - 1].lines:
            return inf
        if self.pieces[end - 1].shares_row:
            return inf
        if (start, end) in self.listed:
            return _LISTED_COUPLET
        if self.pieces[end - 1].text.endswith((",", "、")) and end < len(self.pieces):
            cost += 4.0
        inside = self.inside[end] - self.inside[start + 1]
        inside += sum(extra * self._seams_in(kind, start, end) for kind, extra in habits.stanzas.items())
        as_tune = self.lines.tune_cost(first, last)
        if self.size[last] - self.size[first] in self.page.tune_sizes.get(start, ()):
            return cost + min(as_tune, self.lines.cost(first, last) - 3.0, 1.0 - (last - first)) + min(inside, 2.0)
        even = as_tune < inf and even_length(self.lines.lines[first:last])
        whole = self.lines.cost(first, last)
        if not self.page.titled[start] and not self.pieces[start].row.count:
            # With nothing to hold them together, quatrains on different rhymes are as likely to be separate poems.
            whole = max(whole, self.lines.as_quatrains(first, last, _TIGHT) + _AS_GOOD / 2)
        return cost + min(whole + inside, as_tune + (inside if even else min(inside, 2.0)))

    def _seams_in(self, kind: Opening, start: int, end: int) -> int:
        return self.seam_counts[kind][end] - self.seam_counts[kind][start + 1]

    def _opening(self, start: int, headed: bool) -> Opening:
        piece = self.pieces[start]
        if headed or piece.row.count:
            return "headed"
        return self.page.kinds[start] if start and self.pieces[start - 1].is_verse_like else "apart"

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
        if opening != "headed" and start and self.page.titled[start] and self.page.titled[start - 1]:
            cost += 0.0 if start in self.list_items else 1.5 if opening == "apart" else 5.0
        elif opening != "headed" and self.page.in_series[start]:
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
