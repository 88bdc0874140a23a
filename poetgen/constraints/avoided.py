"""Words that the poem must not have: the user's, and those that its occasion rules out."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from poetgen.constraints.alphabet import Alphabet
from poetgen.constraints.base import ConstraintFactory
from poetgen.engines.interface import Ints, Mask
from poetgen.language import _
from poetgen.parts import register
from poetgen.spec import Spec


class Avoided:
    """A word is stopped at its last free character, so that it cannot form around the user's own either."""

    name = _("avoided word")

    def __init__(self, spec: Spec, alphabet: Alphabet) -> None:
        self.form, self.fixed = spec.form, spec.fixed
        self.open = np.ones((1, alphabet.size), bool)
        self.open[0, [alphabet.ids[word] for word in spec.avoid if word in alphabet.ids]] = False
        self.ids = alphabet.ids
        self.longer = [word for word in spec.avoid if len(word) > 1]
        self._stops: dict[tuple[int, str], list[Ints]] = {}
        self._longest = max(map(len, self.longer), default=0)

    def allowed(self, tokens: Ints) -> Mask | None:
        position = tokens.shape[1]
        if position in self.fixed:
            return None
        mask = self.open
        for words in self._stopped_at(position):  # [N, k]: k - 1 tokens that are written, and the one to stop
            written = tokens[:, None, position + 1 - words.shape[1] :]
            rows, matches = np.nonzero((written == words[None, :, :-1]).all(-1))
            if len(rows):
                mask = np.repeat(mask, len(tokens), 0) if mask is self.open else mask
                mask[rows, words[matches, -1]] = False
        return mask

    def _stopped_at(self, position: int) -> list[Ints]:
        line, column = self.form.places[position]
        after = "".join(self.fixed.get(at, "_") for at in range(position + 1, self.form.starts[line + 1]))
        key = (min(column, self._longest), after.split("_")[0])
        if key not in self._stops:
            self._stops[key] = self._by_length(self._beginnings(*key))
        return self._stops[key]

    def _beginnings(self, column: int, following: str) -> Iterable[str]:
        """Of each word, the part that could end here with the rest fixed after it."""
        for word in self.longer:
            for size in range(max(1, len(word) - len(following)), min(len(word), column + 1) + 1):
                if following.startswith(word[size:]):
                    yield word[:size]

    def _by_length(self, words: Iterable[str]) -> list[Ints]:
        grouped = defaultdict(list)
        for word in words:
            if all(character in self.ids for character in word):
                grouped[len(word)].append([self.ids[character] for character in word])
        return [np.array(group) for group in grouped.values()]


@register
@dataclass(frozen=True)
class AvoidedWords(ConstraintFactory):
    name = _("avoided words")

    def build(self, spec: Spec, alphabet: Alphabet) -> Avoided | None:
        return Avoided(spec, alphabet) if spec.avoid else None
