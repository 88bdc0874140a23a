"""The default: a stochastic search that reranks after every line."""

from dataclasses import dataclass, replace

import numpy as np

from poetgen.corpus.phrases import pair_counts
from poetgen.engines.interface import Floats, Ints, Mask
from poetgen.parts import register
from poetgen.scorers.base import Merit, chosen_terms
from poetgen.search.families import beam_size_option, temperature_option
from poetgen.search.selection import draw, likeliest, tempered
from poetgen.search.steps import Beam, Choice, Columns
from poetgen.search.strategy import COST, KEY, PENALTY, Reader, Search, Strategy

# The weights of merit, against 1 for a character's log-probability.
_STALENESS, _REDUPLICATION, _RELEVANCE, _PARALLELISM = 2.6, 3.0, 0.5, 4.0
_GUIDANCE = 0.5  # how far the draws themselves lean towards the subject
_SURVIVORS = 0.2
_TOP_P = 0.9
_FRESH = 100  # a pair that the corpus has this often or less is not worn at all


@dataclass(frozen=True)
class _State:
    untitled: Reader | None  # measures what the title adds
    merit: Merit
    facing: dict[int, int]  # position -> the one that it answers, in parallel lines
    centre: Floats  # of the embeddings. Around it, characters that make a parallel pair (山, 水) lie close.


@register
@dataclass(frozen=True)
class Auto(Strategy):
    """The default samples B drafts side by side, because the cheapest poem is a cliché and one sample is uneven.
    After each line, those with the lowest keys take over the other slots. The key is the cost less the terms of
    merit, each shown as its sum so far."""

    beam_size: int = beam_size_option(24, most=256)
    temperature: float = temperature_option(0.85)

    name = "auto"
    listed_at = 0
    columns = (COST, PENALTY, KEY)
    random = True
    redraws = True
    poems_per_search = 1  # one search's drafts share their early lines
    takes_scorers = True
    max_cells = 20_000

    def roots(self, width: int) -> Mask:
        return np.ones(width, bool)

    def start(self, search: Search) -> _State:
        form, prompt = search.spec.form, search.prompt
        return _State(
            untitled=search.companion(search.model.glue(replace(prompt, title=""))) if prompt.title else None,
            merit=Merit(search),
            facing=form.facing(form.parallel),
            centre=search.model.embedding[np.flatnonzero(search.alphabet.is_character)[:3000]].mean(0),
        )

    def select(self, logp: Floats, beam: Beam, search: Search) -> Choice:
        state: _State = search.state
        line, column = search.spec.form.places[beam.position]
        parent = self._parents(beam.key, np.isfinite(logp.max(1)), new_line=line > 0 and column == 0)
        tables = state.merit.tables(beam)
        guided = logp[parent]
        if state.untitled:
            guided = (1 + _GUIDANCE) * guided - _GUIDANCE * state.untitled.logp[parent]
        for table in tables.values():
            guided += table[parent]
        weights = np.exp(tempered(guided, self.temperature))
        token = draw(weights * likeliest(weights, top_p=_TOP_P), search.rng)

        terms = _terms(beam, search, parent, token) | chosen_terms(tables, parent, token)
        penalty = beam.penalty[parent] - sum(terms.values())
        return Choice(parent, token, beam.cost[parent] - logp[parent, token] + penalty, penalty, terms=terms)

    def _parents(self, key: Floats, open_rows: Mask, new_line: bool) -> Ints:
        """Each draft goes on from itself, unless it is stuck or has lost a round."""
        rows = np.arange(self.beam_size)
        ranked = rows[open_rows][np.argsort(key[open_rows], kind="stable")]
        successors = np.resize(ranked[: max(1, round(_SURVIVORS * self.beam_size))], self.beam_size)
        return successors if new_line else np.where(open_rows, rows, successors)


def _terms(beam: Beam, search: Search, parent: Ints, token: Ints) -> Columns:
    state: _State = search.state
    form, tokens = search.spec.form, beam.tokens[parent]
    column = form.places[beam.position][1]
    terms = {"fresh": np.zeros(len(token))}
    if state.untitled:
        terms["subject"] = _RELEVANCE * np.clip(beam.logp[parent, token] - state.untitled.logp[parent, token], -2, 2)
    if column:
        counts, characters = pair_counts(), search.alphabet.characters
        seen = [counts.get(characters[a] + characters[b], 0) for a, b in zip(tokens[:, -1], token, strict=True)]
        terms["fresh"] -= _STALENESS * np.log(np.maximum(seen, _FRESH) / _FRESH)
        terms["fresh"] -= _REDUPLICATION * (tokens[:, -1] == token)
    if (above := state.facing.get(beam.position)) is not None:
        pairs = search.model.embedding[np.stack([tokens[:, above], token])] - state.centre
        units = pairs / np.maximum(np.linalg.norm(pairs, axis=-1, keepdims=True), 1e-9)
        terms["parallel"] = _PARALLELISM * (units[0] * units[1]).sum(1)
        if column:  # reduplication answers reduplication
            doubled = tokens[:, above] == tokens[:, above - 1]
            terms["parallel"] += _REDUPLICATION * (np.where(doubled, 2, -1) * (tokens[:, -1] == token) - doubled)
    return terms
