"""The training loop. It yields a report after each step, and draws nothing itself."""

import contextlib
import ctypes
import gc
import math
import os
import platform
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from poetgen.corpus.records import FOUR_FORMS
from poetgen.engines.device import cpu_has
from poetgen.engines.interface import Encoded
from poetgen.engines.scoring import perplexity, score_poems
from poetgen.engines.torch_batch import Batch
from poetgen.engines.torch_engine import TorchEngine
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.training.batches import BatchStream
from poetgen.training.int8.gradients import Int8Gradients, suits
from poetgen.training.objective import Draw, SampledSoftmax, token_frequencies
from poetgen.training.run import Run

_VALIDATION_POEMS = 1000
_VALIDATION_SHARE = 0.1  # of the time, at most
_LOG_EVERY = 10  # steps


@dataclass(frozen=True)
class StepReport:
    progress: float  # from 0 to 1
    loss: float
    perplexity: float | None  # on the validation poems, after the steps that measured it


class Trainer:
    """Under torchrun every process draws the same micro-batches and computes its share; the first one writes."""

    def __init__(self, run: Run) -> None:
        self.run, self.state, self.preset = run, run.state, run.state.preset
        self.device = run.model.embedding.weight.device
        shared = distributed.is_initialized()
        self.rank, self.processes = (distributed.get_rank(), distributed.get_world_size()) if shared else (0, 1)
        self.micro_batches = max(self.processes, round(self.preset.batch_tokens / self.preset.micro_batch_tokens))
        self.stream = BatchStream(
            run.corpus, run.vocabulary, self.preset, self.state.seed, replace(self.state.cursor), run.clusters
        )
        self.upcoming: list[list[Encoded]] = []  # the next step's micro-batches, if they were drawn early
        frequencies = token_frequencies(run.corpus.split.train, run.vocabulary)
        self.objective = objective = SampledSoftmax(run.model, frequencies, self.preset.negatives)
        self.loss: nn.Module = DistributedDataParallel(objective, broadcast_buffers=False) if shared else objective
        on_cpu, compiler = self.device.type == "cpu", find_compiler()
        # Emulated, bf16 is far slower than fp32.
        self.bf16 = on_cpu and self.preset.cpu_bf16 and (cpu_has("avx512_bf16") or cpu_has("amx_bf16"))
        self.int8 = None
        if self.preset.cpu_int8 and on_cpu and not shared and compiler and suits(run.model.shape):
            self.int8 = Int8Gradients(run.model, compiler, min(torch.get_num_threads(), self.micro_batches))
        held_out = [poem for poem in run.corpus.split.validation if not poem.later]
        self.validation = [poem for poem in held_out if poem.kind in FOUR_FORMS] or held_out
        self.validation = sorted(self.validation, key=lambda poem: poem.lot)[:_VALIDATION_POEMS]
        self.next_validation = 0.0  # the earliest, in the run's seconds
        self.compiled = self.preset.compile and bool(compiler) and not self.int8
        if self.compiled:
            for block in run.model.blocks:
                block.compile(dynamic=True, options={"pattern_matcher": False})  # it would fuse plain attention back
        _keep_freed_memory()
        gc.freeze()  # the corpus is a million objects that the collector need not walk again

    def steps(self, stop_requested: Callable[[], bool]) -> Iterator[StepReport]:
        state, preset = self.state, self.preset
        if state.base and not state.step:  # the base is kept unless training betters it
            state.first_perplexity = self._validate()
        began = time.monotonic() - state.seconds
        saved_at, losses, stopping = state.seconds, [], False
        while not (state.finished or stopping):
            epoch = state.cursor.epoch
            losses.append(self._step())
            # All processes must agree on the clock and on stopping.
            state.seconds, stop = self._maximum(time.monotonic() - began, stop_requested())
            progress, stopping = state.progress, bool(stop)
            state.finished = progress >= 1

            measured = None
            due = int(progress / preset.evaluate_every) > state.evaluations and state.seconds >= self.next_validation
            if due or state.finished or state.cursor.epoch > epoch:
                state.evaluations = int(progress / preset.evaluate_every)
                measured = self._validate()
            loss = losses[-1]
            if measured or state.step % _LOG_EVERY == 0:
                row = {"step": state.step, "seconds": round(state.seconds, 1), "tokens": state.tokens}
                row["loss"] = round(sum(losses) / len(losses), 4)
                state.metrics.append(row | ({"perplexity": round(measured, 2)} if measured else {}))
                losses = []
            if self.rank == 0 and (state.finished or stopping or state.seconds - saved_at > preset.checkpoint_seconds):
                if stopping and not state.cursor.epoch:  # nothing is overfitted yet, so the newest is the best
                    self.run.export()
                self.run.save()
                saved_at = state.seconds
            yield StepReport(progress, loss, measured)

    def _step(self) -> float:
        state, preset, model = self.state, self.preset, self.run.model
        self._draw_next()
        drawn, self.upcoming, state.cursor = self.upcoming, [], replace(self.stream.cursor)
        targets = sum(len(scored) for rows in drawn for _, scored in rows)

        def draw(index: int) -> Draw:
            generator = torch.Generator().manual_seed(hash((state.seed, state.step, index)) % 2**32)
            return Batch.of(drawn[index], self.run.vocabulary), generator

        mine = [draw(index) for index in range(self.rank, len(drawn), self.processes)]
        if self.int8:
            total = self.int8.compute(self.objective, mine, 1 / targets, self._draw_next)
        else:
            total = self._backpropagate(mine, targets)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        warmup = min(1.0, (state.step + 1) / (preset.warmup_steps + 1))
        self.run.optimizer.step(state.step + 1, warmup * min(1.0, (1 - state.progress) / preset.decay_share), self.bf16)
        # The weights too, since they are what a checkpoint would hold. They must also fit in fp16.
        largest = torch.stack([weight.detach().abs().max() for weight in model.parameters()]).max()
        if not (math.isfinite(total) and largest < torch.finfo(torch.float16).max):
            raise PoetgenError(
                _(
                    "Training diverged (NaN) at step {step}. The last good checkpoint is kept in {folder}; try a "
                    "preset with lower learning rates.",
                    step=state.step + 1,
                    folder=self.run.folder,
                )
            )
        state.step += 1
        state.tokens += sum(len(tokens) - 1 for rows in drawn for tokens, _ in rows)
        return total

    def _draw_next(self) -> None:
        self.upcoming = self.upcoming or [self.stream.take() for _ in range(self.micro_batches)]

    def _backpropagate(self, draws: list[Draw], targets: int) -> float:
        total = torch.zeros((), device=self.device)
        self.run.model.zero_grad()
        for draw in draws:
            with self._syncing(draw is draws[-1]):
                with self._mixed_precision():
                    loss: Tensor = self.loss(*draw) / targets
                (loss * self.processes).backward()  # DDP takes the mean
            total += loss.detach()
        if self.processes > 1:
            distributed.all_reduce(total)
        return float(total)

    def _validate(self) -> float:
        """Export the model if it is the best so far, and finish the run if it has begun to overfit."""
        state = self.state
        began = time.monotonic()
        with torch.compiler.set_stance("force_eager") if self.compiled else contextlib.nullcontext():
            scores = score_poems(TorchEngine(self.run.model, self.run.vocabulary), self.validation)
        measured, took = self._maximum(perplexity(scores), time.monotonic() - began)
        if not self.preset.steps:  # a short time budget must go on training, not on measuring it
            self.next_validation = state.seconds + took / _VALIDATION_SHARE
        if not self.preset.keep_best or state.best_perplexity is None or measured < state.best_perplexity:
            state.best_perplexity, state.stale_evaluations = measured, 0
            if self.rank == 0:
                self.run.export()
        elif state.cursor.epoch:
            state.stale_evaluations += 1
            state.finished |= state.stale_evaluations == self.preset.patience
        return measured

    def _maximum(self, *values: float) -> list[float]:
        if self.processes == 1:
            return list(values)
        tensor = torch.tensor(values, dtype=torch.float64, device=self.device)
        distributed.all_reduce(tensor, distributed.ReduceOp.MAX)
        return tensor.tolist()

    def _syncing(self, last: bool) -> contextlib.AbstractContextManager[object]:
        if isinstance(self.loss, DistributedDataParallel) and not last:
            return self.loss.no_sync()
        return contextlib.nullcontext()

    def _mixed_precision(self) -> contextlib.AbstractContextManager[object]:
        if self.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
            return torch.autocast("cuda", torch.bfloat16)
        if self.bf16:
            return torch.autocast("cpu", torch.bfloat16)
        return contextlib.nullcontext()


def find_compiler() -> str | None:
    """The one that torch.compile looks for."""
    default = {"win32": "cl", "darwin": "clang++"}.get(sys.platform, "g++")
    return shutil.which(os.environ.get("CXX", default))


def _keep_freed_memory() -> None:
    """glibc hands each large freed tensor back to the kernel, and the next step pays for it in page faults."""
    if platform.libc_ver()[0] == "glibc":
        mmap_threshold, trim_threshold = -3, -1
        for setting in (mmap_threshold, trim_threshold):
            ctypes.CDLL(None).mallopt(setting, 1 << 30)
