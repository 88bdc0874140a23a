"""The default: a stochastic search that reranks after every line.

The cheapest poem is a cliché, and a single sample is uneven. So B drafts are sampled side by side; after each line
they are ranked by merit, and the best few take over the other slots. Merit is fluency, less stock phrasing, plus
relevance to the subject and parallelism.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from poetgen.engines.interface import Decoder, Floats, Ints, Mask
from poetgen.strategies.base import Beam, Choice, Strategy
from poetgen.strategies.sampling import Sampler
from poetgen.verse.forms import Form

Staleness = Callable[[Ints, Ints], Floats]  # how worn each pair of tokens is, from 0 up


@dataclass(frozen=True)
class Taste:
    """The weights of merit, against 1 for a character's log-probability. docs/measurements.md measures the result."""

    staleness: float = 2.6
    reduplication: float = 3.0
    relevance: float = 0.5
    guidance: float = 0.5  # how far the draws themselves lean towards the subject
    parallelism: float = 4.0
    survivors: float = 0.2
    top_p: float = 0.9


@dataclass(frozen=True)
class Baseline:
    """The same model without the subject in its prompt, to measure what the subject adds."""

    decoder: Decoder
    glue: list[list[int]]


class Tournament(Strategy):
    def __init__(
        self,
        sampler: Sampler,
        form: Form,
        staleness: Staleness,
        embedding: Floats,
        baseline: Baseline | None,
        taste: Taste,
    ) -> None:
        """`embedding` holds unit vectors: characters that make a parallel pair (山, 水) lie close."""
        self.sampler, self.form, self.staleness, self.embedding = sampler, form, staleness, embedding
        self.baseline, self.taste, self.width = baseline, taste, sampler.width
        self.merit: Floats = np.zeros(self.width)
        self.answering = {"couplet": (1,), "regulated": (3, 5) if len(form.lengths) == 8 else ()}.get(form.family, ())

    def roots(self) -> Mask:
        return np.ones(self.width, bool)

    def select(self, logp: Floats, beam: Beam) -> Choice:
        taste, position = self.taste, beam.tokens.shape[1]
        line, column = self.form.places[position]
        parent = self._parents(np.isfinite(logp.max(1)), new_line=line > 0 and column == 0)
        logp, tokens, rows = logp[parent], beam.tokens[parent], np.arange(self.width)
        guided = logp
        if self.baseline:
            plain = self.baseline.decoder.logp[0, parent]
            guided = (1 + taste.guidance) * logp - taste.guidance * plain
        choice = self.sampler.select(guided, Beam(tokens, beam.cost[parent], beam.states))
        token, alive = choice.token, choice.alive

        gain = np.where(alive, logp[rows, token], 0.0)
        if self.baseline:
            gain += taste.relevance * np.clip(gain - plain[rows, token], -2, 2)
            if position + 1 < self.form.size:
                glue = np.tile(np.array(self.baseline.glue[position + 1], np.int64), (self.width, 1))
                self.baseline.decoder.advance(parent[None], np.column_stack([token, glue])[None])
        if column:
            gain -= taste.staleness * self.staleness(tokens[:, -1], token) + taste.reduplication * (
                tokens[:, -1] == token
            )
        if line in self.answering:
            above = tokens[:, position - self.form.lengths[line]]
            gain += taste.parallelism * (self.embedding[above] * self.embedding[token]).sum(1)
            if column:  # reduplication answers reduplication
                doubled = above == tokens[:, position - self.form.lengths[line] - 1]
                gain += (
                    taste.reduplication * np.where(doubled, 2, -1) * (tokens[:, -1] == token)
                    - taste.reduplication * doubled
                )
        self.merit = self.merit[parent] + gain
        cost = beam.cost[parent] - np.where(alive, logp[rows, token], 0.0)
        return Choice(parent, token, np.where(alive, -self.merit, np.inf), np.where(alive, -self.merit - cost, 0.0))

    def _parents(self, open_rows: Mask, new_line: bool) -> Ints:
        """Each draft goes on from itself, unless it is stuck or has lost a round."""
        rows = np.arange(self.width)
        ranked = rows[open_rows][np.argsort(-self.merit[open_rows], kind="stable")]
        if not len(ranked):
            return rows
        successors = np.resize(ranked[: max(1, round(self.taste.survivors * self.width))], self.width)
        return successors if new_line else np.where(open_rows, rows, successors)
