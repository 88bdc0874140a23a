"""Plain records of a search, for the renderers and for JSON. No torch."""

from dataclasses import dataclass, field


@dataclass
class Row:
    text: str
    parent: int | None  # an index in the previous step's rows
    group: int
    cost: float
    penalty: float
    key: float
    probability: float  # of the new character, under the full softmax
    rank: int | None = None  # among its siblings, in diverse beam search
    gamma: float | None = None
    winner: bool = False  # on the path to the best poem
    pruned: bool = False  # no row of the next step continues it
    candidates: list[tuple[str, float]] | None = None  # what a sampler kept, the likeliest first
    drawn: str | None = None  # which of them, in the model's script


@dataclass
class Removed:
    prefix: str
    character: str
    probability: float
    rule: str


@dataclass
class TraceStep:
    step: int
    rows: list[Row]
    removed: list[Removed]


@dataclass
class Round:
    """One pass of a parallel strategy."""

    step: int
    text: str
    confidence: list[float]
    predicted: list[int]


@dataclass
class Trace:
    strategy: str
    options: str  # that reproduce it
    title: str
    lengths: tuple[int, ...]
    marks: str
    poem: str
    steps: list[TraceStep] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)
