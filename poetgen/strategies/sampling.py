"""Sampling: top-k (Fan et al. 2018), top-p (Holtzman et al. 2020) and min-p (Nguyen et al. 2024)."""

from dataclasses import dataclass
from typing import Any

from poetgen.engines.interface import Floats, Mask
from poetgen.language import _
from poetgen.options import option
from poetgen.parts import register
from poetgen.search.families import Sampler
from poetgen.search.selection import likeliest


def _top_k(default: int | None) -> Any:
    return option(default, _("Characters kept."), low=1, high=10**6, sweep=(2, 5, 20, 100, 1000), extra=default is None)


def _top_p(default: float) -> Any:
    return option(
        default, _("Probability kept."), low=1e-9, high=1, sweep=(0.2, 0.4, 0.6, 0.8, 0.95), extra=default == 1
    )


def _min_p() -> Any:
    help = _("Also drop what is below this share of the likeliest.")
    return option(0.0, help, low=0, high=1, sweep=(0.02, 0.05, 0.1, 0.3), extra=True)


@register
@dataclass(frozen=True)
class TopK(Sampler):
    """Top-k sampling keeps the k likeliest legal characters, and draws one in proportion to its probability. The list
    under each step shows what was kept, renormalised; the cost is −Σ ln p under the full distribution."""

    top_k: int = _top_k(20)
    top_p: float = _top_p(1.0)
    min_p: float = _min_p()

    name = "top-k"
    listed_at = 20

    def keep(self, p: Floats) -> Mask:
        return likeliest(p, self.top_k, self.top_p, self.min_p)


@register
@dataclass(frozen=True)
class TopP(Sampler):
    """Top-p sampling keeps the fewest legal characters whose probabilities add up to p, and draws one in proportion.
    The list under each step shows what was kept: few characters where the model is sure, and many where it is not."""

    top_p: float = _top_p(0.8)
    top_k: int | None = _top_k(None)
    min_p: float = _min_p()

    name = "top-p"
    listed_at = 21

    def keep(self, p: Floats) -> Mask:
        return likeliest(p, self.top_k, self.top_p, self.min_p)
