"""Settings -> strategy objects, with the tables that they need from the model."""

from functools import cached_property
from pathlib import Path

import numpy as np

from poetgen.constraints.alphabet import Alphabet
from poetgen.corpus.phrases import pair_counts
from poetgen.engines.interface import Floats, Ints, LanguageModel
from poetgen.requests.settings import Settings
from poetgen.search.gamma import GammaPolicy, load_policies
from poetgen.strategies import group
from poetgen.strategies.base import Strategy
from poetgen.strategies.beam import BeamSearch, DiverseBeamSearch, Gamma
from poetgen.strategies.sampling import Sampler
from poetgen.strategies.stochastic import StochasticBeamSearch
from poetgen.strategies.tournament import Baseline, Taste, Tournament
from poetgen.verse.forms import Form

_FRESH = 100  # a pair that the corpus has this often or less is not worn at all


class StrategyMaker:
    def __init__(self, model: LanguageModel, alphabet: Alphabet, folder: Path) -> None:
        self.model, self.alphabet, self.folder = model, alphabet, folder
        self.taste = Taste()

    def make(
        self, settings: Settings, form: Form, rng: np.random.Generator, samples: int, plain_glue: list[list[int]] | None
    ) -> Strategy:
        """`plain_glue` is the prompt without its subject, if it has one."""
        width = settings.beam_size
        match settings.strategy:
            case "greedy" | "beam":
                return BeamSearch(width)
            case "top-k" | "top-p":
                return Sampler(samples, rng, settings.top_k, settings.top_p, settings.min_p, settings.temperature)
            case "diverse-beam":
                gamma: Gamma
                if isinstance(settings.gamma, str):
                    gamma = GammaPolicy(settings.gamma, self._policies[settings.gamma], form.size)
                else:
                    gamma = settings.gamma
                return DiverseBeamSearch(width, gamma, settings.carry_penalty)
            case "group-beam":
                likeness = self._likeness(settings)
                return group.GroupBeamSearch(
                    width, settings.groups, settings.diversity, likeness, settings.carry_penalty
                )
            case "stochastic-beam":
                return StochasticBeamSearch(width, rng, settings.temperature)
        baseline = None
        if plain_glue:
            room = form.size + sum(map(len, plain_glue[1:]))
            baseline = Baseline(self.model.decoder([plain_glue[0]], width, room), plain_glue)
        sampler = Sampler(width, rng, top_p=self.taste.top_p, temperature=settings.temperature)
        return Tournament(sampler, form, self._staleness, self.unit_embedding, baseline, self.taste)

    def _likeness(self, settings: Settings) -> group.Likeness:
        if settings.diversity_function == "embedding":
            return group.embedding(self.model.embedding)
        functions = {"hamming": group.hamming, "cumulative": group.cumulative, "ngram": group.ngram(settings.ngram)}
        return functions[settings.diversity_function]

    def _staleness(self, first: Ints, second: Ints) -> Floats:
        counts, characters = pair_counts(), self.alphabet.characters
        seen = [counts.get(characters[a] + characters[b], 0) for a, b in zip(first, second, strict=True)]
        staleness: Floats = np.log(np.maximum(seen, _FRESH) / _FRESH)
        return staleness

    @cached_property
    def unit_embedding(self) -> Floats:
        centred = self.model.embedding - self.model.embedding[self.alphabet.is_character][:3000].mean(0)
        units: Floats = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)
        return units

    @cached_property
    def _policies(self) -> dict[str, Floats]:
        return load_policies(self.folder)
