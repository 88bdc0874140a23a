"""集句: every line is a real line, each from a different poem, and the whole is regular."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from poetgen.constraints.alphabet import Alphabet
from poetgen.constraints.base import Constraint, ConstraintFactory
from poetgen.constraints.cento_plans import Plan, Planner, members
from poetgen.constraints.cento_pool import fitting_lines
from poetgen.corpus.library import RealLine, open_library
from poetgen.engines.interface import Ints, Mask
from poetgen.errors import ConflictError
from poetgen.language import _
from poetgen.parts import register
from poetgen.spec import Spec

Tokens = tuple[int, ...]

_FIRST_POOL = 60  # lines for each line of the poem. The pool doubles until it leaves the search enough choice.
_ENOUGH_SCHEMES = 8


class RealLines:
    """A trie over the lines that can come next. A line is offered only with a whole poem that it leads to, so the
    search cannot be stranded. That is why this one mask stands in for those of tone, rhyme, repeats and keywords."""

    name = _("real line")

    def __init__(self, planner: Planner, alphabet: Alphabet) -> None:
        self.planner, self.size = planner, alphabet.size
        self.length = planner.spec.form.lengths[0]
        self.spellings = [tuple(alphabet.ids[each] for each in line.text) for line in planner.lines]
        self._indices = {spelling: index for index, spelling in enumerate(self.spellings)}
        self._plans: dict[Plan, Plan | None] = {(): planner.plan(())}
        self._tries: dict[Plan, dict[Tokens, list[int]]] = {}

    def allowed(self, tokens: Ints) -> Mask:
        mask = np.zeros((len(tokens), self.size), bool)
        start = tokens.shape[1] - tokens.shape[1] % self.length
        for row, written in enumerate(tokens.tolist()):
            chosen = self._chosen(written[:start])
            if self._plans.get(chosen):  # an empty slot of the beam holds anything
                mask[row, self._trie(chosen).get(tuple(written[start:]), [])] = True
        return mask

    def sources(self, tokens: list[int]) -> list[RealLine]:
        return [self.planner.lines[index] for index in self._chosen(tokens)]

    def _chosen(self, tokens: list[int]) -> Plan:
        lines = (tuple(tokens[start : start + self.length]) for start in range(0, len(tokens), self.length))
        return tuple(self._indices.get(line, -1) for line in lines)

    def _trie(self, chosen: Plan) -> dict[Tokens, list[int]]:
        """The beginning of a line -> its next tokens."""
        if chosen not in self._tries:
            trie, known = defaultdict(list), self._plans[chosen]
            for index in members(self.planner.followers(chosen)):
                longer = (*chosen, index)
                self._plans[longer] = known if known and known[: len(longer)] == longer else self.planner.plan(longer)
                if self._plans[longer]:
                    for column, token in enumerate(self.spellings[index]):
                        trie[self.spellings[index][:column]].append(token)
            self._tries[chosen] = trie
        return self._tries[chosen]


def _planner(spec: Spec, lines: list[RealLine]) -> Planner:
    """Over as few of the most fitting lines as will do."""
    size = _FIRST_POOL * len(spec.form.lengths)
    enough = 1 if spec.level == "none" or spec.rhyme or spec.fixed else _ENOUGH_SCHEMES
    while len((planner := Planner(spec, lines[:size])).schemes) < enough and size < len(lines):
        size *= 2
    return planner


def _conflict(spec: Spec, planner: Planner) -> ConflictError:
    length = spec.form.lengths[0]
    for word in spec.keywords:
        if not any(word in line.text for line in planner.lines):
            return ConflictError(
                _(
                    "No real line of {length} characters has {word}. For a subject, use --about.",
                    length=length,
                    word=word,
                )
            )
    for number in range(len(spec.form.lengths)):
        if not planner.with_given(number):
            return ConflictError(
                _(
                    "No real line has your characters for line {line}. `poetgen similar` finds the nearest.",
                    line=number + 1,
                )
            )
    return ConflictError(_("The real lines that fit make no regular poem. Ask for less, or use --rules standard."))


@register
@dataclass(frozen=True)
class Cento(ConstraintFactory):
    name = _("real lines")

    def build(self, spec: Spec, alphabet: Alphabet) -> RealLines | None:
        if not spec.form.real_lines:
            return None
        with open_library() as library:
            lines = [line for line in fitting_lines(library, spec) if all(each in alphabet.ids for each in line.text)]
        planner = _planner(spec, lines)
        if not planner.schemes:
            raise _conflict(spec, planner)
        return RealLines(planner, alphabet)


def sources_of(constraints: Iterable[Constraint], tokens: list[int]) -> list[dict[str, str]]:
    """Of each line, if the poem is a 集句."""
    return [line.to_json() for each in constraints if isinstance(each, RealLines) for line in each.sources(tokens)]
