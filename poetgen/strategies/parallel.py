"""Non-autoregressive strategies: one pass, one pass given a latent z, and Mask-Predict (Ghazvininejad et al. 2019)."""

from dataclasses import dataclass

import numpy as np

from poetgen.engines.bidirectional import BidirectionalModel
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.options import option
from poetgen.parts import register
from poetgen.search.drafting import Drafting, Pass
from poetgen.search.steps import Candidate


@register
@dataclass(frozen=True)
class Parallel(Drafting):
    """A bidirectional model predicts every character in one pass, each without seeing the others. The confidence is
    a character's probability in that pass. The positions cannot agree on one poem, so the result mixes many."""

    name = "parallel"
    listed_at = 80


@register
@dataclass(frozen=True)
class ParallelLatent(Drafting):
    """A latent z, one of the clusters of poems with like vocabulary, is drawn first. A bidirectional model then
    predicts every character in one pass, given z but not the others. The confidence is a character's probability in
    that pass."""

    z: int | None = option(
        None, _("The latent cluster, from 0, instead of a drawn one."), low=0, high=10**6, extra=True
    )

    name = "parallel-latent"
    listed_at = 81
    random = True
    redraws = True
    poems_per_search = 1

    def latent(self, model: BidirectionalModel, rng: np.random.Generator) -> int:
        if self.z is not None and self.z >= len(model.prior):
            raise PoetgenError(
                _("--z must be from 0 to {highest} with this model, not {z}.", highest=len(model.prior) - 1, z=self.z)
            )
        return model.draw_latent(rng) if self.z is None else self.z

    def shortfall(self, found: int, wanted: int, candidates: list[Candidate]) -> str:
        if self.z is None:
            return super().shortfall(found, wanted, candidates)
        return _("Only {found} of {wanted} poems: one z gives one poem.", found=found, wanted=wanted)


@register
@dataclass(frozen=True)
class MaskPredict(ParallelLatent):
    """Mask-Predict starts from a draft of the whole poem, written in one pass. Round t of T hides the N(T − t)/T
    least confident characters, and predicts them again with the rest in view. The confidence is a character's
    probability when it was last predicted."""

    rounds: int = option(10, _("T, the number of rounds."), low=1, high=240, sweep=(1, 2, 5, 10, 20))

    name = "mask-predict"
    listed_at = 82

    def hide(self, passes: list[Pass]) -> list[int]:
        free = passes[0].predicted
        count = len(free) * (self.rounds - len(passes)) // self.rounds
        return sorted(free, key=passes[-1].confidence.__getitem__)[:count]
