"""A constraint: a poem that does without some characters (禁体).

poetgen generate --plugin docs/examples/lipogram.py --title 雪 --without 雪白玉银梅
"""

from dataclasses import dataclass

import numpy as np

from poetgen import ConstraintFactory, option, register


class Without:
    name = "lipogram"  # what the trace and an error call it

    def __init__(self, legal):
        self.legal = legal

    def allowed(self, tokens):  # tokens: [B, t], the characters so far
        return self.legal[None]  # [B or 1, V]


@register
@dataclass(frozen=True)
class Lipogram(ConstraintFactory):
    without: str = option("", "Characters that the poem may not use.")

    name = "lipogram"

    def build(self, spec, alphabet):
        if not self.without:
            return None
        return Without(~np.isin(alphabet.characters, list(self.without)))
