"""A group beam search that ranks by merit: the likelihood, and the scorers' terms for sense."""

from dataclasses import dataclass

import numpy as np

from poetgen.corpus.labels import WRITTEN
from poetgen.engines.interface import Floats, Ints, Mask
from poetgen.language import _
from poetgen.parts import register
from poetgen.scorers.base import Merit, Scorer, chosen_terms
from poetgen.scorers.formulas import Formulas
from poetgen.scorers.leaning import Leaning
from poetgen.scorers.near_copy import NearCopy
from poetgen.scorers.parallel import Parallel
from poetgen.scorers.scenery import Scenery
from poetgen.scorers.subject import Subject
from poetgen.scorers.wording import Fresh, Natural
from poetgen.search.families import beam_size_option, temperature_option
from poetgen.search.selection import gumbel_noise, lowest
from poetgen.search.steps import Beam, Choice
from poetgen.search.strategy import COST, KEY, PENALTY, Column, Search, Strategy

_GROUP_SIZE = 6
_DIVERSITY = 1.0  # nats, for each member of an earlier group that took the same character
_OPENING = 2  # characters that are drawn with noise; later on, noise costs sense
_NOISE, _LEANING = 3.0, 0.8  # at a temperature of 1


@register
@dataclass(frozen=True)
class Guided(Strategy):
    """The cheapest poem is a cliché, so the guided beam ranks by key = cost − merit, and each term of merit is shown
    as its sum so far. Its groups choose in turn, and pay at that step for a character that an earlier group took.
    Noise on the first two characters, and a slight leaning for each character, make each seed another search."""

    beam_size: int = beam_size_option(72, most=256)
    temperature: float = temperature_option(1.0)
    scorers: tuple[Scorer, ...] = (Subject(), Fresh(), Formulas(), NearCopy(), Natural(), Scenery(), Parallel())

    name = "guided"
    listed_at = 5
    columns = (COST, Column("group", _("group"), 0), PENALTY, KEY)
    random = True
    redraws = True
    poems_per_search = 1  # the best of its own search, however many are asked for
    takes_scorers = True
    precision = "int8"
    max_cells = 20_000
    style = WRITTEN

    def roots(self, width: int) -> Mask:
        return np.arange(width) % _GROUP_SIZE == 0

    def start(self, search: Search) -> Merit:
        return Merit(search, (*self.scorers, Leaning(_LEANING * self.temperature)))

    def select(self, logp: Floats, beam: Beam, search: Search) -> Choice:
        tables = search.state.tables(beam)
        for table in tables.values():
            logp += table
        keys = np.subtract(beam.key.astype(logp.dtype)[:, None], logp, out=logp)  # [B, V]
        crowding = np.zeros_like(keys[0])
        groups = []
        for group, start in enumerate(range(0, self.beam_size, _GROUP_SIZE)):
            members = keys[start : start + _GROUP_SIZE] + crowding
            if _is_opening(beam.position, search):
                members -= _NOISE * self.temperature * gumbel_noise(search.rng, crowding)
            row, token = lowest(members, len(members))
            np.add.at(crowding, token, _DIVERSITY)
            groups.append(_extended(beam, tables, start + row, token, group).padded(len(members), start))
        return Choice.joined(groups)


def _is_opening(position: int, search: Search) -> bool:
    """The characters that the user fixed do not count."""
    return position - sum(at < position for at in search.spec.fixed) < _OPENING


def _extended(beam: Beam, tables: dict[str, Floats], parent: Ints, token: Ints, group: int) -> Choice:
    terms = chosen_terms(tables, parent, token)
    penalty = beam.penalty[parent] - sum(terms.values())
    key = beam.cost[parent] - beam.logp[parent, token] + penalty
    return Choice(parent, token, key, penalty, {"group": np.full(len(parent), group)}, terms=terms)
