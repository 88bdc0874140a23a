"""Gradients by blocks.cpp, on one thread for each core. The weights and the optimiser stay in fp32."""

import ctypes
import os
import subprocess
import tempfile
import weakref
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from poetgen.engines.device import cpu_has
from poetgen.engines.interface import Floats
from poetgen.engines.shape import Shape
from poetgen.engines.torch_batch import Batch
from poetgen.engines.transformer import Transformer
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.training.objective import Draw, SampledSoftmax

_SOURCE = Path(__file__).with_name("blocks.cpp")
_INSTRUCTIONS = ("avx512_f", "avx512_bw", "avx512_dq", "avx512_vl", "avx512_vnni")

Loss = Callable[[Tensor], Tensor]  # of the last block's output at the readers, [S, width]


class _Job(NamedTuple):
    fields: tuple[Any, ...]  # of Batch, in output.h
    loss: Loss | None = None  # in place of the sampled softmax

    @property
    def size(self) -> int:
        return len(self.fields[0])


def suits(shape: Shape) -> bool:
    fits = not (shape.head_width % 32 or shape.ffn_width % 32)
    return fits and os.name == "posix" and all(map(cpu_has, _INSTRUCTIONS))


@cache
def _library(compiler: str, shape: Shape) -> ctypes.CDLL:
    flags = ["-O3", "-std=c++17", "-shared", "-fPIC", "-fvisibility=hidden", "-fno-math-errno", "-fno-strict-aliasing"]
    flags += [f"-m{name.replace('_', '')}" for name in ("fma", *_INSTRUCTIONS)]
    sizes = [f"-DLAYERS={shape.layers}", f"-DWIDTH={shape.width}", f"-DFFN={shape.ffn_width}", f"-DHEADS={shape.heads}"]
    with tempfile.TemporaryDirectory() as folder:
        built = str(Path(folder, "blocks.so"))
        result = subprocess.run([compiler, *flags, *sizes, str(_SOURCE), "-o", built], capture_output=True, text=True)
        if result.returncode:
            raise PoetgenError(
                _(
                    "{compiler} could not build `cpu_int8`. Turn that setting off, or name another in CXX.\n{log}",
                    compiler=compiler,
                    log=result.stderr[:400],
                )
            )
        library = ctypes.CDLL(built)
    library.new_model.restype = library.new_worker.restype = ctypes.POINTER(ctypes.c_char)
    library.forward.restype, library.softmax_loss.restype = ctypes.POINTER(ctypes.c_float), ctypes.c_double
    return library


def _address(tensor: Tensor) -> ctypes.c_void_p:
    return ctypes.c_void_p(tensor.data_ptr())


def _words(values: Sequence[Any]) -> "ctypes.Array[ctypes.c_size_t]":
    """A C struct of whole numbers and the addresses of tensors."""
    return (ctypes.c_size_t * len(values))(*(each.data_ptr() if isinstance(each, Tensor) else each for each in values))


class Int8Gradients:
    def __init__(self, model: Transformer, compiler: str, threads: int) -> None:
        self.shape = model.shape
        self.library = library = _library(compiler, model.shape)
        tensors = map(_address, (model.embedding.weight, model.norm.weight, model.cos, model.sin))
        self.rounded = library.new_model(*tensors, ctypes.c_float(model.shape.norm_eps), model.causal)
        self.workers = [library.new_worker(self.rounded) for __ in range(threads)]
        weakref.finalize(self, library.free_model, self.rounded)
        for worker in self.workers:
            weakref.finalize(self, library.free_worker, worker)
        self.parameters = [model.embedding.weight, model.norm.weight, *model.blocks.parameters()]
        self.grads = [[torch.zeros_like(weight) for weight in self.parameters] for __ in self.workers]
        self.pool = ThreadPoolExecutor(threads)

    def compute(
        self, objective: SampledSoftmax, draws: Sequence[Draw], scale: float, meanwhile: Callable[[], object] = tuple
    ) -> float:
        """Return `scale` times the summed loss, and set each parameter's gradient to that of it."""
        return self._run((_sampled(objective, *draw) for draw in draws), scale, meanwhile)

    def compute_any(self, losses: Sequence[tuple[Batch, Loss]]) -> float:
        """The same for any losses. They must hold the last norm and the output layer fixed."""
        jobs = (_Job((*_unpadded(b), 0, 0, 0, len(b.tokens), len(b.readers), 0, 0), loss) for b, loss in losses)
        return self._run(jobs, 1.0, tuple)

    def _run(self, jobs: Iterable[_Job], scale: float, meanwhile: Callable[[], object]) -> float:
        weights, layers = _words(self.parameters[2:]), range(self.shape.layers)
        rounding = self.pool.map(lambda layer: self.library.set_weights(self.rounded, layer, weights), layers)
        shares: list[list[_Job]] = [[] for __ in self.workers]
        for job in sorted(jobs, key=lambda job: job.size, reverse=True):
            min(shares, key=lambda share: sum(job.size for job in share)).append(job)
        list(rounding)
        losses = self.pool.map(self._learn, self.workers, shares, self.grads)
        meanwhile()
        loss = sum(losses)
        for weight, first, *others in zip(self.parameters, *self.grads, strict=True):
            weight.grad = torch.mul(first, scale, out=weight.grad)
            for other in others:
                weight.grad.add_(other, alpha=scale)
        return scale * loss

    def _learn(self, worker: object, share: list[_Job], grads: list[Tensor]) -> float:
        for grad in grads:
            ctypes.memset(grad.data_ptr(), 0, grad.nbytes)
        into, total = _words(grads), 0.0
        for fields, loss in share:
            batch = _words(fields)
            read = self.library.forward(worker, batch)
            if loss:
                total += _to_gradient(loss, np.ctypeslib.as_array(read, (len(fields[2]), self.shape.width)))
            else:
                total += self.library.softmax_loss(worker, batch, into)
            self.library.backward(worker, batch, into)
        return total


def _unpadded(batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """The tokens end to end, the sequences' lengths, and the readers."""
    filled = batch.tokens != 0
    return batch.tokens[filled], filled.sum(1), (filled.flatten().cumsum(0) - 1)[batch.readers]


def _sampled(objective: SampledSoftmax, batch: Batch, generator: torch.Generator) -> _Job:
    chosen, correction, targets = objective.sample(batch.targets, generator)
    counts = len(batch.tokens), len(targets), len(chosen), generator.initial_seed()
    return _Job((*_unpadded(batch), targets, chosen.contiguous(), correction, *counts))


def _to_gradient(loss: Loss, states: Floats) -> float:
    """Return the loss, and write its gradient over the states."""
    leaf = torch.from_numpy(states).requires_grad_()
    value = loss(leaf)
    states[:] = torch.autograd.grad(value, leaf)[0].numpy()
    return value.item()
