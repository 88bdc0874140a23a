"""Estimate the model's entropy over a five-character line, from stochastic beams and from plain samples.

python -m scripts.measure.entropy
"""

from statistics import fmean, stdev

import numpy as np

from poetgen import Poet, Request
from poetgen.search.solve import Problem, solve
from poetgen.strategies.sampling import Sampler

POEMS, REPEATS = 20, 30


def from_beam(poems: list, normalized: bool) -> float:
    """Σ w · (-log p) is unbiased. Dividing by Σ w adds a little bias, and removes most of the variance."""
    weights = np.array([poem.details["weight"] for poem in poems])
    surprises = np.array([-poem.details["log_probability"] for poem in poems])
    return weights @ surprises / (weights.sum() if normalized else 1)


def from_samples(steps: list) -> float:
    """Independent samples, repeats included, which `generate` would drop."""
    return fmean(-sum(np.log(step.choice.kept[np.arange(POEMS), step.choice.token]) for step in steps))


def main() -> None:
    poet = Poet.load()
    for temperature in (1.0, 0.5, 0.2):
        options = {"form": "line5", "rules": "none", "strategy": "stochastic-beam", "temperature": temperature}
        beams = poet.write_batch([Request(n=POEMS, seed=seed, **options) for seed in range(REPEATS)])
        task = beams[0].task
        samplers = [Sampler(POEMS, np.random.default_rng(seed), temperature=temperature) for seed in range(REPEATS)]
        problems = [Problem(task.form, task.glue, task.rules.constraints, lambda each=each: each) for each in samplers]
        estimates = {
            "plain samples": [from_samples(steps) for steps in solve(poet.model.decoder, problems, explain=True)],
            "stochastic beam": [from_beam(result.poems, False) for result in beams],
            "normalised": [from_beam(result.poems, True) for result in beams],
        }
        print(
            temperature, ", ".join(f"{name} {fmean(each):.2f} ± {stdev(each):.2f}" for name, each in estimates.items())
        )


if __name__ == "__main__":
    main()
