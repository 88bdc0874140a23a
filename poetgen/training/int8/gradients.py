"""Gradients by blocks.cpp, on one thread for each core. The weights and the optimiser stay in fp32."""

import ctypes
import os
import subprocess
import tempfile
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from poetgen.engines.device import cpu_has
from poetgen.engines.shape import Shape
from poetgen.engines.torch_batch import Batch
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.training.objective import Draw, SampledSoftmax

_SOURCE = Path(__file__).with_name("blocks.cpp")
_INSTRUCTIONS = ("avx512_f", "avx512_bw", "avx512_dq", "avx512_vl", "avx512_vnni")

Fields = tuple[Any, ...]  # of Batch, in output.h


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
    library.learn.restype = ctypes.c_double
    return library


def _address(tensor: Tensor) -> ctypes.c_void_p:
    return ctypes.c_void_p(tensor.data_ptr())


def _words(values: Sequence[Any]) -> "ctypes.Array[ctypes.c_size_t]":
    """A C struct of whole numbers and the addresses of tensors."""
    return (ctypes.c_size_t * len(values))(*(each.data_ptr() if isinstance(each, Tensor) else each for each in values))


class Int8Gradients:
    def __init__(self, objective: SampledSoftmax, compiler: str, threads: int) -> None:
        self.objective, model = objective, objective.model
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

    def compute(self, draws: Sequence[Draw], scale: float, meanwhile: Callable[[], object] = tuple) -> float:
        """Return `scale` times the summed loss, and set each parameter's gradient to that of it."""
        weights, layers = _words(self.parameters[2:]), range(len(self.objective.model.blocks))
        rounding = self.pool.map(lambda layer: self.library.set_weights(self.rounded, layer, weights), layers)
        shares: list[list[Fields]] = [[] for __ in self.workers]
        for batch in sorted((self._fields(*draw) for draw in draws), key=_size, reverse=True):
            min(shares, key=lambda share: sum(map(_size, share))).append(batch)
        list(rounding)
        losses = self.pool.map(self._learn, self.workers, shares, self.grads)
        meanwhile()
        loss = sum(losses)
        for weight, first, *others in zip(self.parameters, *self.grads, strict=True):
            weight.grad = torch.mul(first, scale, out=weight.grad)
            for other in others:
                weight.grad.add_(other, alpha=scale)
        return scale * loss

    def _fields(self, batch: Batch, generator: torch.Generator) -> Fields:
        filled = batch.tokens != 0
        readers = (filled.flatten().cumsum(0) - 1)[batch.readers]
        chosen, correction, targets = self.objective.sample(batch.targets, generator)
        counts = len(filled), len(targets), len(chosen), generator.initial_seed()
        return batch.tokens[filled], filled.sum(1), readers, targets, chosen.contiguous(), correction, *counts

    def _learn(self, worker: object, share: list[Fields], grads: list[Tensor]) -> float:
        for grad in grads:
            ctypes.memset(grad.data_ptr(), 0, grad.nbytes)
        into = _words(grads)
        return sum(self.library.learn(worker, _words(batch), into) for batch in share)


def _size(batch: Fields) -> int:
    return len(batch[0])
