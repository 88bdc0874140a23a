"""No line is a line of the corpus."""

from collections.abc import Mapping

import numpy as np

from poetgen.constraints.alphabet import Alphabet
from poetgen.corpus.line_index import MIN_LINE, LineIndex, character_hashes
from poetgen.engines.interface import Ints, Mask
from poetgen.language import _
from poetgen.verse.form import Form

_LINES_AT_ONCE = 16_000  # so that the work stays in the processor's cache


class Originality:
    """At a line's last free position, try every legal character there against the index."""

    name = _("probable copy")

    def __init__(
        self,
        form: Form,
        alphabet: Alphabet,
        index: LineIndex,
        fixed: Mapping[int, str],
        echoes: Mapping[int, int],
        keywords: list[int],
    ) -> None:
        self.form, self.code_points, self.index, self.fixed = form, alphabet.code_points, index, fixed
        self.last_free = set()
        for start, end in zip(form.starts, form.starts[1:], strict=False):
            free = [position for position in range(start, end) if position not in fixed and position not in echoes]
            if free and end - start >= MIN_LINE:
                self.last_free.add(free[-1])
        self.echoes, self.keywords = echoes, keywords
        self.is_keyword = np.zeros(alphabet.size, bool)
        self.is_keyword[keywords] = True

    def allowed(self, tokens: Ints) -> Mask | None:
        return self.allowed_among(tokens, np.ones((len(tokens), len(self.code_points)), bool))

    def allowed_among(self, tokens: Ints, legal: Mask) -> Mask | None:
        position = tokens.shape[1]
        if position not in self.last_free:
            return None
        line, column = self.form.places[position]
        start, length = position - column, self.form.lengths[line]
        text = np.zeros((len(tokens), length), np.int64)
        text[:, :column] = self.code_points[tokens[:, start:]]
        for place in range(length):
            if start + place in self.fixed:
                text[:, place] = ord(self.fixed[start + place])
            elif place > column:  # an echo, of a character that is already written or else of this one
                source = self.echoes[start + place]
                text[:, place] = self.code_points[tokens[:, source]] if source < position else 0
        others = np.delete(character_hashes(text, np.arange(length)), column, axis=1).sum(1, dtype=np.uint64)
        distinct, inverse = np.unique(others, return_inverse=True)
        tried = np.flatnonzero(legal.any(0))
        endings = character_hashes(self.code_points[tried], column)
        pieces = np.array_split(distinct, 1 + len(distinct) * len(tried) // _LINES_AT_ONCE)
        copied = np.concatenate([self.index.holds(piece[:, None] + endings) for piece in pieces])
        mask = np.ones_like(legal)
        mask[:, tried] = ~copied[inverse]
        if self.keywords:  # a line made only of the user's characters and keywords is the user's to have
            free = [at for at in range(start, position) if at not in self.fixed]
            mask[:, self.keywords] |= self.is_keyword[tokens[:, free]].all(1, keepdims=True)
        return mask
