"""Learn diverse beam search's γ by REINFORCE, and measure it against the best fixed γ."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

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
_PROMPTS, _ROLLOUTS = 8, 4  # an update; a rollout's baseline is the mean of its prompt's others
_RATE, _STATE_RATE = 0.2, 0.02
_START_SLOPE = 0.5  # of the first logits, for each step along the grid away from the best fixed γ
_CHECK_EVERY = 10  # updates

Policy = Callable[[Beam], Floats]


@dataclass(frozen=True)
class _WithPolicy(DiverseBeam):
    policy: Policy | None = field(default=None, compare=False)

    def start(self, search: Search) -> Policy:
        return self.policy or super().start(search)


def reward(poems: list[list[str]], costs: Sequence[float]) -> float:
    """Quality plus diversity, over the whole beam: distinct-2, less the mean cost per character."""
    return distinct(poems, 2) - fmean(costs) / len("".join(poems[0]))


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
    def __init__(self, poet: Poet, seed: int, held_out: int, advance: Callable[[int], None] = lambda _: None) -> None:
        """The prompts are titles: common words of the corpus, split once. `advance` counts searches as they end."""
        self.poet, self.rng, self.advance = poet, np.random.default_rng(seed), advance
        words = [word for word, count in pair_counts().items() if count >= 100]
        random.Random(seed).shuffle(words)
        self.held_out, self.validation = words[:held_out], words[held_out : 2 * held_out]
        self.training = words[2 * held_out :]

    def searches(self, policies: int, updates: int) -> int:
        """How many it takes to learn and evaluate them."""
        checks = -(-updates // _CHECK_EVERY)
        return (
            len(self.held_out) * (2 * len(GRID) + policies * (checks + 1)) + policies * updates * _PROMPTS * _ROLLOUTS
        )

    def rewards(self, titles: Sequence[str], gammas: Sequence[float | Policy]) -> Floats:
        request = Request(form=FORM, n=BEAM, seed=0)
        strategies = [_WithPolicy(BEAM, policy=each) if callable(each) else _WithPolicy(BEAM, each) for each in gammas]
        requests = [replace(request, title=t, strategy=s) for t, s in zip(titles, strategies, strict=True)]
        rewards = []
        for task in self.poet.run(requests):
            if isinstance(task, PoetgenError):
                raise task
            poems = [task.spec.form.split(text) for text in task.found]
            rewards.append(reward(poems, [found.candidate.cost for found in task.ranked()]))
        self.advance(len(titles))
        return np.array(rewards)

    def learn(self, variant: str, updates: int) -> Floats:
        """It starts as the best fixed γ. Only weights that clearly beat that on the validation titles replace it."""
        width = self.poet.model.embedding.shape[1]
        weights, squares = np.zeros((2, feature_count(width), len(GRID)))
        start = int(self._validated.mean(1).argmax())
        weights[-1] = -_START_SLOPE * abs(np.arange(len(GRID)) - start)
        best, best_gain = weights, 0.0
        rates = np.where(np.arange(len(weights)) < width, _STATE_RATE, _RATE)[:, None]
        for update in range(1, updates + 1):
            gradient = self._gradient(variant, weights)
            squares += (np.square(gradient) - squares) / min(update, 20)  # RMSProp
            weights = weights + rates * gradient / (np.sqrt(squares.mean(1, keepdims=True)) + 1e-9)
            if update % _CHECK_EVERY == 0 or update == updates:
                gain = estimate((self._followed(variant, weights, self.validation) - self._validated[start]).tolist())
                if gain and gain.low is not None and gain.low > 0 and gain.mean > best_gain:
                    best, best_gain = weights, gain.mean
        return best.astype(np.float32)

    def evaluate(self, policies: dict[str, Floats]) -> dict[str, tuple[float, Estimate | None]]:
        """Each rate's mean reward on the held-out titles, and its paired difference from the best fixed γ there."""
        rewards = {f"{gamma:g}": row for gamma, row in zip(GRID, self._fixed(self.held_out), strict=True)}
        best = max(rewards.values(), key=np.mean)
        rewards |= {variant: self._followed(variant, weights, self.held_out) for variant, weights in policies.items()}
        return {name: (float(each.mean()), estimate((each - best).tolist())) for name, each in rewards.items()}

    def _gradient(self, variant: str, weights: Floats) -> Floats:
        titles = np.repeat(self.rng.choice(self.training, _PROMPTS, replace=False), _ROLLOUTS).tolist()
        rollouts = [_Rollout(weights, self.rng) for _ in titles]
        rewards = self.rewards(titles, [replace(policy(variant, weights), choose=rollout) for rollout in rollouts])
        by_prompt = rewards.reshape(_PROMPTS, _ROLLOUTS)
        advantages = (by_prompt - by_prompt.mean(1, keepdims=True)).ravel()
        return np.einsum("r,rfg->fg", advantages, np.stack([rollout.gradient for rollout in rollouts]))

    @cached_property
    def _validated(self) -> Floats:
        return self._fixed(self.validation)

    def _fixed(self, titles: list[str]) -> Floats:
        """[grid, titles]"""
        return np.stack([self.rewards(titles, [gamma] * len(titles)) for gamma in GRID.tolist()])

    def _followed(self, variant: str, weights: Floats, titles: list[str]) -> Floats:
        return self.rewards(titles, [policy(variant, weights) for _ in titles])


def policy(variant: str, weights: Floats) -> GammaPolicy:
    return GammaPolicy(variant, weights, GRID, find_form(FORM).size)
