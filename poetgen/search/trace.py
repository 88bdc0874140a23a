"""A search as plain records, for the renderers and for JSON."""

from dataclasses import dataclass, field


@dataclass
class TraceColumn:
    name: str  # a key of each row's `values`
    header: str
    decimals: int
    merit: bool = False  # one of the terms of merit, which the scorers add


@dataclass
class Row:
    text: str
    new: str  # the end of the text that this step added
    parent: int | None  # an index in the previous step's rows
    group: int
    cost: float
    penalty: float
    key: float
    probability: float  # of the new character, under the full softmax
    values: dict[str, float]  # for the trace's columns
    rank: int | None = None  # among its siblings, in diverse beam search
    gamma: float | None = None
    winner: bool = False  # on the path to the best poem
    pruned: bool = False  # no row of the next step continues it
    ended: bool = False  # in free text: it wrote the end token, and left the beam
    candidates: list[tuple[str, float]] | None = None  # what a sampler kept, the likeliest first
    drawn: str | None = None  # which of them, in the model's script


@dataclass
class Removed:
    prefix: str
    character: str
    probability: float
    rule: str
    needed: str = ""  # what the rule wanted instead


@dataclass
class TraceStep:
    step: int
    rows: list[Row]
    removed: list[Removed]
    pushed_out: list[Row] = field(default_factory=list)  # cheap enough to stay, but for their penalties


@dataclass
class Round:
    """One pass of a parallel strategy."""

    step: int
    text: str
    confidence: list[float]
    predicted: list[int]  # the positions that were hidden
    before: str = ""  # the previous round's text
    replaced: list[int] = field(default_factory=list)  # the hidden positions that now hold another character
    z: int | None = None


@dataclass
class Trace:
    strategy: str
    explanation: str
    arguments: list[str]  # of `poetgen trace`, which reproduce it
    title: str
    lengths: tuple[int, ...]  # of the lines; none in free text
    marks: str
    poem: str
    seed: int
    columns: list[TraceColumn] = field(default_factory=list)
    steps: list[TraceStep] = field(default_factory=list)
    rounds: list[Round] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)
