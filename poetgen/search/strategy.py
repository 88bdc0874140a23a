"""What a strategy is, and what it is given to work with."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from poetgen.constraints.alphabet import Alphabet
from poetgen.constraints.base import Constraint
from poetgen.engines.interface import Engine, Floats, Mask, Precision
from poetgen.engines.prompt import Prompt
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.parts import Part
from poetgen.search.steps import Beam, Candidate, Choice, Ending
from poetgen.spec import Spec
from poetgen.verse.form import Form

Glue = list[list[int]]  # for each character, the tokens that the model reads just before it


class Column(NamedTuple):
    """A column of the trace: cost, penalty, key, or one of a choice's `details` or `working`."""

    name: str
    header: str
    decimals: int = 2


COST, PENALTY, KEY = Column("cost", _("cost"), 3), Column("penalty", _("penalty")), Column("key", _("key"), 3)


@dataclass(frozen=True)
class Strategy(Part, ABC):
    """A way to choose the next hypotheses. Only `select` is required.

    The object holds options alone, and serves any number of searches. What belongs to one hypothesis goes in the
    choice's `details`, and comes back in the next beam. What belongs to one search is what `start` returns.
    """

    columns: ClassVar[tuple[Column, ...]] = (COST,)
    random: ClassVar[bool] = False  # its poems depend on the seed
    redraws: ClassVar[bool] = False  # it searches again for the poems that are still missing
    poems_per_search: ClassVar[int | None] = None
    highest_key_wins: ClassVar[bool] = False
    takes_scorers: ClassVar[bool] = False
    draws_subject: ClassVar[bool] = False  # a request without one gets a title, chosen by its seed
    pools: ClassVar[bool] = False  # in free text, one that ends leaves its slot; otherwise it stays, at no cost
    style: ClassVar[str] = ""  # what it asks of a model that has that style, unless the user names another
    keeps_states: ClassVar[bool] = False  # for `Ending.states`
    precision: ClassVar[Precision] = "exact"  # unless the user chooses; with int8 its poems are costed again, exactly
    max_cells: ClassVar[int] = 120_000  # slots times the form's length, which sets the time and the cache's size

    @classmethod
    def from_options(cls, given: dict[str, Any], poems: int) -> Self:
        """The place for defaults that depend on other options, or on the number of poems."""
        return cls(**given)

    @property
    def width(self) -> int:
        """B, the number of slots."""
        return int(getattr(self, "beam_size", 1))

    @property
    def needs_own_model(self) -> bool:
        """Whether it works only with a model that poetgen trained."""
        return False

    @property
    def writes_text(self) -> bool:
        """Whether it works under --form free. Terms of merit are about verse."""
        return not self.needs_own_model and not self.takes_scorers

    def check_size(self, form: Form) -> None:
        if self.width * form.size > self.max_cells:
            most = self.max_cells // form.size
            raise PoetgenError(
                _(
                    "For {form} under {name}, --beam-size can be at most {most:,}.",
                    form=form.name,
                    name=self.name,
                    most=most,
                )
            )

    def searches(self, poems: int) -> list[int]:
        """The width of each search that it runs for this many poems."""
        return [self.width] * (-(-poems // self.poems_per_search) if self.poems_per_search else 1)

    def roots(self, width: int) -> Mask:
        """The slots that are alive before the first step."""
        return np.arange(width) == 0

    def start(self, search: "Search") -> Any:
        """Prepare one search, and ask for its companions. The result becomes `search.state`."""
        return None

    @abstractmethod
    def select(self, logp: Floats, beam: Beam, search: "Search") -> Choice:
        """logp: [B, V], with -inf wherever a mask forbids or the slot is dead. It may be overwritten."""

    def finish(self, ending: Ending, search: "Search") -> list[Candidate]:
        """The poems, in the order in which to take them. Those taken are shown in the order of their keys."""
        poems = ending.candidates(search.end)
        if self.pools:
            for poem in poems:
                poem.key /= len(poem.tokens) ** search.spec.length_penalty
        return sorted(poems, key=lambda poem: poem.key, reverse=self.highest_key_wins)

    def shortfall(self, found: int, wanted: int, candidates: list[Candidate]) -> str:
        """Why there are fewer poems than were asked for. The candidates are the last search's."""
        if self.redraws:
            return _("Only {found} of {wanted} poems: further draws repeated these.", found=found, wanted=wanted)
        if not hasattr(self, "beam_size"):
            return _(
                "Only {found} of {wanted} poems: {name} has no more results.",
                found=found,
                wanted=wanted,
                name=self.name,
            )
        if found == self.width:
            return _(
                "Only {found} of {wanted} poems: the beam holds {found}; raise --beam-size.", found=found, wanted=wanted
            )
        return _("Only {found} of {wanted} poems: the rules left the beam no more.", found=found, wanted=wanted)


@dataclass(eq=False)
class Reader:
    """The model reading a search's characters under some prompt. The loop keeps `logp` and `states` current."""

    glue: Glue
    restarts: frozenset[int] = frozenset()  # positions at which it forgets all, and begins again with that glue
    logp: Floats = field(init=False, repr=False)  # [B, V]
    states: Floats = field(init=False, repr=False)  # [B, width]


@dataclass(eq=False)
class Search:
    """One search for one request."""

    strategy: Strategy
    width: int
    spec: Spec
    prompt: Prompt
    glue: Glue
    constraints: Sequence[Constraint]
    model: Engine
    alphabet: Alphabet
    seed: Sequence[int] = (0,)
    end: int | None = None  # the token that ends free text
    explain: bool = False  # a trace is wanted

    rng: np.random.Generator = field(init=False)
    readers: list[Reader] = field(init=False)  # the request's own prompt, and then the companions
    state: Any = field(init=False)

    def begin(self) -> None:
        """Every attempt starts afresh, with the same random numbers."""
        self.rng, self.readers = np.random.default_rng(self.seed), [Reader(self.glue)]
        self.state = self.strategy.start(self)

    def release(self) -> None:
        """Let go of the model's arrays, which would add up over a thousand searches."""
        self.readers, self.state = [], None

    def companion(self, glue: Glue, restarts: Collection[int] = ()) -> Reader:
        """Have the model read the same characters with other glue. Two who ask for the same share one reader."""
        wanted = Reader(glue, frozenset(restarts) - {0})
        for reader in self.readers:
            if (reader.glue, reader.restarts) == (wanted.glue, wanted.restarts):
                return reader
        self.readers.append(wanted)
        return wanted

    def without_subject(self) -> Reader:
        """A companion that is told no title, occasion or mood."""
        return self.companion(self.model.glue(replace(self.prompt, title="", occasion="", mood="")))

    def line_alone(self) -> Reader:
        """A companion that reads each line as the opening of a poem about nothing."""
        lines = [Prompt(self.prompt.kind, (length,), "，") for length in self.prompt.lengths]
        return self.companion([each for line in lines for each in self.model.glue(line)], self.spec.form.starts[:-1])
