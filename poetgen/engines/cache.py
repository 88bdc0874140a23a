"""The transformer one step at a time, with a key-value cache that follows the hypotheses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from poetgen.engines.interface import Floats, Ints
from poetgen.engines.linear import Linear, fast_linear
from poetgen.engines.transformer import NORM_EPS, Block, Transformer


class _Norm:
    """RMSNorm in four operations. At this size each one's fixed cost outweighs its arithmetic."""

    def __init__(self, weight: Tensor) -> None:
        self.weight = weight * weight.shape[-1] ** 0.5
        self.eps = weight.new_tensor((NORM_EPS * weight.shape[-1]) ** 0.5)

    def __call__(self, x: Tensor, out: Tensor | None = None) -> Tensor:
        return torch.div(x, torch.linalg.vector_norm(x, 2, -1, True).hypot_(self.eps), out=out).mul_(self.weight)


@dataclass(frozen=True)
class _Layer:
    attention_norm: _Norm
    qkv: Linear
    qk_norm: _Norm
    out: Linear
    ffn_norm: _Norm
    gate_up: Linear
    down: Linear


class StepWeights:
    """A transformer's weights, laid out for decoding."""

    @torch.no_grad()
    def __init__(self, model: Transformer) -> None:
        self.shape = shape = model.shape
        self.embedding = model.embedding.weight.detach()
        self.norm = _Norm(model.norm.weight)
        self.logits = fast_linear(self.embedding)
        half = shape.head_width // 2
        self.turns = torch.complex(model.cos[:, :half], model.sin[:, half:])[:, None]  # [T, 1, half]
        # With each rotary pair side by side, RoPE is one complex product. Queries and keys move alike, so q·k stays.
        paired = torch.arange(shape.head_width).view(2, half).T.flatten()

        def layer(block: Block) -> _Layer:
            qkv = block.qkv.weight.view(3 * shape.heads, shape.head_width, -1).clone()
            qkv[: 2 * shape.heads] = qkv[: 2 * shape.heads, paired]
            norms = torch.stack([block.q_norm.weight, block.k_norm.weight])[:, paired]
            return _Layer(
                _Norm(block.attention_norm.weight),
                fast_linear(qkv.flatten(0, 1)),
                _Norm(norms.repeat_interleave(shape.heads, 0)),
                fast_linear(block.out.weight.detach()),
                _Norm(block.ffn_norm.weight),
                fast_linear(block.gate_up.weight.detach()),
                fast_linear(block.down.weight.detach()),
            )

        self.layers = [layer(block) for block in model.blocks if isinstance(block, Block)]


