"""Merit for the wording: neither worn nor forced."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from poetgen.constraints.alphabet import Alphabet
from poetgen.corpus.labels import GREETINGS
from poetgen.corpus.phrases import pair_counts
from poetgen.engines.interface import Floats, Ints
from poetgen.scorers.base import Scorer, Term
from poetgen.search.steps import Beam
from poetgen.search.strategy import Search

_FRESH = 100  # a pair that the corpus has this often or less is not worn at all
_UNSURPRISING = 4.0  # nats


class _Pairs:
    """The corpus's commoner pairs of characters, as tokens, in the order of the first."""

    def __init__(self, alphabet: Alphabet) -> None:
        counts = pair_counts()
        tokens = np.full(0x110000, -1, np.int32)
        tokens[alphabet.code_points[alphabet.is_character]] = np.flatnonzero(alphabet.is_character)
        first, second = tokens[np.frombuffer("".join(counts).encode("utf-32-le"), "<u4")].reshape(-1, 2).T
        known = np.flatnonzero((first >= 0) & (second >= 0))
        order = known[np.argsort(first[known], kind="stable")]
        self.second = second[order]
        self.wear = np.log(np.maximum(np.fromiter(counts.values(), np.float32)[order], _FRESH) / _FRESH)
        self.starts = np.searchsorted(first[order], np.arange(alphabet.size + 1))

    def after(self, tokens: Ints) -> tuple[Ints, Ints]:
        """tokens: [B] -> the row and the index of every pair that begins with a row's token."""
        spans = [np.arange(self.starts[token], self.starts[token + 1]) for token in tokens]
        return np.repeat(np.arange(len(tokens)), list(map(len, spans))), np.concatenate(spans)


_pairs = lru_cache(maxsize=4)(_Pairs)


@dataclass(frozen=True)
class Fresh(Scorer):
    """A charge for reduplication and, except in a greeting, for stock pairs, by the log of how common they are."""

    weight: float = 0.5
    doubled: float = 1.0

    name = "fresh"

    def start(self, search: Search) -> Term:
        weight = 0.0 if search.prompt.occasion in GREETINGS else self.weight
        pairs, places = _pairs(search.alphabet), search.spec.form.places

        def term(beam: Beam) -> Floats | None:
            if not places[beam.position][1]:
                return None
            merit, last = np.zeros_like(beam.logp), beam.tokens[:, -1]
            rows, found = pairs.after(last)
            merit[rows, pairs.second[found]] = -weight * pairs.wear[found]
            merit[np.arange(len(last)), last] -= self.doubled
            return merit

        return term


@dataclass(frozen=True)
class Natural(Scorer):
    """A charge for a character that surprises the model, and for a line that ends in no word that poets use."""

    surprise: float = 0.7
    no_word: float = 2.0

    name = "natural"

    def start(self, search: Search) -> Term:
        pairs, form = _pairs(search.alphabet), search.spec.form

        def term(beam: Beam) -> Floats:
            merit = np.minimum(beam.logp + _UNSURPRISING, 0)
            merit *= self.surprise
            line, column = form.places[beam.position]
            if 0 < column == form.lengths[line] - 1:
                rows, found = pairs.after(beam.tokens[:, -1])
                merit -= self.no_word
                merit[rows, pairs.second[found]] += self.no_word
            return merit

        return term
