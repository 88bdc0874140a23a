"""Where a training step's time goes, for the shipped model with the sampled and the full softmax.

python -m scripts.benchmark.step [PRESET]
"""

import sys
import time
from collections import Counter
from types import SimpleNamespace

import torch

from poetgen.corpus.loading import load_corpus
from poetgen.engines.torch_batch import Batch
from poetgen.engines.torch_folder import load_model
from poetgen.paths import MODELS
from poetgen.training.batches import BatchStream, Cursor
from poetgen.training.objective import SampledSoftmax, token_frequencies
from poetgen.training.optimizer import Optimizer
from poetgen.training.preset import Preset, load_preset

STEPS = 4


def main(preset: Preset) -> None:
    torch.set_flush_denormal(True)
    corpus, saved = load_corpus(), load_model(MODELS / "default")
    model, vocabulary = saved.transformer, saved.vocabulary
    stream = BatchStream(corpus, vocabulary, preset, 0, Cursor(), None)
    frequencies = token_frequencies(corpus.split.validation, vocabulary)
    optimizer = Optimizer(model, 1e-4, 1e-4, 0)
    seconds: Counter[str] = Counter()

    def timed(part: str, work, *arguments):
        began = time.perf_counter()
        result = work(*arguments)
        seconds[part] += time.perf_counter() - began
        return result

    def output_layer(batch: Batch, states: torch.Tensor, negatives: float) -> torch.Tensor:
        cut = states.detach().requires_grad_()
        given = SimpleNamespace(states=lambda _: cut, targets=batch.targets)
        SampledSoftmax(model, frequencies, negatives)(given, torch.Generator()).backward()
        return cut.grad

    for step in range(STEPS + 1):
        if step == 1:  # the first step warms up
            seconds.clear()
        model.zero_grad()
        for _ in range(preset.batch_tokens // preset.micro_batch_tokens):
            batch = Batch.of(stream.take(), vocabulary)
            states = timed("blocks", batch.states, model)
            timed("full softmax", output_layer, batch, states, 1.0)
            timed("blocks", states.backward, timed("output layer", output_layer, batch, states, preset.negatives))
        timed("optimiser", optimizer.step, step + 1, 1.0)
    total = seconds.total() - seconds["full softmax"]
    print(f"{total / STEPS:.2f} s a step:", ", ".join(f"{part} {spent / total:.0%}" for part, spent in seconds.items()))


if __name__ == "__main__":
    main(load_preset(sys.argv[1] if len(sys.argv) > 1 else "shipped"))