class CachedDecoder:
    """Prompts are padded on the left. RoPE depends only on distances, so that needs a mask and no more."""

    logp: Floats
    states: Floats

    @torch.inference_mode()
    def __init__(self, weights: StepWeights, heads: Sequence[Sequence[int]], width: int, steps: int) -> None:
        self.weights, self.prompts, self.width = weights, len(heads), width
        shape, device = weights.shape, weights.embedding.device
        longest = max(map(len, heads))
        padding = torch.tensor([longest - len(head) for head in heads], device=device)
        self.real = (
            torch.arange(longest + steps, device=device) >= padding[:, None] if padding.any() else None
        )  # [R, T]
        self.length = 0
        self.views: dict[tuple[int, int], tuple[Tensor, ...]] = {}

        row = (shape.layers, 2 * shape.heads, shape.head_width)  # a token's keys, then its values
        self.cache = torch.empty(longest, self.prompts, *row, device=device)
        logp, states = self._read(
            torch.tensor([[0] * (longest - len(head)) + list(head) for head in heads], device=device)
        )

        of_heads, self.head_length = self.cache, longest
        self.cache = torch.empty(longest + steps, self.prompts * width, *row, device=device)
        self.cache[:longest].unflatten(1, (self.prompts, width)).copy_(of_heads[:, :, None])
        self.slots = np.arange(self.prompts * width)  # the cache row of each hypothesis
        if self.real is not None:
            self.real = self.real.repeat_interleave(width, 0)
        self.logp, self.states = (np.repeat(array[:, None], width, 1) for array in (logp, states))

    @torch.inference_mode()
    def advance(self, parent: Ints, tokens: Ints) -> None:
        self._follow((parent + self.width * np.arange(self.prompts)[:, None]).ravel())
        by_slot = np.empty((len(self.slots), tokens.shape[-1]), np.int64)
        by_slot[self.slots] = tokens.reshape(by_slot.shape)
        logp, states = self._read(torch.from_numpy(by_slot).to(self.cache.device), self.slots)
        self.logp, self.states = (array.reshape(self.prompts, self.width, -1) for array in (logp, states))

    def _follow(self, parent: Ints) -> None:
        """A parent's first child takes over its cache row, so only the further children are copied."""
        if (parent == np.arange(len(parent))).all():
            return
        wanted = self.slots[parent]
        kept, first = np.unique(wanted, return_index=True)
        self.slots = wanted.copy()
        if len(kept) == len(wanted):
            return
        further, free = np.ones(len(wanted), bool), np.ones(len(wanted), bool)
        further[first], free[kept] = False, False
        # Both lists rise, and each prompt frees as many rows as it needs, so a row stays with its prompt.
        self.slots[further] = np.flatnonzero(free)
        written = self.cache[self.head_length : self.length].flatten(2)
        if written.is_cpu:
            rows = written.numpy()
            for source, target in zip(wanted[further].tolist(), self.slots[further].tolist(), strict=True):
                rows[:, target] = rows[:, source]
        else:
            source, target = (torch.from_numpy(rows[further]).to(written.device) for rows in (wanted, self.slots))
            written[:, target] = written[:, source]

    def _read(self, tokens: Tensor, order: Ints | None = None) -> tuple[Floats, Floats]:
        """tokens: [R, n] -> the log-probabilities and the states after the last of them."""
        weights, heads = self.weights, self.weights.shape.heads
        rows, count = tokens.shape
        start, end = self.length, self.length + count
        self.length = end
        turns, visible = weights.turns[start:end], self._visible(start, end)
        if (rows, count) not in self.views:  # of one buffer, and made once, since a view costs as much as a sum
            qkv = torch.empty(rows, count, 3 * heads, weights.shape.head_width, device=tokens.device)
            qk, queries = qkv[:, :, : 2 * heads], qkv[:, :, :heads].transpose(1, 2)
            self.views[rows, count] = (
                qkv.view(rows * count, -1),
                qk,
                qk.view(torch.complex64),
                qkv[:, :, heads:],
                queries,
            )
        flat, qk, pairs, kv, queries = self.views[rows, count]
        new = self.cache[start:end].permute(2, 1, 0, 3, 4).unbind()  # each [R, n, 2H, d]
        past = self.cache[:end].permute(2, 1, 3, 0, 4).split(heads, 2)  # keys and values, each [layers, R, H, T, d]

        x = F.embedding(tokens.flatten(), weights.embedding)  # [R * n, width]
        for layer, slot, keys, values in zip(weights.layers, new, past[0].unbind(), past[1].unbind(), strict=True):
            flat.copy_(layer.qkv(layer.attention_norm(x)))
            layer.qk_norm(qk, qk)
            pairs.mul_(turns)
            slot.copy_(kv)
            mixed = F.scaled_dot_product_attention(queries, keys, values, visible)
            x.add_(layer.out((mixed if count == 1 else mixed.transpose(1, 2)).reshape(x.shape)))
            gate, up = layer.gate_up(layer.ffn_norm(x)).chunk(2, -1)
            x.add_(layer.down(F.silu(gate).mul_(up)))

        last = x if count == 1 else x[count - 1 :: count]
        states = weights.norm(last if order is None or rows == 1 else last[torch.from_numpy(order)])
        return weights.logits(states).log_softmax(-1).cpu().numpy(), states.cpu().numpy()

    def _visible(self, start: int, end: int) -> Tensor | None:
        if self.real is None and end - start == 1:
            return None
        keys = torch.arange(end, device=self.cache.device)
        queries = keys[start:, None]
        if self.real is None:
            return keys <= queries
        # Padding sees itself, because a row with nothing to see gives NaN.
        return ((keys <= queries) & self.real[:, None, None, :end]) | (keys == queries)
