"""What a search needs from a model. P is the number of prompts, B the beam size and V the vocabulary's size."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from poetgen.corpus.line_index import LineIndex
from poetgen.engines.prompt import Prompt

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


class Decoder(Protocol):
    """B hypotheses for each of P prompts."""

    logp: Floats  # [P, B, V], of the next token, under the full softmax
    states: Floats  # [P, B, width], which logp was read from

    def advance(self, parent: Ints, tokens: Ints) -> None:
        """Row b becomes row parent[p, b], and then reads tokens[p, b, :]."""


class LanguageModel(Protocol):
    characters: Sequence[str]  # for each token its Chinese character, or "" if it is anything else
    unknown: int | None  # the token that stands for any other character
    lines: LineIndex | None  # that a poem must not copy

    @property
    def styles(self) -> list[str]: ...

    @property
    def embedding(self) -> Floats: ...

    def glue(self, prompt: Prompt) -> list[list[int]]:
        """For each character of the poem, the tokens that the model reads just before it."""

    def decoder(self, heads: Sequence[Sequence[int]], width: int, steps: int) -> Decoder:
        """Start `width` rows on each head, with room for `steps` more tokens."""
