"""What the critic sees of each character: how the model reads it with the poem's subject, and without."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from poetgen.corpus.labels import WRITTEN
from poetgen.corpus.phrases import pair_counts
from poetgen.corpus.records import CleanPoem
from poetgen.engines.interface import Encoded, Engine, Floats, Ints, Reading
from poetgen.engines.scoring import encode, form_prompt

FIGURES = 20  # single figures, which come first; the rest are two layers' states
_LONGEST_TITLE = 12
_AT_ONCE = 64  # poems, whose states take memory


@dataclass(frozen=True)
class Features:
    characters: Floats  # [n, F], as float16
    lengths: Ints  # of the lines


def with_subject(engine: Engine, poem: CleanPoem) -> Encoded:
    """The poem after a prompt like the default strategy's."""
    assert engine.vocabulary is not None
    prompt = form_prompt(poem, WRITTEN if WRITTEN in engine.styles else "")
    prompt = replace(prompt, title=poem.title[:_LONGEST_TITLE], occasion=poem.occasion)
    return encode(engine.vocabulary, prompt, "".join(poem.lines))


def features(engine: Engine, poems: Sequence[CleanPoem]) -> Iterator[Features]:
    assert engine.vocabulary is not None
    for start in range(0, len(poems), _AT_ONCE):
        some = poems[start : start + _AT_ONCE]
        titled = [with_subject(engine, poem) for poem in some]
        bare = [encode(engine.vocabulary, form_prompt(poem), "".join(poem.lines)) for poem in some]
        yield from map(_of_poem, some, engine.score(titled, True, "int8"), engine.score(bare, False, "int8"))


def _of_poem(poem: CleanPoem, titled: Reading, bare: Reading) -> Features:
    lines, counts = poem.lines, pair_counts()
    lengths, text = np.array([len(line) for line in lines]), "".join(lines)
    line = np.arange(len(lines)).repeat(lengths)
    to_end = lengths.cumsum()[line] - 1 - np.arange(len(text))
    joined = np.log1p([count for each in lines for count in (0, *(counts.get(a + b, 0) for a, b in pairwise(each)))])
    gain = np.clip(bare.costs - titled.costs, -3, 3)
    figures = [titled.costs, bare.costs, gain, joined]
    figures += [np.append(values[1:], 0) for values in (titled.costs, joined)]  # the next character's
    figures += [np.append(0, values[:-1]) for values in (titled.costs, joined)]
    figures += [(np.bincount(line, values) / lengths)[line] for values in (titled.costs, gain)]
    figures += [np.full(len(text), value) for value in (titled.costs.mean(), bare.costs.mean(), np.log(len(text)))]
    figures += [to_end == 0, to_end == 1, to_end == 2, line == 0, line == len(lines) - 1]
    figures += [np.array([character in poem.title for character in text])]
    figures += [np.array([character in text[:at] for at, character in enumerate(text)])]
    middle = titled.middle / np.sqrt((titled.middle**2).mean(1, keepdims=True))
    return Features(np.column_stack([*figures, middle, titled.last]).astype(np.float16), lengths)
