"""What a constraint is, and the simplest ones."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from poetgen.constraints.alphabet import Alphabet
from poetgen.engines.interface import Ints, Mask
from poetgen.language import _
from poetgen.parts import Part
from poetgen.spec import Spec


class Constraint(Protocol):
    """A mask that depends on the history alone.

    It may also have `needed(prefix)`, which tells the trace in a few words what the next character had to be. A
    slow one may have `allowed_among(tokens, legal)`, which need be right only where earlier rules left `legal`.
    """

    name: str

    def allowed(self, tokens: Ints) -> Mask | None:
        """tokens: [B, t] -> the legal next tokens, [B or 1, V], or None if all are."""


@dataclass(frozen=True)
class ConstraintFactory(Part, ABC):
    """Once registered, it is asked about every request, under every strategy."""

    @abstractmethod
    def build(self, spec: Spec, alphabet: Alphabet) -> Constraint | None:
        """The constraint for this request, or None if it needs none."""


def added_constraints(spec: Spec, alphabet: Alphabet) -> list[Constraint]:
    """Those beside the rules of verse."""
    built = (each.build(spec, alphabet) if isinstance(each, ConstraintFactory) else each for each in spec.constraints)
    return [constraint for constraint in built if constraint is not None]


def only(tokens: Ints, size: int) -> Mask:
    """[B] -> [B, size], true at each row's token alone."""
    mask = np.zeros((len(tokens), size), bool)
    mask[np.arange(len(tokens)), tokens] = True
    return mask


class Shape:
    """Chinese characters only: the user's where they are fixed, and an earlier one where the form repeats it."""

    name = _("shape")

    def __init__(self, is_character: Mask, fixed: Mapping[int, int], echoes: Mapping[int, int]) -> None:
        self.is_character, self.fixed, self.echoes = is_character, fixed, echoes

    def allowed(self, tokens: Ints) -> Mask:
        position, size = tokens.shape[1], len(self.is_character)
        if position in self.fixed:
            return only(np.array([self.fixed[position]]), size)
        if position in self.echoes:
            return only(tokens[:, self.echoes[position]], size)
        return self.is_character[None]


class DeadEnds:
    """Prefixes that an earlier attempt found to lead nowhere."""

    name = _("dead end")

    def __init__(self, size: int) -> None:
        self.size = size
        self.by_length: dict[int, list[Ints]] = defaultdict(list)

    def add(self, prefixes: Ints) -> None:
        self.by_length[prefixes.shape[1]].append(prefixes)

    def allowed(self, tokens: Ints) -> Mask | None:
        if tokens.shape[1] + 1 not in self.by_length:
            return None
        prefixes = np.concatenate(self.by_length[tokens.shape[1] + 1])
        rows, matches = np.nonzero((tokens[:, None] == prefixes[None, :, :-1]).all(-1))
        mask = np.ones((len(tokens), self.size), bool)
        mask[rows, prefixes[matches, -1]] = False
        return mask
