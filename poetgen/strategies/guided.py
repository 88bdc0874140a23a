"""A group beam search that ranks by merit: the likelihood, and the scorers' terms for sense."""

from dataclasses import dataclass

import numpy as np

from poetgen.engines.interface import Floats, Ints, Mask
from poetgen.parts import register
from poetgen.scorers.base import Merit, Scorer, chosen_terms
from poetgen.scorers.parallel import Parallel
from poetgen.scorers.scenery import Scenery
from poetgen.scorers.subject import Context, Subject
from poetgen.scorers.wording import Fresh, Natural
from poetgen.search.families import beam_size_option, temperature_option
from poetgen.search.selection import gumbel_noise, lowest
from poetgen.search.steps import Beam, Choice
from poetgen.search.strategy import COST, KEY, PENALTY, Column, Search, Strategy


@register
@dataclass(frozen=True)
class Guided(Strategy):
    """The cheapest poem is a cliché, so the guided beam ranks by key = cost − merit, and each term of merit is shown
    as its sum so far. Its groups choose in turn, and pay at that step for a character that an earlier group took.
    Gumbel noise times the temperature, which is not kept in the key either, makes each seed another search."""

    beam_size: int = beam_size_option(32, most=256)
    temperature: float = temperature_option(0.5)
    scorers: tuple[Scorer, ...] = (Subject(), Context(), Fresh(), Natural(), Scenery(), Parallel())
    group_size: int = 4
    diversity: float = 2.0

    name = "guided"
    listed_at = 5
    columns = (COST, Column("group", "group", 0), PENALTY, KEY)
    random = True
    redraws = True
    poems_per_search = 1  # the best of its own search, however many are asked for
    takes_scorers = True
    precision = "int8"
    max_cells = 20_000

    def roots(self, width: int) -> Mask:
        return np.arange(width) % self.group_size == 0

    def start(self, search: Search) -> Merit:
        return Merit(search, self.scorers)

    def select(self, logp: Floats, beam: Beam, search: Search) -> Choice:
        tables = search.state.tables(beam)
        for table in tables.values():
            logp += table
        keys = np.subtract(beam.key.astype(logp.dtype)[:, None], logp, out=logp)  # [B, V]
        starts = range(0, self.beam_size, self.group_size)
        noise = self.temperature * gumbel_noise(search.rng, keys[: len(starts)])  # [groups, V]
        taken = np.zeros_like(keys[0])
        groups = []
        for group, start in enumerate(starts):
            members = keys[start : start + self.group_size]
            row, token = lowest(members + (self.diversity * taken - noise[group]), len(members))
            np.add.at(taken, token, 1)
            groups.append(_extended(beam, tables, start + row, token, group).padded(len(members), start))
        return Choice.joined(groups)


def _extended(beam: Beam, tables: dict[str, Floats], parent: Ints, token: Ints, group: int) -> Choice:
    terms = chosen_terms(tables, parent, token)
    penalty = beam.penalty[parent] - sum(terms.values())
    key = beam.cost[parent] - beam.logp[parent, token] + penalty
    return Choice(parent, token, key, penalty, {"group": np.full(len(parent), group)}, terms=terms)
