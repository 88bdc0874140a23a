"""What the critic sees of a poem: how the model reads it with its subject, and without."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from poetgen.corpus.labels import WRITTEN
from poetgen.corpus.records import CleanPoem
from poetgen.engines.interface import Engine, Floats, Reading
from poetgen.engines.scoring import encode, form_prompt

FIGURES = 37  # single figures, which come first; the rest are means of two layers' states
_CHUNK = 256  # poems whose hidden states are held at once
_LONGEST_TITLE = 12


def features(engine: Engine, poems: Sequence[CleanPoem]) -> Floats:
    """[poems, F]"""
    vocabulary, style = engine.vocabulary, WRITTEN if WRITTEN in engine.styles else ""
    assert vocabulary is not None
    rows: list[Floats] = []
    for start in range(0, len(poems), _CHUNK):
        chunk, titled, bare = poems[start : start + _CHUNK], [], []
        for poem in chunk:
            prompt, text = form_prompt(poem), "".join(poem.lines)
            subject = replace(prompt, style=style, title=poem.title[:_LONGEST_TITLE], occasion=poem.occasion)
            titled.append(encode(vocabulary, subject, text))
            bare.append(encode(vocabulary, prompt, text))
        rows += map(_of_poem, chunk, engine.score(titled, True, "int8"), engine.score(bare, False, "int8"))
    return np.array(rows, np.float32)


def _of_poem(poem: CleanPoem, titled: Reading, bare: Reading) -> Floats:
    lines = poem.lines
    lengths = np.array([len(line) for line in lines])
    ends, text = lengths.cumsum() - 1, "".join(lines)
    closing = slice(-lengths[-2:].sum(), None)
    figures = [
        np.log(len(text)),
        1 - len(set(text)) / len(text),
        np.mean([character in poem.title for character in lines[0]]),
        np.mean([character in text for character in poem.title or "-"]),
    ]
    for costs in (titled.costs, bare.costs, np.clip(bare.costs - titled.costs, -2, 2)):
        by_line = np.add.reduceat(costs, ends + 1 - lengths) / lengths
        figures += [costs.mean(), costs.std(), costs.max(), np.maximum(costs - 5, 0).mean(), costs[closing].mean()]
        figures += [by_line[0], by_line[-1], by_line.max(), by_line.min(), costs[ends].mean(), costs[ends].max()]
    middle = titled.middle / np.linalg.norm(titled.middle, axis=1, keepdims=True)
    means = [titled.last.mean(0), titled.last[ends].mean(0), middle.mean(0), middle[closing].mean(0)]
    return np.concatenate([figures, *means])
