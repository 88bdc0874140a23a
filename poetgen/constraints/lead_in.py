"""次韵: a borrowed rhyme follows a character that poets have put before it.

The model is told each rhyme in advance, but a draft may still arrive at the line's end with nothing that leads into it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cache

import numpy as np

from poetgen.constraints.alphabet import LEVEL, OBLIQUE, Alphabet, Sounds
from poetgen.corpus.phrases import pair_counts
from poetgen.engines.interface import Ints, Mask
from poetgen.verse.form import Form

_LIFT = 1.5
_FEWEST = 4  # leads in one tone; with fewer, the other rules could leave none


@cache
def leads() -> dict[str, str]:
    """For each character, those that come before it more often than chance would have them: 青山, but not 人山."""
    counts = pair_counts()
    firsts: Counter[str] = Counter()
    seconds: Counter[str] = Counter()
    for pair, count in counts.items():
        firsts[pair[0]] += count
        seconds[pair[1]] += count
    found: dict[str, str] = defaultdict(str)
    total = firsts.total()
    for pair, count in counts.items():
        if count * total >= _LIFT * firsts[pair[0]] * seconds[pair[1]]:
            found[pair[1]] += pair[0]
    return dict(found)


class LeadIn:
    name = "lead-in"

    def __init__(
        self,
        form: Form,
        alphabet: Alphabet,
        sounds: Sounds,
        fixed: Mapping[int, str],
        echoes: Mapping[int, int],
        keywords: list[int],
    ) -> None:
        self.masks: dict[int, Mask] = {}
        unused = alphabet.ids.keys() - fixed.values()
        for line, length in enumerate(form.lengths):
            end = form.end(line)
            if length > 1 and end in fixed and end - 1 not in fixed and end - 1 not in echoes:
                mask = np.zeros(alphabet.size, bool)
                mask[[alphabet.ids[each] for each in leads().get(fixed[end], "") if each in unused]] = True
                for tone in (LEVEL, OBLIQUE):
                    if (mask & (sounds.tones == tone)).sum() < _FEWEST:
                        mask |= sounds.tones == tone
                mask[keywords] = True
                self.masks[end - 1] = mask[None]

    def allowed(self, tokens: Ints) -> Mask | None:
        return self.masks.get(tokens.shape[1])
