"""Group beam search (Vijayakumar et al. 2018), with the paper's four diversity functions."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest
from operator import attrgetter
from typing import Any, Self

import numpy as np

from poetgen.engines.interface import Floats, Ints, Mask
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.options import option, options_of
from poetgen.parts import register
from poetgen.search.families import MAX_BEAM, BeamStrategy, carry_penalty_option
from poetgen.search.selection import extension_costs, left_out, lowest
from poetgen.search.steps import Beam, Candidate, Choice, Ending
from poetgen.search.strategy import COST, KEY, PENALTY, Column, Search

FUNCTIONS = ("hamming", "cumulative", "ngram", "embedding")

# (a group's prefixes [b, t], the earlier groups' hypotheses [n, t + 1], V) -> each extension's likeness [b or 1, V]
Likeness = Callable[[Ints, Ints, int], Floats]

_CUMULATIVE_SCALE = 2.0  # the paper's Γ


def hamming(prefixes: Ints, earlier: Ints, size: int) -> Floats:
    return np.bincount(earlier[:, -1], minlength=size)[None].astype(np.float32)


def cumulative(prefixes: Ints, earlier: Ints, size: int) -> Floats:
    differences = (prefixes[:, None] != earlier[None, :, :-1]).sum(-1)  # [b, n]
    likeness = np.zeros((len(prefixes), size), np.float32)
    np.add.at(likeness.T, earlier[:, -1], np.exp(-differences.T / _CUMULATIVE_SCALE))
    return likeness


def ngram(order: int) -> Likeness:
    def likeness(prefixes: Ints, earlier: Ints, size: int) -> Floats:
        counts = np.zeros((len(prefixes), size), np.float32)
        if earlier.shape[1] >= order:
            grams = np.lib.stride_tricks.sliding_window_view(earlier, order, axis=1).reshape(-1, order)
            context = prefixes[:, prefixes.shape[1] - order + 1 :]
            rows, matches = np.nonzero((context[:, None] == grams[None, :, :-1]).all(-1))
            np.add.at(counts, (rows, grams[matches, -1]), 1)
        return counts

    return likeness


def embedding(vectors: Floats) -> Likeness:
    units = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    # einsum, because BLAS would start threads that compete with the engine's.
    return lambda prefixes, earlier, size: np.einsum("vd,d->v", units, units[earlier[:, -1]].sum(0))[None]


def each_groups_best_first(poems: list[Candidate]) -> list[Candidate]:
    """Every group's best comes before any group's second."""
    groups = defaultdict(list)
    for poem in poems:
        groups[poem.details["group"]].append(poem)
    return [
        poem for rank in zip_longest(*groups.values()) for poem in sorted(filter(None, rank), key=attrgetter("key"))
    ]


@register
@dataclass(frozen=True)
class GroupBeam(BeamStrategy):
    """Group beam search splits the beam into M groups, which choose in turn, each among its own members' extensions.
    An extension pays a penalty of λ times its likeness to what the earlier groups have just chosen, and
    key = cost + penalty. So group 0 is a narrow beam search, and the later groups are pushed elsewhere."""

    groups: int = option(5, _("M, the number of groups."), low=1, high=MAX_BEAM, sweep=(1, 2, 4, 5, 10, 20))
    diversity: float = option(2.0, _("λ, the penalty for likeness."), low=0, sweep=(0, 0.5, 1, 2, 4, 8))
    diversity_function: str = option("hamming", _("The measure of likeness:"), choices=FUNCTIONS, sweep=FUNCTIONS)
    ngram: int = option(2, _("n of the ngram function."), low=1, high=7, extra=True)
    carry_penalty: bool = carry_penalty_option()

    name = "group-beam"
    listed_at = 50
    columns = (COST, Column("group", _("group"), 0), PENALTY, KEY)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.beam_size % self.groups:
            raise PoetgenError(
                _(
                    "--beam-size {beam_size} cannot be split into {groups} equal groups. Use a multiple of --groups.",
                    beam_size=self.beam_size,
                    groups=self.groups,
                )
            )

    @classmethod
    def from_options(cls, given: dict[str, Any], poems: int) -> Self:
        if "ngram" in given and given.get("diversity_function") != "ngram":
            raise PoetgenError(_("--ngram has no effect without --diversity-function ngram."))
        size, groups = (given.get(name, options_of(cls)[name].default) for name in ("beam_size", "groups"))
        if "beam_size" not in given:  # groups can end alike, so they get room to spare
            size = min(-(-max(size, 2 * poems) // groups), MAX_BEAM // groups) * groups
        elif "groups" not in given:
            groups = next((count for count in (5, 4, 3, 2, *range(6, size + 1)) if size % count == 0), 1)
        return cls(**{**given, "beam_size": size, "groups": groups})

    @property
    def group_size(self) -> int:
        return self.beam_size // self.groups

    def roots(self, width: int) -> Mask:
        return np.arange(width) % self.group_size == 0

    def start(self, search: Search) -> Likeness:
        if self.diversity_function == "embedding":
            return embedding(search.model.embedding)
        return {"hamming": hamming, "cumulative": cumulative, "ngram": ngram(self.ngram)}[self.diversity_function]

    def select(self, logp: Floats, beam: Beam, search: Search) -> Choice:
        costs = extension_costs(logp, beam.cost)  # [B, V]
        earlier = np.zeros((0, beam.position + 1), np.int64)  # the hypotheses that the earlier groups chose
        groups = []
        for start in range(0, self.beam_size, self.group_size):
            choice = self._select_group(slice(start, start + self.group_size), costs, earlier, beam, search)
            earlier = np.vstack([earlier, np.column_stack([beam.tokens[choice.parent], choice.token])])
            groups.append(choice)
        return Choice.of_groups(groups, self.group_size)

    def _select_group(self, members: slice, costs: Floats, earlier: Ints, beam: Beam, search: Search) -> Choice:
        costs, size = costs[members], costs.shape[1]  # [b, V]
        penalties = np.zeros((1, size), costs.dtype)
        if len(earlier):
            penalties = self.diversity * search.state(beam.tokens[members], earlier, size)
        if self.carry_penalty:
            penalties = penalties + beam.penalty[members, None].astype(costs.dtype)
        keys = costs + penalties

        def extend(row: Ints, token: Ints) -> Choice:
            group = np.full(len(row), members.start // self.group_size)
            penalty = penalties[row % len(penalties), token]
            return Choice(members.start + row, token, keys[row, token], penalty, {"group": group})

        taken = lowest(keys, self.group_size)
        choice = extend(*taken)
        if search.explain:
            row, token = lowest(costs, self.group_size)
            lost = left_out((row, token), taken)
            choice.pushed_out = extend(row[lost], token[lost])
        return choice

    def finish(self, ending: Ending, search: Search) -> list[Candidate]:
        return each_groups_best_first(super().finish(ending, search))

    def shortfall(self, found: int, wanted: int, candidates: list[Candidate]) -> str:
        if found < min(len(candidates), self.beam_size):
            return _(
                "Only {found} of {wanted} poems: groups ended on the same poems; raise --diversity or --beam-size.",
                found=found,
                wanted=wanted,
            )
        return super().shortfall(found, wanted, candidates)
