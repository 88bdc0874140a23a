"""Fix keywords in advance, for when the search cannot be left to choose their places."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice

from poetgen.constraints.given import BROKEN, RARE, least_cost
from poetgen.constraints.lattice import Lattice
from poetgen.errors import ConflictError
from poetgen.language import _
from poetgen.verse.books import Book
from poetgen.verse.rules import can_be_word

Fixed = Mapping[int, str]

_MOST_TRIALS = 4000


class Pinner:
    """A search with backtracking. A place must break no tone and no rhyme that the user's characters leave whole."""

    def __init__(self, lattice: Lattice, book: Book, rhymes: Callable[[Fixed], bool]) -> None:
        """`rhymes` says whether the rhymes among some fixed characters agree."""
        self.form, self.book, self.lattice, self.rhymes = lattice.form, book, lattice, rhymes
        self.echoes = self.form.echoed_positions()
        self.trials = 0

    def pin(self, words: Sequence[str], fixed: Fixed) -> dict[int, str]:
        for word in words:
            self._check_alone(word, fixed)
        for placed in islice(self._placements(sorted(words, key=len, reverse=True), fixed), 1):
            return dict(placed)
        raise ConflictError(
            _(
                "The keywords {names} cannot all stand in one {form}. Remove one of them.",
                names=" ".join(words),
                form=self.form.name,
            )
        )

    def _check_alone(self, word: str, fixed: Fixed) -> None:
        name = self.form.name
        if not self._room(word, fixed):
            if fixed:
                raise ConflictError(
                    _(
                        "The keyword {word} has no room in one line of a {name} beside the fixed characters.",
                        word=word,
                        name=name,
                    )
                )
            raise ConflictError(_("The keyword {word} has no room within one line of a {name}.", word=word, name=name))
        if next(self._places(word, fixed), None) is None:
            tones = "".join({"P": "平", "Z": "仄"}.get(listed, "中") for _, listed in self.book.tones_in_line(word))
            if fixed:
                raise ConflictError(
                    _(
                        "The keyword {word} ({tones}) suits the tones and rhyme of no blank in this {name}.",
                        word=word,
                        tones=tones,
                        name=name,
                    )
                )
            raise ConflictError(
                _(
                    "The tones of the keyword {word} ({tones}) suit no place in a {name}.",
                    word=word,
                    tones=tones,
                    name=name,
                )
            )

    def _placements(self, words: Sequence[str], fixed: Fixed) -> Iterator[Fixed]:
        if not words:
            yield fixed
            return
        for placed in self._places(words[0], fixed):
            if self.trials > _MOST_TRIALS:
                return
            yield from self._placements(words[1:], placed)

    def _room(self, word: str, fixed: Fixed) -> list[int]:
        form = self.form
        return [
            start
            for start, (line, column) in enumerate(form.places)
            if column + len(word) <= form.lengths[line]
            and all(
                fixed.get(at, each) == each and (at in fixed or at not in self.echoes)
                for at, each in enumerate(word, start)
            )
        ]

    def _places(self, word: str, fixed: Fixed) -> Iterator[Fixed]:
        """The best first: in the line's phrasing, by a usual reading, clear of the rhyme and of other fixed words."""
        form, before = self.form, least_cost(self.lattice, self.book, fixed)
        crowded = {form.places[position][0] for position in fixed}
        options = []
        for start in self._room(word, fixed):
            self.trials += 1
            placed = {**fixed, **dict(enumerate(word, start))}
            line, column = form.places[start]
            cost = least_cost(self.lattice, self.book, placed) - before
            if cost < BROKEN / 2:
                straddles = not can_be_word(column, len(word), form.lengths[line])
                last = column + len(word) == form.lengths[line]
                options.append(((straddles, cost // RARE, last, line in crowded, start), placed))
        for (_straddles, _cost, last, *_ties), placed in sorted(options, key=lambda option: option[0]):
            if not last or self.rhymes(placed):
                yield placed
