"""The numbers that define a transformer, whatever runs it."""

from dataclasses import dataclass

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
    rope_theta: float = ROPE_THETA
    norm_eps: float = NORM_EPS

    @property
    def head_width(self) -> int:
        return self.width // self.heads

    @property
    def middle_layer(self) -> int:
        """How many layers lie below the states that a `Reading` calls middle."""
        return max(1, self.layers * 5 // 8)
