"""Estimate the model's entropy over a five-character line, from stochastic beams and from plain samples.

python -m scripts.measure.entropy
"""

from statistics import fmean, stdev

import numpy as np

from poetgen import Poet, Request
from poetgen.resolving.resolve import resolve
from poetgen.search.solve import solve
from poetgen.task import Task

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
        sampling = options | {"strategy": "top-p", "top_p": 1.0, "n": POEMS}
        specs = [resolve(Request(seed=seed, **sampling)) for seed in range(REPEATS)]
        searches = [Task(spec, poet.model, poet.alphabet, explain=True).next_searches()[0] for spec in specs]
        estimates = {
            "plain samples": [from_samples(ending.steps) for _, ending in solve(poet.model.decoder, searches)],
            "stochastic beam": [from_beam(result.poems, False) for result in beams],
            "normalised": [from_beam(result.poems, True) for result in beams],
        }
        print(
            temperature, ", ".join(f"{name} {fmean(each):.2f} ± {stdev(each):.2f}" for name, each in estimates.items())
        )


if __name__ == "__main__":
    main()
