"""What a file's blank rows, numbers and titles say about where its poems begin."""

from bisect import bisect_left, bisect_right
from itertools import accumulate, pairwise
from typing import Literal

from poetgen.corpus.plain.headings import is_collection
from poetgen.corpus.plain.pieces import Piece
from poetgen.corpus.plain.rows import RULE
from poetgen.corpus.plain.shapes import Lines, even_length, is_oblique
from poetgen.verse.forms import named_form, variants

Opening = Literal["headed", "apart", "next row", "tight"]  # what comes between a poem and the one before

# What a seam costs inside a poem.
_STANZA = 1.0  # the rhyme carries on
_STANZA_UNDER_TITLE = 2.5
_UNLIKE_HALVES = 2.8  # about what one 律诗 gains over two 绝句
_STRAY_COUPLET = 6.0
BREAK = 8.0

_LONGEST_TITLED = 130  # lines; a longer run under one title is more likely a collection


class Page:
    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces = pieces
        self.first_line = [0, *accumulate(len(piece.lines) for piece in pieces)]
        self.lines = Lines([line for piece in pieces for line in piece.lines])
        self.kinds = [self._break_above(index) for index in range(len(pieces))]
        self.seams = [index for index, kind in enumerate(self.kinds) if index and kind != "tight"]
        self.titled, self.in_series = self._under_titles()
        self.tune_sizes = self._tune_sizes()
        # Runs of pieces that could be two poems on one rhyme, and whether they look like one poem.
        self.halves: dict[tuple[int, int], bool] = {}
        self.inside_costs = self._inside_costs()

    def lines_in(self, start: int, end: int) -> list[str]:
        return self.lines.lines[self.first_line[start] : self.first_line[end]]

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
                costs[index] += 1.5 if above.row.count else BREAK
        return costs

    def _seam_cost(self, index: int, bounds: list[int], number: int) -> float:
        """`bounds` are the lines at which the blocks between seams begin, and this seam is at bounds[number]."""
        start, middle, end = bounds[number - 1 : number + 2]
        if self.pieces[index].gap >= RULE or start == middle or middle == end:
            return BREAK
        above = self.lines.lines[max(start, middle - 4) : middle]
        below = self.lines.lines[middle : min(end, middle + 4)]
        length = even_length(above + below)
        if not length and 0 != even_length(above) != even_length(below) != 0:
            return BREAK
        carries_on = self.lines.carries_on(start, middle, end)
        if self.titled[index]:
            return _STANZA if carries_on else _STANZA_UNDER_TITLE
        if max(middle - start, end - middle) <= 2:  # a couplet to a stanza
            return _STANZA if carries_on else _STRAY_COUPLET
        if length and (end - start) % 2 and end - start > 8:  # one of two poems has lost a line
            return BREAK
        # Three like blocks on one rhyme are poems written to it, rather than stanzas.
        neighbours = (
            bounds[other - 1 : other + 2] for other in (number - 1, number + 1) if 0 < other < len(bounds) - 1
        )
        in_series = any(b - a == c - b == end - middle and self.lines.carries_on(a, b, c) for a, b, c in neighbours)
        if in_series or not carries_on:
            return BREAK
        # Two quatrains on one rhyme are the halves of a 律诗 if the couplets that meet are parallel.
        if not length or not {middle - start, end - middle} <= {4, 8}:
            return _STANZA
        quatrains = end - start == 8
        oblique = is_oblique(above[-1][-1]) or is_oblique(below[-1][-1])
        likely_whole = quatrains and (oblique or self.lines.are_halves(start, middle, end))
        self.halves[bisect_right(self.first_line, start) - 1, bisect_left(self.first_line, end)] = likely_whole
        return _UNLIKE_HALVES if quatrains and not likely_whole else _STANZA

    def _mistyped_poems(self) -> set[int]:
        """The pieces of each 绝句 or 律诗 in bare rows, where a line that is a character out looks like a title."""
        found: set[int] = set()
        for start, end in pairwise([0, *self.seams, len(self.pieces)]):
            bare = end - start in (4, 8) and all(len(p.lines) == 1 and p.verse < 3 for p in self.pieces[start:end])
            if bare and even_length(self.lines_in(start, end)) in (5, 7):
                found.update(range(start, end))
        return found

    def _under_titles(self) -> tuple[list[bool], list[bool]]:
        """Whether each piece is below the title of one poem, and whether below one that promises several."""
        titled, in_series = [False] * len(self.pieces), [False] * len(self.pieces)
        verse = self._mistyped_poems()
        marks = [index for index, piece in enumerate(self.pieces) if piece.heading <= 0 and index not in verse]
        top = 0  # of this run of headings
        for number, (index, following) in enumerate(pairwise([*marks, len(self.pieces)])):
            if number == 0 or marks[number - 1] != index - 1:
                top = index
            below = [True] * (following - index - 1)
            if not below or self.first_line[following] - self.first_line[index] > _LONGEST_TITLED:
                continue
            if any(is_collection(piece.text) for piece in self.pieces[max(top, index - 2) : index + 1]):
                in_series[index + 2 : following] = below[1:]
            elif not self.pieces[index + 1].gap or len(marks) > 1:  # otherwise it is the file's title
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
