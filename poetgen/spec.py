"""A request, resolved: all that the constraints, the prompt and the search need to know of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from poetgen.verse.books import Book
from poetgen.verse.form import Form


@dataclass(frozen=True)
class Spec:
    # What the poem must satisfy
    form: Form
    book: Book
    level: str = "strict"
    order: str | None = None
    rhyme: str | None = None
    fixed: Mapping[int, str] = field(default_factory=dict)  # by position, in the model's script
    excused: frozenset[int] = frozenset()  # fixed positions that need not rhyme: a name cannot be changed
    keywords: tuple[str, ...] = ()
    repeats: bool = False
    avoid: frozenset[str] = frozenset()  # words and single characters, outside the fixed positions
    openings: Mapping[int, str] = field(default_factory=dict)  # what makes a word there with the acrostic's character

    # What the model is told
    title: str = ""
    style: str = ""
    occasion: str = ""
    mood: str = ""
    hints: tuple[str, ...] = ()  # words that it is shown as keywords, and need not use
    prompt: str = ""

    # How to search. The types of these parts are defined in the layers above.
    strategy: Any = None  # a Strategy
    constraints: tuple[Any, ...] = ()  # each a Constraint or a ConstraintFactory, beside the rules of verse
    scorers: tuple[Any, ...] = ()  # each a Scorer, beside the strategy's own
    free: bool = False  # text of up to form.size tokens, rather than verse
    length_penalty: float = 0.0
    n: int = 1
    seed: int = 0

    # How to show the result
    typed: Mapping[int, str] = field(default_factory=dict)  # the fixed characters as the user typed them
    typed_keywords: Mapping[str, str] = field(default_factory=dict)  # by their spelling in the model's script
    shown_title: str = ""  # with none, each poem gets one from its own words
    traditional: bool = False
    notes: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ()  # of a command line that gives the same poems
