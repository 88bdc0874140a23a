"""Training tokens a second, against transformers' model of the same shape with the same optimiser and batches.

python -m scripts.benchmark.training
"""

import time
from statistics import median
from types import SimpleNamespace

import torch
from transformers import AutoModelForCausalLM

from poetgen.corpus.loading import load_corpus
from poetgen.engines.torch_batch import Batch
from poetgen.engines.torch_folder import load_model
from poetgen.paths import MODELS
from poetgen.training.batches import BatchStream, Cursor
from poetgen.training.int8.gradients import Int8Gradients, suits
from poetgen.training.objective import SampledSoftmax, token_frequencies
from poetgen.training.optimizer import Optimizer
from poetgen.training.preset import load_preset

STEPS = 4


def main() -> None:
    torch.set_flush_denormal(True)
    preset, corpus, saved = load_preset("shipped"), load_corpus(), load_model(MODELS / "default")
    vocabulary = saved.vocabulary
    stream = BatchStream(corpus, vocabulary, preset, 0, Cursor(), None)
    frequencies = token_frequencies(corpus.split.validation, vocabulary)

    def backward(model, loss):
        def gradients(batches):
            model.zero_grad()
            for batch in batches:
                loss(batch).backward()

        return gradients

    def int8():
        model = load_model(MODELS / "default").transformer
        kernels = Int8Gradients(model, "g++", torch.get_num_threads())
        loss = SampledSoftmax(model, frequencies, preset.negatives)
        return Optimizer(model, 1e-4, 1e-4, 0), lambda batches: kernels.compute(
            loss, [(b, torch.Generator()) for b in batches], 1
        )

    def ours(compiled: bool):
        model = load_model(MODELS / "default").transformer
        for block in model.blocks if compiled else ():
            block.compile(dynamic=True)
        loss = SampledSoftmax(model, frequencies, preset.negatives)
        return Optimizer(model, 1e-4, 1e-4, 0), backward(model, lambda batch: loss(batch, torch.Generator()))

    def theirs():
        model = AutoModelForCausalLM.from_pretrained(MODELS / "default").train()
        named = [
            (name.replace("model.layers", "blocks").replace("self_attn.", "").replace("mlp.", ""), weight)
            for name, weight in model.named_parameters()
        ]

        def loss(batch: Batch):
            logits = model(batch.tokens, use_cache=False).logits.flatten(0, 1)[batch.readers]
            return torch.nn.functional.cross_entropy(logits, batch.targets, reduction="sum")

        return Optimizer(SimpleNamespace(named_parameters=lambda: named), 1e-4, 1e-4, 0), backward(model, loss)

    engines = {"transformers": theirs(), "poetgen": ours(False), "poetgen, compiled": ours(True)}
    if suits(saved.transformer.shape):
        engines["poetgen, cpu_int8"] = int8()
    speeds = {name: [] for name in engines}
    for step in range(1, STEPS + 2):
        batches = [Batch.of(stream.take(), vocabulary) for _ in range(preset.batch_tokens // preset.micro_batch_tokens)]
        for name, (optimizer, gradients) in engines.items():
            began = time.perf_counter()
            gradients(batches)
            optimizer.step(step, 1.0)
            speeds[name].append(sum(batch.tokens.numel() for batch in batches) / (time.perf_counter() - began))
    for name, values in speeds.items():  # the first step warms up
        ratio = median(a / b for a, b in zip(values[1:], speeds["transformers"][1:], strict=True))
        print(f"{name:20}{median(values[1:]):6.0f} tokens/s  {ratio:.2f}")


if __name__ == "__main__":
    main()
