"""A poem in progress: its lines so far, suggestions for one of them, and the way back."""

from dataclasses import replace

from poetgen.errors import ConflictError, PoetgenError
from poetgen.language import _
from poetgen.poem import Poem
from poetgen.poet import Poet
from poetgen.request import Request
from poetgen.resolving.parts import choose_parts
from poetgen.seeds import derive_seed
from poetgen.spec import Spec
from poetgen.text.script import simplify
from poetgen.verse.judging import judge
from poetgen.verse.shapes import single_line
from poetgen.verse.template import BLANK, read_template

_SUGGESTIONS = 5
_DRAFTS_EACH = 8  # a narrow search for each suggestion, so that a few come in about a second


class Draft:
    def __init__(self, poet: Poet, request: Request, spec: Spec) -> None:
        self.poet, self.request, self.spec = poet, request, spec
        self.form, self.book, self.seed, self.notes = spec.form, spec.book, spec.seed, spec.notes
        self.searches = 0
        # An acrostic stays in the spec, and not in the lines.
        typed = {position: each for position, each in spec.typed.items() if position not in spec.excused}
        self.from_template = self.form.split("".join(typed.get(position, BLANK) for position in range(self.form.size)))
        self.lines = list(self.from_template)
        self.history: list[list[str]] = []

    @property
    def text(self) -> str:
        return self.form.lay_out([line.replace(BLANK, "□") for line in self.lines])

    def first_open(self) -> int | None:
        return next((number for number, line in enumerate(self.lines) if BLANK in line), None)

    def read_line(self, number: int, typed: str) -> str:
        """What the user typed for a line, with blanks for what it leaves out."""
        length = self.form.lengths[number]
        fixed = read_template(typed, replace(single_line(length), name=_("line {line}", line=number + 1)))
        return "".join(fixed.get(column, BLANK) for column in range(length))

    def suggest(self, number: int, pattern: str | None, seen: set[str]) -> list[str]:
        """Each comes from a whole poem that fits the other lines, so none leads to a dead end."""
        lines = self._with(number, pattern or self.from_template[number])
        found: dict[str, None] = {}
        for temperature in (0.9, 1.2):  # hotter, if the first try mostly repeats itself
            poems = self._complete(lines, n=_SUGGESTIONS + 1, beam_size=_DRAFTS_EACH, temperature=temperature)
            found |= dict.fromkeys(poem.lines[number] for poem in poems if poem.lines[number] not in seen)
            if len(found) >= _SUGGESTIONS - 1:
                break
        return list(found)[:_SUGGESTIONS]

    def put(self, number: int, line: str, own: bool = False) -> list[str]:
        """Set a line. For the user's `own`, returns the rules that it newly breaks, or refuses a conflict."""
        lines = self._with(number, line)
        faults = []
        if own:
            self._complete(lines, beam_size=2)  # raises if the poem could not be finished
            before = self._remarks(self._with(number, self.from_template[number]))
            faults = [remark for remark in self._remarks(lines) if remark not in before]
        self._remember(lines)
        return faults

    def finish(self) -> None:
        if self.first_open() is not None:
            self._remember(self._complete(self.lines)[0].lines)

    def undo(self) -> None:
        if not self.history:
            raise PoetgenError(_("There is nothing to undo."))
        self.lines = self.history.pop()

    def _remarks(self, lines: list[str]) -> list[str]:
        if self.spec.level == "none":
            return []
        return judge(lines, self.form, self.spec.level, self.book).remarks()

    def _with(self, number: int, line: str) -> list[str]:
        return [*self.lines[:number], line, *self.lines[number + 1 :]]

    def _remember(self, lines: list[str]) -> None:
        self.history.append(self.lines)
        self.lines = lines

    def _complete(
        self, lines: list[str], n: int = 1, beam_size: int | None = None, temperature: float | None = None
    ) -> list[Poem]:
        self.searches += 1
        spec, text = self.spec, "".join(lines)
        plain = simplify(text)
        written = {position: plain[position] for position in range(len(text)) if text[position] != BLANK}
        for position in spec.excused & written.keys():
            if written[position] != simplify(spec.fixed[position]) and position in spec.typed:
                place = self.form.describe(position)
                raise ConflictError(
                    _(
                        "The request puts {typed} at {place}, not {character}.",
                        typed=spec.typed[position],
                        place=place,
                        character=text[position],
                    )
                )
        kept = {position: spec.fixed[position] for position in spec.excused if position in spec.typed}
        options = {"beam_size": beam_size, "temperature": temperature}
        strategy, __, __ = choose_parts(replace(self.request, n=n, options=options))
        spec = replace(
            spec,
            fixed=dict(sorted({**spec.fixed, **written, **kept}.items())),
            typed={**spec.typed, **{position: text[position] for position in written}},
            strategy=strategy,
            n=n,
            seed=derive_seed(self.seed, self.searches),
        )
        return self.poet.write(spec).poems
