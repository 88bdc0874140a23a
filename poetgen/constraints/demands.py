"""What a poem must satisfy."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from poetgen.verse.books import Book
from poetgen.verse.forms import Form


@dataclass(frozen=True)
class Demands:
    form: Form
    book: Book
    level: str = "strict"
    order: str | None = None
    rhyme: str | None = None
    fixed: Mapping[int, str] = field(default_factory=dict)
    excused: frozenset[int] = frozenset()  # fixed positions that need not rhyme: a name cannot be changed
    keywords: tuple[str, ...] = ()
    repeats: bool = False
