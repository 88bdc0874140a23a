"""A scorer: the default search leans towards some characters, without being forced to them.

poetgen generate --plugin docs/examples/favour.py --favour 红绿青黄紫
"""

from dataclasses import dataclass

import numpy as np

from poetgen import Scorer, option, register


@register
@dataclass(frozen=True)
class Favour(Scorer):
    favour: str = option("", "Characters to reward.")
    bonus: float = option(3.0, "The reward for each, in nats.", low=0, high=100)

    name = "favour"

    def start(self, search):
        if not self.favour:
            return None
        merit = self.bonus * np.isin(search.alphabet.characters, list(self.favour))
        return lambda beam: merit[None]  # [B or 1, V]
