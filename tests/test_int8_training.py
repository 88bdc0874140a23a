"""The C++ blocks against the torch ones."""

import os
import random
import shutil
import signal

import pytest
import torch

from poetgen.engines.prompt import new_vocabulary
from poetgen.engines.shape import Shape
from poetgen.engines.torch_batch import Batch
from poetgen.engines.transformer import Transformer
from poetgen.engines.vocabulary import MASK
from poetgen.training.checkpoint import load_checkpoint
from poetgen.training.int8.gradients import Int8Gradients, suits
from poetgen.training.objective import SampledSoftmax
from tests.helpers import TINY_PRESET
from tests.test_training import at_step, weights

PRESET = TINY_PRESET.replace("width: 32", "width: 64").replace("ffn_width: 48", "ffn_width: 96") + "cpu_int8: true\n"
needs_the_kernels = pytest.mark.skipif(
    not (suits(Shape(1, 1, 64, 2, 96)) and shutil.which("g++")), reason="needs AVX-512 VNNI and g++"
)


@needs_the_kernels
@pytest.mark.parametrize("causal", [True, False])
def test_the_loss_and_every_gradient_are_those_of_torch(causal):
    vocabulary = new_vocabulary([chr(0x4E00 + n) for n in range(50)], []).extended([] if causal else [MASK])
    torch.manual_seed(0)
    model = Transformer(Shape(len(vocabulary), 2, 64, 2, 96), causal)
    for weight in model.parameters():
        torch.nn.init.normal_(weight, 1.0 if weight.dim() == 1 else 0.0, 0.1)
    objective = SampledSoftmax(model, torch.full((len(vocabulary),), 1 / len(vocabulary)), 0.5)
    rng = random.Random(0)

    def batch(*lengths):
        rows = [([rng.randrange(1, len(vocabulary)) for _ in range(n)], list(range(1, n, 2))) for n in lengths]
        return Batch.of(rows, vocabulary)

    # The lengths straddle a vector, a tile and a span, and a short batch follows a long one in the same memory.
    batches = [batch(150, 2, 67, 33, 16, 17), batch(5, 31), batch(3), batch(64, 18)]

    def draws():
        return [(each, torch.Generator().manual_seed(n)) for n, each in enumerate(batches)]

    exact = sum(objective(*draw) for draw in draws()) / 100
    wanted = torch.autograd.grad(exact, list(model.parameters()))
    gradients = Int8Gradients(model, "g++", threads=2)
    for _ in range(2):  # nothing is left over from the step before
        assert gradients.compute(objective, draws(), 1 / 100) == pytest.approx(exact.item(), rel=0.002)
        for (name, weight), gradient in zip(model.named_parameters(), wanted, strict=True):
            assert (weight.grad - gradient).norm() < 0.08 * gradient.norm(), name

    def loss(states):
        return states.sin().sum() / 100

    exact = sum(loss(each.outputs(model)) for each in batches)
    wanted = torch.autograd.grad(exact, list(model.blocks.parameters()))
    assert gradients.compute_any([(each, loss) for each in batches]) == pytest.approx(exact.item(), abs=0.2)
    for weight, gradient in zip(model.blocks.parameters(), wanted, strict=True):
        assert (weight.grad - gradient).norm() < 0.15 * gradient.norm()


@needs_the_kernels
def test_a_run_learns_as_in_torch_and_resumes_exactly(cli, tiny, tmp_path, monkeypatch):
    tiny[3].write_text(PRESET.replace("true", "false"))
    cli(*tiny, "--steps", 20, "--out", tmp_path / "torch")
    tiny[3].write_text(PRESET)
    assert "cpu_int8" not in cli(*tiny, "--steps", 20, "--out", tmp_path / "whole").err
    plain, int8 = (load_checkpoint(tmp_path / name)[0].metrics[-1]["loss"] for name in ("torch", "whole"))
    assert int8 != plain and int8 == pytest.approx(plain, rel=0.01)

    at_step(monkeypatch, 11, lambda _: os.kill(os.getpid(), signal.SIGINT))
    cli(*tiny, "--steps", 20, "--out", tmp_path / "broken")
    cli("train", "--resume", tmp_path / "broken", "--device", "cpu")
    torch.testing.assert_close(weights(tmp_path / "broken"), weights(tmp_path / "whole"), atol=0, rtol=0)


def test_a_shape_that_does_not_suit_trains_in_torch(cli, tiny, tmp_path):
    tiny[3].write_text(TINY_PRESET + "cpu_int8: true\n")
    result = cli(*tiny, "--out", tmp_path / "model")
    assert result.status == 0 and "goes without `cpu_int8`" in result.err


@needs_the_kernels
def test_a_compiler_that_fails_is_named(cli, tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "false")
    tiny[3].write_text(PRESET)
    result = cli(*tiny, "--out", tmp_path / "model")
    assert result.status != 0 and "could not build" in result.err
