"""What passes between the loop and a strategy. B is the number of slots, V of tokens, and t of characters so far."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from poetgen.engines.interface import Floats, Ints, Mask
from poetgen.errors import PoetgenError
from poetgen.language import _

Columns = dict[str, NDArray[Any]]  # each [B]


class Beam(NamedTuple):
    """The hypotheses so far, with all that the last choice said of them."""

    tokens: Ints  # [B, t]
    cost: Floats  # [B], inf in a dead slot
    states: Floats  # [B, width], the model's
    logp: Floats  # [B, V], the model's, before any mask; not to be changed
    key: Floats  # [B]
    penalty: Floats  # [B]
    details: Columns
    terms: Columns  # each term of merit, summed over the characters so far

    @property
    def position(self) -> int:
        return self.tokens.shape[1]


@dataclass
class Choice:
    """The next hypotheses, each field an array over them. If there are fewer than B, the other slots are dead."""

    parent: Ints
    token: Ints
    key: Floats  # what the strategy ranked by; not finite in a dead slot
    penalty: Floats = field(default_factory=lambda: np.zeros(0))
    details: Columns = field(default_factory=dict)  # for the next step, the trace and the poem's JSON
    working: Columns = field(default_factory=dict)  # for the trace alone
    terms: Columns = field(default_factory=dict)  # the merit that this character added, by scorer
    kept: Floats | None = None  # [B, V], the probabilities that a sampler drew with
    pushed_out: "Choice | None" = None  # the extensions that only a penalty kept out, for the trace

    @property
    def alive(self) -> Mask:
        return np.isfinite(self.key)

    def padded(self, width: int, first_slot: int = 0) -> "Choice":
        """With dead slots to make up the width. Each is its own parent."""

        def pad(values: NDArray[Any], fill: float = 0) -> NDArray[Any]:
            missing = width - len(values)
            return np.concatenate([values, np.full(missing, fill, values.dtype)]) if missing else values

        def pad_all(columns: Columns) -> Columns:
            return {name: pad(values) for name, values in columns.items()}

        if len(self.parent) > width:
            raise PoetgenError(
                _("A strategy chose {count} hypotheses for {width} slots.", count=len(self.parent), width=width)
            )
        if len(self.parent) == width:
            return self if len(self.penalty) == width else replace(self, penalty=pad(self.penalty))
        return Choice(
            parent=np.concatenate([self.parent, first_slot + np.arange(len(self.parent), width)]),
            token=pad(self.token),
            key=pad(self.key, np.inf),
            penalty=pad(self.penalty),
            details=pad_all(self.details),
            working=pad_all(self.working),
            terms=pad_all(self.terms),
            kept=self.kept,
            pushed_out=self.pushed_out,
        )

    @classmethod
    def of_groups(cls, groups: list["Choice"], size: int) -> "Choice":
        """Each group's choice in a block of `size` slots."""
        return cls.joined([group.padded(size, number * size) for number, group in enumerate(groups)])

    @classmethod
    def joined(cls, parts: list["Choice"]) -> "Choice":
        def join(tables: list[Columns]) -> Columns:
            return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}

        pushed_out = [part.pushed_out for part in parts if part.pushed_out]
        return cls(
            parent=np.concatenate([part.parent for part in parts]),
            token=np.concatenate([part.token for part in parts]),
            key=np.concatenate([part.key for part in parts]),
            penalty=np.concatenate([part.penalty for part in parts]),
            details=join([part.details for part in parts]),
            working=join([part.working for part in parts]),
            terms=join([part.terms for part in parts]),
            pushed_out=cls.joined(pushed_out) if pushed_out else None,
        )


class Removal(NamedTuple):
    parent: int
    token: int
    probability: float
    rule: str
    needed: str


@dataclass(frozen=True)
class Step:
    tokens: Ints  # [B, t], the new token included
    cost: Floats  # [B], inf in a dead slot
    choice: Choice
    terms: Columns  # summed so far
    states: Floats | None = None  # [B, width], which the new token was predicted from
    removed: list[Removal] = field(default_factory=list)
    pushed_out_cost: Floats | None = None
    ended: "Step | None" = None  # its live rows wrote the end token at this step, and left the beam


@dataclass
class Candidate:
    """A finished hypothesis."""

    tokens: list[int]
    cost: float
    key: float
    penalty: float = 0.0
    details: dict[str, Any] = field(default_factory=dict)
    slot: int = 0
    step: int = -1  # the index of its last step
    pooled: bool = False  # its slot is one of that step's `ended`


@dataclass(frozen=True)
class Ending:
    """A finished search. Its arrays have a row for every slot, dead ones included."""

    steps: list[Step]
    cut_short: bool = False  # no hypothesis still running could have beaten those that had ended

    def candidates(self, end: int | None = None) -> list[Candidate]:
        """The live slots and the texts that ended earlier, the lowest key first. None goes on past the `end` token."""
        sources = [(number, True, step.ended) for number, step in enumerate(self.steps) if step.ended]
        if not self.cut_short:
            sources.append((len(self.steps) - 1, False, self.steps[-1]))
        found = []
        for number, pooled, step in sources:
            choice = step.choice
            for slot in np.flatnonzero(choice.alive).tolist():
                tokens = step.tokens[slot].tolist()
                found.append(
                    Candidate(
                        tokens=tokens[: tokens.index(end) + 1] if end in tokens else tokens,
                        cost=float(step.cost[slot]),
                        key=float(choice.key[slot]),
                        penalty=float(choice.penalty[slot]),
                        details={name: values[slot].item() for name, values in choice.details.items()},
                        slot=slot,
                        step=number,
                        pooled=pooled,
                    )
                )
        return sorted(found, key=lambda candidate: candidate.key)

    def along(self, read: Callable[[Step], Any]) -> NDArray[Any]:
        """[B, N, …]: a figure of each step, [B, …], followed back through every final slot's ancestors."""
        slots: Ints = np.arange(len(self.steps[-1].cost))
        figures = []
        for step in reversed(self.steps):
            figures.append(read(step)[slots])
            slots = step.choice.parent[slots]
        return np.stack(figures[::-1], 1)

    def character_costs(self) -> Floats:
        """[B, N]"""
        return np.diff(self.along(lambda step: np.where(step.choice.alive, step.cost, 0)), prepend=0)

    def term(self, name: str) -> Floats:
        """[B, N]: what a term of merit gave each character."""
        return self.along(lambda step: step.choice.terms.get(name, np.zeros(len(step.cost))))

    def states(self) -> Floats:
        """[B, N, width], if the strategy sets `keeps_states`."""
        return self.along(lambda step: step.states)
