"""Each character of an acrostic begins a real word."""

from dataclasses import dataclass

import numpy as np

from poetgen.constraints.alphabet import LEVEL, OBLIQUE, Alphabet
from poetgen.constraints.avoided import Avoided
from poetgen.constraints.base import ConstraintFactory
from poetgen.constraints.verse import verse_rules
from poetgen.engines.interface import Ints, Mask
from poetgen.language import _
from poetgen.parts import register
from poetgen.spec import Spec


class Openings:
    """It gives way wherever the other rules leave no word, so it never strands a hypothesis."""

    name = _("no word")

    def __init__(self, spec: Spec, alphabet: Alphabet) -> None:
        self.others = [*verse_rules(spec, alphabet, None).constraints, Avoided(spec, alphabet)]
        self.words: dict[int, Mask] = {}  # [V], by the position of the word's second character
        for position, seconds in spec.openings.items():
            if position not in spec.fixed:
                self.words[position] = np.zeros(alphabet.size, bool)
                usable = (each for each in seconds if each in alphabet.ids and each not in spec.avoid)
                self.words[position][[alphabet.ids[each] for each in usable]] = True
        self.first_tone = self._first_tone(spec, alphabet)

    def _first_tone(self, spec: Spec, alphabet: Alphabet) -> Mask | None:
        """[V]. In regulated verse the poem's second character settles every line's second (对 and 粘), so it takes the
        tone that leaves more of the lines a word."""
        if not spec.form.orders or spec.level == "none" or spec.order or 1 in spec.fixed:
            return None
        tones = alphabet.sounds(spec.book).tones

        def lines_served(first: int) -> int:
            places = {spec.form.places[position]: words for position, words in self.words.items()}
            return sum(
                bool((tones[words] & (first if line % 4 in (0, 3) else LEVEL + OBLIQUE - first)).any())
                for (line, column), words in places.items()
                if column == 1
            )

        if lines_served(LEVEL) == lines_served(OBLIQUE):
            return None
        mask: Mask = tones == max(LEVEL, OBLIQUE, key=lines_served)
        return mask

    def allowed(self, tokens: Ints) -> Mask | None:
        position = tokens.shape[1]
        wishes = [
            wish for wish in (self.first_tone if position == 1 else None, self.words.get(position)) if wish is not None
        ]
        if not wishes:
            return None
        legal = np.ones((len(tokens), len(wishes[0])), bool)
        for other in self.others:
            if (allowed := other.allowed(tokens)) is not None:
                legal &= allowed
        mask = np.ones_like(legal)
        for wish in wishes:
            mask &= wish | ~(legal & mask & wish).any(1, keepdims=True)
        return mask


@register
@dataclass(frozen=True)
class AcrosticWords(ConstraintFactory):
    name = _("acrostic words")

    def build(self, spec: Spec, alphabet: Alphabet) -> Openings | None:
        # The lines of a 集句 begin with words already.
        return Openings(spec, alphabet) if spec.openings and not spec.form.real_lines else None
