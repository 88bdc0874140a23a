"""Non-autoregressive generation: one pass, one pass given a latent z, and Mask-Predict (Ghazvininejad et al. 2019).

A pass gives each position a distribution that depends on no other. The rules do tie positions together, so the
likeliest legal poem under that table comes from the usual search loop, with no further pass of the model.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from poetgen.constraints.alphabet import Alphabet
from poetgen.constraints.compile import compile_rules
from poetgen.constraints.demands import Demands
from poetgen.corpus.line_index import LineIndex
from poetgen.engines.bidirectional import BidirectionalModel
from poetgen.engines.interface import Floats, Ints
from poetgen.engines.prompt import Prompt
from poetgen.errors import ConflictError
from poetgen.search.solve import Problem, solve
from poetgen.strategies.beam import BeamSearch

_WIDTH = 3


@dataclass(frozen=True)
class Draft:
    text: str
    confidence: list[float]  # each character's probability when it was last predicted
    predicted: list[int]  # the positions that this round wrote


class _Table:
    """A decoder that ignores what it reads."""

    def __init__(self, table: Floats, width: int) -> None:
        self.rows = iter(np.broadcast_to(table[:, None, None], (len(table), 1, width, table.shape[1])))
        self.logp: Floats = next(self.rows)
        self.states: Floats = np.zeros((1, width, 0))

    def advance(self, parent: Ints, tokens: Ints) -> None:
        self.logp = next(self.rows)


class ParallelWriter:
    def __init__(self, model: BidirectionalModel, lines: LineIndex | None) -> None:
        self.model, self.lines = model, lines
        self.alphabet = Alphabet(model.characters, model.vocabulary.unknown)

    def drafts(self, demands: Demands, prompt: Prompt, z: int | None, rounds: int) -> list[Draft]:
        """Round t of T hides the N(T − t)/T least confident of the N free characters, and predicts them again."""
        size = demands.form.size
        given = compile_rules(demands, self.alphabet, self.lines).fixed
        drafts = [self._fill(replace(demands, fixed=given), prompt, z, [1.0] * size)]
        free = drafts[0].predicted
        for done in range(1, rounds):
            last = drafts[-1]
            hidden = set(sorted(free, key=last.confidence.__getitem__)[: len(free) * (rounds - done) // rounds])
            if not hidden:
                break
            kept = {position: character for position, character in enumerate(last.text) if position not in hidden}
            try:
                drafts.append(self._fill(replace(demands, fixed=kept), prompt, z, last.confidence))
            except ConflictError:  # the kept characters leave nothing but the last draft
                drafts.append(replace(last, predicted=sorted(hidden)))
        return drafts

    def _fill(self, demands: Demands, prompt: Prompt, z: int | None, confidence: Sequence[float]) -> Draft:
        rules = compile_rules(demands, self.alphabet, self.lines)
        table = self.model.predict(prompt, rules.fixed, z)
        problem = Problem(demands.form, [[]] * len(table), rules.constraints, lambda: BeamSearch(_WIDTH))
        (steps,) = solve(lambda heads, width, room: _Table(table, width), [problem])
        if isinstance(steps, ConflictError):
            raise steps
        tokens = steps[-1].tokens[0].tolist()
        predicted = [position for position in range(len(tokens)) if position not in demands.fixed]
        return Draft(
            "".join(
                rules.fixed.get(position) or self.alphabet.characters[token] for position, token in enumerate(tokens)
            ),
            [float(np.exp(table[at, token])) if at in predicted else confidence[at] for at, token in enumerate(tokens)],
            predicted,
        )
