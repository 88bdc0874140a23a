"""A charge for a line that is one character from a corpus line. The masks bar only the line itself."""

from dataclasses import dataclass

import numpy as np

from poetgen.corpus.line_index import character_hashes
from poetgen.engines.interface import Floats, Ints
from poetgen.scorers.base import Scorer, Term
from poetgen.search.steps import Beam
from poetgen.search.strategy import Search

_SHORTEST = 7  # characters; shorter lines come that close by chance
_RIVALS = 12


@dataclass(frozen=True)
class NearCopy(Scorer):
    """The index cannot be asked about every character at every place, since it errs now and then. But a line that the
    model remembers has likely characters, so only the likeliest at each place are tried."""

    weight: float = 20.0  # nearly a point of the critic's, over a 七绝

    name = "copy"

    def start(self, search: Search) -> Term | None:
        index, form, code_points = search.model.lines, search.spec.form, search.alphabet.code_points
        if index is None or search.spec.level == "none" or form.real_lines or max(form.lengths) < _SHORTEST:
            return None
        count = min(_RIVALS, len(code_points))
        likeliest: dict[bytes, Ints] = {}  # a prefix -> the tokens most likely to follow it

        def term(beam: Beam) -> Floats | None:
            line, column = form.places[beam.position]
            if form.lengths[line] < _SHORTEST:
                return None
            finals = np.argpartition(beam.logp, -count)[:, -count:].copy()  # [B, K]
            likeliest.update(zip((row.tobytes() for row in beam.tokens), finals, strict=True))
            if column < form.lengths[line] - 1:
                return None
            start, columns = form.starts[line], np.arange(column)
            own = character_hashes(code_points[beam.tokens[:, start:]], columns)  # [B, column]
            whole = own.sum(1, keepdims=True) + character_hashes(code_points[finals], column)  # [B, K]
            rivals = np.array(
                [[likeliest.get(row[: start + at].tobytes(), finals[0]) for at in columns] for row in beam.tokens]
            )  # [B, column, K]; a dead slot has no record
            changes = character_hashes(code_points[rivals], columns[:, None]) - own[:, :, None]
            near = index.holds(whole[:, :, None, None] + changes[:, None]).any((2, 3))  # [B, K]
            merit = np.zeros_like(beam.logp)
            np.put_along_axis(merit, finals, -self.weight * near, 1)
            merit[index.holds(whole).any(1)] = -self.weight  # whatever ends the line, the rest of it is copied
            return merit

        return term
