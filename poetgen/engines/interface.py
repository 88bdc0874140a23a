"""What a search needs from a model. P is the number of prompts, B the beam size and V the vocabulary's size."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from poetgen.corpus.line_index import LineIndex
from poetgen.engines.prompt import Prompt
from poetgen.engines.vocabulary import Vocabulary

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Encoded = tuple[list[int], list[int]]  # all that the model reads, and the indices of the scored tokens in it
Precision = Literal["exact", "int8"]

PRECISIONS: tuple[Precision, ...] = ("exact", "int8")


class Decoder(Protocol):
    """B hypotheses for each of P prompts. Its arrays are new after each `advance`, and are not to be written to."""

    logp: Floats  # [P, B, V], of the next token, under the full softmax
    states: Floats  # [P, B, width], which logp was read from

    def advance(self, parent: Ints, tokens: Ints) -> None:
        """Row b becomes row parent[p, b], and then reads tokens[p, b, :]."""


@dataclass(frozen=True)
class Reading:
    """One sequence read whole. N is the number of its scored tokens."""

    costs: Floats  # [N], in nats
    middle: Floats  # [N, width], five eighths of the way up the layers, on reading each token; [N, 0] unless asked for
    last: Floats  # [N, width], the same at the top, after the final norm


class Tokenizer(Protocol):
    """Free text, for a search over a model's whole vocabulary."""

    @property
    def end(self) -> int | None:
        """The token that ends a text."""

    @property
    def texts(self) -> Sequence[str]:
        """Each token as it is shown alone."""

    def head(self, prompt: str, steps: int) -> list[int]:
        """What the model reads first. It refuses a prompt that leaves no room for `steps` more tokens."""

    def decode(self, tokens: Sequence[int]) -> str: ...


class Engine(Protocol):
    """A causal model, ready to run."""

    @property
    def folder(self) -> Path | None:
        """Where its other files are."""

    @property
    def vocabulary(self) -> Vocabulary | None:
        """Of a model that poetgen trained."""

    @property
    def tokenizer(self) -> Tokenizer | None:
        """Of a Hugging Face model."""

    @property
    def unknown(self) -> int | None:
        """The token that stands for any other character."""

    @property
    def characters(self) -> Sequence[str]:
        """For each token its Chinese character, or "" if it is anything else."""

    @property
    def lines(self) -> LineIndex | None:
        """The lines that a poem must not copy."""

    @property
    def styles(self) -> list[str]: ...

    @property
    def embedding(self) -> Floats: ...

    def require_verse(self) -> None:
        """Refuses if it has too few Chinese characters to write verse."""

    def glue(self, prompt: Prompt) -> list[list[int]]:
        """For each character of the poem, the tokens that the model reads just before it."""

    def decoder(
        self, heads: Sequence[Sequence[int]], width: int, steps: int, precision: Precision = "exact"
    ) -> Decoder:
        """Start `width` rows on each head, with room for `steps` more tokens. An engine without int8 stays exact."""

    def score(self, rows: Sequence[Encoded], states: bool = False, precision: Precision = "exact") -> list[Reading]:
        """Read any number of sequences whole, in batches."""
