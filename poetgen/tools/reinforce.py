"""Learn diverse beam search's γ by REINFORCE, and measure it against the best fixed γ."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from poetgen.corpus.phrases import pair_counts
from poetgen.engines.interface import Floats, Ints
from poetgen.errors import PoetgenError
from poetgen.poet import Poet
from poetgen.request import Request
from poetgen.search.gamma import GRID, GammaPolicy, feature_count
from poetgen.search.steps import Beam
from poetgen.search.strategy import Search
from poetgen.strategies.diverse_beam import DiverseBeam
from poetgen.tools.measures import Estimate, distinct, estimate
from poetgen.verse.forms import find_form

FORM, BEAM = "五绝", 8
DIVERSITY_WEIGHT = 1.0
_PROMPTS, _ROLLOUTS = 8, 4  # an update; a rollout's baseline is the mean of its prompt's others
_RATE, _STATE_RATE = 0.15, 0.03

Gamma = float | Callable[[Beam], Floats]


@dataclass(frozen=True)
class _Guided(DiverseBeam):
    policy: Callable[[Beam], Floats] | None = field(default=None, compare=False)

    def start(self, search: Search) -> Callable[[Beam], Floats]:
        return self.policy or super().start(search)


def reward(poems: list[list[str]], costs: Floats) -> float:
    """Quality plus diversity, over the whole beam: -(mean cost per character) + distinct-2."""
    return DIVERSITY_WEIGHT * distinct(poems, 2) - float(costs.mean()) / len("".join(poems[0]))


class _Rollout:
    """Draws each γ, and sums the gradient of the draws' log-probability."""

    def __init__(self, weights: Floats, rng: np.random.Generator) -> None:
        self.rng, self.gradient = rng, np.zeros_like(weights)

    def __call__(self, features: Floats, logits: Floats) -> Ints:
        chosen = (logits + self.rng.gumbel(size=logits.shape)).argmax(1)
        odds = np.exp(logits - logits.max(1, keepdims=True))
        self.gradient += np.einsum("nf,ng->fg", features, np.eye(len(GRID))[chosen] - odds / odds.sum(1, keepdims=True))
        return chosen


class GammaLab:
    def __init__(self, poet: Poet, seed: int, held_out: int) -> None:
        """The prompts are titles: common words of the corpus, split once into two sets."""
        self.poet, self.rng = poet, np.random.default_rng(seed)
        words = [word for word, count in pair_counts().items() if count >= 100]
        random.Random(seed).shuffle(words)
        self.held_out, self.training = words[:held_out], words[held_out:]

    def rewards(self, titles: Sequence[str], gammas: Sequence[Gamma]) -> Floats:
        strategies = [_Guided(BEAM, policy=each) if callable(each) else _Guided(BEAM, each) for each in gammas]
        request = Request(form=FORM, n=BEAM, seed=0)
        rewards = []
        for task in self.poet.run(
            replace(request, title=t, strategy=s) for t, s in zip(titles, strategies, strict=True)
        ):
            if isinstance(task, PoetgenError):
                raise task
            poems = [task.spec.form.split(text) for text in task.found]
            rewards.append(reward(poems, np.array([found.candidate.cost for found in task.ranked()])))
        return np.array(rewards)

    def learn(self, variant: str, updates: int, advance: Callable[[], None]) -> Floats:
        width = self.poet.model.embedding.shape[1]
        weights, squares = np.zeros((2, feature_count(width), len(GRID)))
        rates = np.where(np.arange(len(weights)) < width, _STATE_RATE, _RATE)[:, None]
        for update in range(1, updates + 1):
            titles = np.repeat(self.rng.choice(self.training, _PROMPTS, replace=False), _ROLLOUTS).tolist()
            rollouts = [_Rollout(weights, self.rng) for _ in titles]
            rewards = self.rewards(titles, [self._policy(variant, weights, rollout) for rollout in rollouts])
            by_prompt = rewards.reshape(_PROMPTS, _ROLLOUTS)
            advantages = (by_prompt - by_prompt.mean(1, keepdims=True)).ravel()
            gradient = sum(
                advantage * rollout.gradient for advantage, rollout in zip(advantages, rollouts, strict=True)
            )
            squares += (np.square(gradient) - squares) / min(update, 20)  # RMSProp
            weights = weights + rates * gradient / (np.sqrt(squares.mean(1, keepdims=True)) + 1e-9)
            advance()
        return weights.astype(np.float32)

    def evaluate(
        self, policies: dict[str, Floats], advance: Callable[[], None]
    ) -> dict[str, tuple[float, Estimate | None]]:
        """Each rate's mean reward on the held-out prompts, and its paired difference from the best fixed γ."""
        rewards = {}
        for gamma in GRID.tolist():
            rewards[f"{gamma:g}"] = self.rewards(self.held_out, [gamma] * len(self.held_out))
            advance()
        best = max(rewards.values(), key=np.mean)
        for variant, weights in policies.items():
            rewards[variant] = self.rewards(self.held_out, [self._policy(variant, weights) for _ in self.held_out])
            advance()
        return {name: (float(each.mean()), estimate((each - best).tolist())) for name, each in rewards.items()}

    def _policy(self, variant: str, weights: Floats, *rollout: _Rollout) -> GammaPolicy:
        return GammaPolicy(variant, weights, find_form(FORM).size, *rollout)
