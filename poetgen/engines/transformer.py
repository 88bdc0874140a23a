"""The transformer: Qwen3's layout (RoPE, RMSNorm, SwiGLU, QK-norm, tied embeddings) with fused projections."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from poetgen.engines.shape import MAX_POSITIONS, Shape


def rope_tables(shape: Shape) -> tuple[Tensor, Tensor]:
    """Cosines and signed sines, each [MAX_POSITIONS, head_width], for `rotate`."""
    frequencies = shape.rope_theta ** -(torch.arange(0, shape.head_width, 2) / shape.head_width)
    angles = torch.arange(MAX_POSITIONS)[:, None] * frequencies
    return torch.cat([angles.cos(), angles.cos()], -1), torch.cat([-angles.sin(), angles.sin()], -1)


def rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    first, second = x.chunk(2, -1)
    return torch.addcmul(x * cos, torch.cat([second, first], -1), sin)


def attend(q: Tensor, k: Tensor, v: Tensor, visible: Tensor | None, causal: bool) -> Tensor:
    """softmax(q kᵀ / √d) v over the visible keys. q, k, v: [N, H, T, d]."""
    if q.device.type == "cpu" and torch.is_autocast_enabled("cpu"):  # in bf16 the fused kernel is several times slower
        scores = (q @ k.mT).float() * q.shape[-1] ** -0.5
        if causal:
            visible = torch.ones(scores.shape[-2:], dtype=torch.bool).tril()
        if visible is not None:
            scores = scores.masked_fill(~visible, -torch.inf)
        return scores.softmax(-1) @ v
    if q.device.type == "mps":  # torch 2.8 to 2.11 give wrong values there for any other layout (pytorch 163597)
        q, k, v = q.contiguous(), k.contiguous(), v.contiguous()
    return F.scaled_dot_product_attention(q, k, v, attn_mask=visible, is_causal=causal)


class LayerCache:
    """One layer's keys and values so far, each [N, H, T, d]."""

    def __init__(self, empty: Tensor) -> None:
        self.keys = self.values = empty

    def extend(self, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        self.keys, self.values = torch.cat([self.keys, keys], 2), torch.cat([self.values, values], 2)
        return self.keys, self.values

    def select(self, rows: Tensor) -> None:
        self.keys, self.values = self.keys[rows], self.values[rows]


class Block(nn.Module):
    def __init__(self, shape: Shape, causal: bool) -> None:
        super().__init__()
        self.heads = shape.heads
        self.causal = causal
        self.attention_norm = nn.RMSNorm(shape.width, shape.norm_eps)
        self.qkv = nn.Linear(shape.width, 3 * shape.width, bias=False)
        self.q_norm = nn.RMSNorm(shape.head_width, shape.norm_eps)
        self.k_norm = nn.RMSNorm(shape.head_width, shape.norm_eps)
        self.out = nn.Linear(shape.width, shape.width, bias=False)
        self.ffn_norm = nn.RMSNorm(shape.width, shape.norm_eps)
        self.gate_up = nn.Linear(shape.width, 2 * shape.ffn_width, bias=False)
        self.down = nn.Linear(shape.ffn_width, shape.width, bias=False)

    def forward(
        self, x: Tensor, cos: Tensor, sin: Tensor, visible: Tensor | None, cache: LayerCache | None = None
    ) -> Tensor:
        """x: [N, T, width]. cos, sin: [T, 1, head_width]."""
        q, k, v = self.qkv(self.attention_norm(x)).unflatten(-1, (3, self.heads, -1)).unbind(2)  # [N, T, H, d]
        q, k = rotate(self.q_norm(q.float()), cos, sin), rotate(self.k_norm(k.float()), cos, sin)
        q, k, v = (part.transpose(1, 2) for part in (q, k, v))
        if cache is not None:
            k, v = cache.extend(k, v)
        mixed = attend(q, k, v, visible, self.causal and visible is None)
        x = x + self.out(mixed.transpose(1, 2).flatten(2))
        gate, up = self.gate_up(self.ffn_norm(x)).chunk(2, -1)
        return x + self.down(F.silu(gate) * up)


class Transformer(nn.Module):
    cos: Tensor
    sin: Tensor

    def __init__(self, shape: Shape, causal: bool = True) -> None:
        super().__init__()
        self.shape = shape
        self.causal = causal
        self.embedding = nn.Embedding(shape.vocab_size, shape.width)
        self.blocks = nn.ModuleList(Block(shape, causal) for _ in range(shape.layers))
        self.norm = nn.RMSNorm(shape.width, shape.norm_eps)
        cos, sin = rope_tables(shape)
        self.register_buffer("cos", cos, persistent=False)
        self.register_buffer("sin", sin, persistent=False)

    def initialize(self, seed: int) -> None:
        """Draw the starting weights. Each block starts as the identity."""
        generator = torch.Generator().manual_seed(seed)
        for name, weight in self.named_parameters():
            if name.endswith(("out.weight", "down.weight")):
                nn.init.zeros_(weight)
            elif weight.dim() == 2:
                nn.init.normal_(weight, std=0.5 * self.shape.width**-0.5, generator=generator)

    def forward(self, tokens: Tensor, visible: Tensor | None = None, caches: Sequence[LayerCache] = ()) -> Tensor:
        """tokens: [N, T] -> final states [N, T, width].

        `visible` [N, 1, T or 1, all tokens so far] replaces the causal mask. It is needed with `caches`.
        """
        states: Tensor = self.norm(self.layer_outputs(tokens, visible, caches)[-1])
        return states

    def layer_outputs(
        self, tokens: Tensor, visible: Tensor | None = None, caches: Sequence[LayerCache] = ()
    ) -> list[Tensor]:
        start = caches[0].keys.shape[2] if caches else 0
        end = start + tokens.shape[1]
        cos, sin = self.cos[start:end, None], self.sin[start:end, None]
        x, outputs = self.embedding(tokens), []
        for layer, block in enumerate(self.blocks):
            x = block(x, cos, sin, visible, caches[layer] if caches else None)
            outputs.append(x)
        return outputs

    def logits(self, states: Tensor) -> Tensor:
        return F.linear(states, self.embedding.weight)
