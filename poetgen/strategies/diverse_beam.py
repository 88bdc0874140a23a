"""Diverse beam search (Li et al. 2016): a penalty on siblings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from poetgen.engines.interface import Floats, Ints
from poetgen.language import _
from poetgen.options import option
from poetgen.parts import register
from poetgen.search.families import BeamStrategy, carry_penalty_option
from poetgen.search.gamma import VARIANTS, load_policy
from poetgen.search.selection import extension_costs, left_out, lowest_by
from poetgen.search.steps import Beam, Choice
from poetgen.search.strategy import COST, KEY, PENALTY, Column, Search


@register
@dataclass(frozen=True)
class DiverseBeam(BeamStrategy):
    """Diverse beam search ranks each parent's children by cost, and charges the r-th of them a penalty of γ · r. It
    keeps the B lowest keys, where key = cost + penalty. So one parent's later children give way to other parents'
    first ones."""

    gamma: float | str = option(
        1.0,
        _("γ, the penalty for each rank, or a learned one:"),
        low=0,
        choices=VARIANTS,
        sweep=(0, 0.5, 1, 2, 4, 10, 30),
    )
    carry_penalty: bool = carry_penalty_option()

    name = "diverse-beam"
    listed_at = 40
    columns = (COST, Column("rank", _("rank"), 0), PENALTY, KEY)

    @property
    def needs_own_model(self) -> bool:
        return isinstance(self.gamma, str)

    def start(self, search: Search) -> Callable[[Beam], Floats]:
        """What gives each parent its γ."""
        if isinstance(self.gamma, str):
            return load_policy(search.model.folder, self.gamma, search.model.embedding.shape[1], len(search.glue))
        return lambda beam: np.full(self.beam_size, self.gamma)

    def select(self, logp: Floats, beam: Beam, search: Search) -> Choice:
        costs = extension_costs(logp, beam.cost)  # [B, V]
        gamma = search.state(beam)  # [B]
        carried = beam.penalty if self.carry_penalty else np.zeros(self.beam_size)

        def extend(parent: Ints, token: Ints, rank: Ints) -> Choice:
            penalty = carried[parent] + gamma[parent] * rank
            details = {"rank": rank, "gamma": gamma[parent]}
            return Choice(parent, token, costs[parent, token] + penalty, penalty, details)

        choice = extend(*lowest_by(lambda *extensions: extend(*extensions).key, costs, self.beam_size))
        if search.explain:
            parent, token, rank = lowest_by(lambda parent, token, _: costs[parent, token], costs, self.beam_size)
            lost = left_out((parent, token), (choice.parent, choice.token))
            choice.pushed_out = extend(parent[lost], token[lost], rank[lost])
        return choice
