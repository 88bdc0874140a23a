"""Gradients by blocks.cpp, on one thread for each core. The weights and the optimiser stay in fp32."""

import ctypes
import os
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F

from poetgen.engines.device import cpu_has
from poetgen.engines.shape import Shape
from poetgen.engines.torch_batch import Batch
from poetgen.engines.transformer import Transformer
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.training.objective import Draw, SampledSoftmax

_SOURCE = Path(__file__).with_name("blocks.cpp")
_TILE = 32
_IGNORED = -100  # by cross_entropy
_INSTRUCTIONS = ("avx512_f", "avx512_bw", "avx512_dq", "avx512_vl", "avx512_vnni")


def suits(shape: Shape) -> bool:
    fits = not (shape.head_width % 32 or shape.ffn_width % 32)
    return fits and os.name == "posix" and all(map(cpu_has, _INSTRUCTIONS))


@cache
def _library(compiler: str, width: int, ffn_width: int, heads: int) -> ctypes.CDLL:
    flags = ["-O3", "-std=c++17", "-shared", "-fPIC", "-fvisibility=hidden", "-fno-math-errno", "-fno-strict-aliasing"]
    flags += [f"-m{name.replace('_', '')}" for name in ("fma", *_INSTRUCTIONS)]
    sizes = [f"-DWIDTH={width}", f"-DFFN={ffn_width}", f"-DHEADS={heads}"]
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
    return library


def _address(tensor: Tensor) -> ctypes.c_void_p:
    return ctypes.c_void_p(tensor.data_ptr())


def _addresses(tensors: Sequence[Tensor]) -> "ctypes.Array[ctypes.c_void_p]":
    return (ctypes.c_void_p * len(tensors))(*(tensor.data_ptr() for tensor in tensors))


def _padded(values: Tensor, filler: float) -> Tensor:
    """torch compiles a bf16 product anew for each shape, so the shapes are kept few."""
    return F.pad(values, (0, -len(values) % _TILE), value=filler)


class Int8Gradients:
    def __init__(self, objective: SampledSoftmax, compiler: str, threads: int, bf16: bool) -> None:
        model = self.model = objective.model
        shape = model.shape
        self.library = _library(compiler, shape.width, shape.ffn_width, shape.heads)
        tables = _address(model.cos), _address(model.sin)
        self.blocks = self.library.new_model(shape.layers, *tables, ctypes.c_float(shape.norm_eps), model.causal)
        weakref.finalize(self, self.library.free_model, self.blocks)
        self.workers = [_Worker(self.library, self.blocks, objective, bf16) for __ in range(threads)]
        self.pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))

    def compute(self, draws: Sequence[Draw], scale: float) -> float:
        """Return `scale` times the summed loss, and set each parameter's gradient to that of it."""
        weights = _addresses(list(self.model.blocks.parameters()))
        layers = range(len(self.model.blocks))
        list(self.pool.map(lambda layer: self.library.set_weights(self.blocks, layer, weights), layers))
        count = len(self.workers)
        loss = sum(self.pool.map(lambda n: self.workers[n].run(draws[n::count], scale), range(count)))
        for weight, first, *others in zip(self.model.parameters(), *(each.grads for each in self.workers), strict=True):
            weight.grad = first
            for other in others:
                first += other
        return loss


class _Worker:
    def __init__(self, library: ctypes.CDLL, blocks: object, objective: SampledSoftmax, bf16: bool) -> None:
        self.library, self.objective, self.bf16 = library, objective, bf16
        self.model: Transformer = objective.model
        self.passes = library.new_worker(blocks)
        weakref.finalize(self, library.free_worker, self.passes)
        self.grads = [torch.zeros_like(weight) for weight in self.model.parameters()]

    def run(self, draws: Sequence[Draw], scale: float) -> float:
        for grad in self.grads:
            grad.zero_()
        return sum(self._add(batch, generator, scale) for batch, generator in draws)

    def _add(self, batch: Batch, generator: torch.Generator, scale: float) -> float:
        d_embedding, *d_blocks, d_norm = self.grads
        embedding = self.model.embedding.weight.detach()
        filled = batch.tokens != 0
        tokens, lengths = batch.tokens[filled], filled.sum(1, dtype=torch.int32)
        readers = (filled.flatten().cumsum(0) - 1)[batch.readers]

        x = F.pad(embedding.index_select(0, tokens), (0, 0, 0, -len(tokens) % _TILE))
        self.library.forward(self.passes, _address(x), _address(lengths), len(lengths))
        chosen, correction, targets = self.objective.sample(batch.targets, generator)
        sampled, scored = len(chosen), len(targets)
        chosen, correction = _padded(chosen, 0), _padded(correction, -torch.inf)
        readers, targets = _padded(readers, 0), _padded(targets, _IGNORED)
        read, outputs = x.index_select(0, readers).requires_grad_(), embedding.index_select(0, chosen).requires_grad_()
        states = self.model.norm(read)
        with torch.autocast("cpu", torch.bfloat16, enabled=self.bf16):
            loss = scale * F.cross_entropy(F.linear(states, outputs, correction), targets, reduction="sum")
        d_read, d_outputs, d_gain = torch.autograd.grad(loss, (read, outputs, self.model.norm.weight))

        dx = x.zero_().index_copy_(0, readers[:scored], d_read[:scored])
        self.library.backward(self.passes, _address(dx), _addresses(d_blocks))
        d_embedding.index_add_(0, chosen[:sampled], d_outputs[:sampled]).index_add_(0, tokens, dx[: len(tokens)])
        d_norm += d_gain
        return float(loss.detach())
