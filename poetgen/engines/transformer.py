"""The transformer: Qwen3's layout (RoPE, RMSNorm, SwiGLU, QK-norm, tied embeddings) with fused projections."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

NORM_EPS = 1e-6
ROPE_THETA = 1000.0
MAX_POSITIONS = 1024


@dataclass(frozen=True)
class Shape:
    vocab_size: int
    layers: int
    width: int
    heads: int
    ffn_width: int

    @property
    def head_width(self) -> int:
        return self.width // self.heads


def rope_tables(head_width: int) -> tuple[Tensor, Tensor]:
    """Cosines and signed sines, each [MAX_POSITIONS, head_width], for `rotate`."""
    frequencies = ROPE_THETA ** -(torch.arange(0, head_width, 2) / head_width)
    angles = torch.arange(MAX_POSITIONS)[:, None] * frequencies
    return torch.cat([angles.cos(), angles.cos()], -1), torch.cat([-angles.sin(), angles.sin()], -1)


def rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    first, second = x.chunk(2, -1)
    return torch.addcmul(x * cos, torch.cat([second, first], -1), sin)


class Block(nn.Module):
    def __init__(self, shape: Shape, causal: bool) -> None:
        super().__init__()
        self.heads = shape.heads
        self.causal = causal
        self.attention_norm = nn.RMSNorm(shape.width, NORM_EPS)
        self.qkv = nn.Linear(shape.width, 3 * shape.width, bias=False)
        self.q_norm = nn.RMSNorm(shape.head_width, NORM_EPS)
        self.k_norm = nn.RMSNorm(shape.head_width, NORM_EPS)
        self.out = nn.Linear(shape.width, shape.width, bias=False)
        self.ffn_norm = nn.RMSNorm(shape.width, NORM_EPS)
        self.gate_up = nn.Linear(shape.width, 2 * shape.ffn_width, bias=False)
        self.down = nn.Linear(shape.ffn_width, shape.width, bias=False)

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor, visible: Tensor | None) -> Tensor:
        """x: [N, T, width]. cos, sin: [T, 1, head_width]."""
        q, k, v = self.qkv(self.attention_norm(x)).unflatten(-1, (3, self.heads, -1)).unbind(2)  # [N, T, H, d]
        q, k = rotate(self.q_norm(q.float()), cos, sin), rotate(self.k_norm(k.float()), cos, sin)
        q, k, v = (part.transpose(1, 2) for part in (q, k, v))
        mixed = F.scaled_dot_product_attention(q, k, v, attn_mask=visible, is_causal=self.causal)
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
        self.norm = nn.RMSNorm(shape.width, NORM_EPS)
        cos, sin = rope_tables(shape.head_width)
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

    def forward(self, tokens: Tensor, visible: Tensor | None = None) -> Tensor:
        """tokens: [N, T] -> final states [N, T, width]. `visible` [N, 1, 1, T] hides padding if not causal."""
        length = tokens.shape[1]
        cos, sin = self.cos[:length, None], self.sin[:length, None]
        x = self.embedding(tokens)
        for block in self.blocks:
            x = block(x, cos, sin, visible)
        states: Tensor = self.norm(x)
        return states

    def logits(self, states: Tensor) -> Tensor:
        return F.linear(states, self.embedding.weight)
