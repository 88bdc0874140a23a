"""What an epoch sees: the training poems, weighted, and the extra text that the preset asks for."""

import random
from collections.abc import Iterator

from poetgen.corpus.labels import PLAIN
from poetgen.corpus.prepare import Corpus
from poetgen.corpus.records import CI, COUPLET, CleanPoem, regulated_form
from poetgen.corpus.written import REQUESTS, written_poems
from poetgen.text.verse import Verse
from poetgen.training.preset import Preset
from poetgen.training.shapes import couplet_with_clauses, kind_by_shape

_LONGEST_WHOLE = 160  # characters and marks, of a poem of another shape
_PASSAGE_LINES = 12
_SCARCE = {"婚", "添丁", "乔迁", "开业", "升学", "毕业", "升迁", "退休", "问病", "亲恩", "伉俪", "师恩", "勉励"}


def epoch_poems(corpus: Corpus, preset: Preset, rng: random.Random) -> list[CleanPoem]:
    """A lever that is off must draw nothing new from `rng`: saved runs resume by replaying these draws."""
    split = corpus.split
    poems: list[CleanPoem] = []
    extras: list[CleanPoem] = []
    for poem in split.train:
        times = int(preset.tang_weight + rng.random()) if poem.dynasty == "唐" else 1
        for weight, applies in (
            (preset.occasion_weight, poem.occasion in _SCARCE),
            (preset.plain_weight, poem.label == PLAIN),
            (preset.later_weight, poem.later),
            (preset.ci_weight, poem.kind == CI),
        ):
            if applies and weight != 1:
                times = int(times * weight + rng.random())
        poems += [poem] * times
        if preset.clauses and poem.kind[-1] in "律词" and rng.random() < preset.clauses:
            extras += filter(None, [couplet_with_clauses(poem, rng)])
        if poem.kind.endswith("律"):
            if rng.random() < preset.couplets:
                extras.append(_cut(poem, rng.choice((2, 4)), 2)._replace(kind=COUPLET))
            if preset.quatrains and rng.random() < preset.quatrains:
                half = _cut(poem, rng.choice((0, 4)), 4)
                extras.append(half._replace(kind=regulated_form(half.lines) or poem.kind))
    if preset.other_shapes:
        short = (poem for poem in corpus.other_shapes if len(poem.text) <= _LONGEST_WHOLE)
        extras += [poem._replace(kind=kind_by_shape(poem)) for poem in short if rng.random() < preset.other_shapes]

    held_out = {line for poem in (*split.validation, *split.test) for line in poem.lines}
    poems += [poem for poem in extras if held_out.isdisjoint(poem.lines)]
    if preset.passages:
        for poem in corpus.other_shapes:
            if len(poem.text) > _LONGEST_WHOLE and rng.random() < preset.passages and held_out.isdisjoint(poem.lines):
                poems += _passages(poem)
    if preset.corpus_share < 1:
        poems = rng.sample(poems, round(preset.corpus_share * len(poems)))
    if preset.written_weight:
        for poem in written_poems():
            weight = preset.written_weight * (preset.requests_weight if poem.author == REQUESTS else 1)
            poems += [poem] * int(weight + rng.random()) if held_out.isdisjoint(poem.lines) else []
    rng.shuffle(poems)
    return poems or list(split.train)


def _cut(poem: CleanPoem, start: int, count: int) -> CleanPoem:
    """Some of its lines. The title goes, since it may speak of the lines left out."""
    span = slice(start, start + count)
    return poem._replace(text=Verse(tuple(poem.lines[span]), poem.marks[span]).text, title="")


def _passages(poem: CleanPoem) -> Iterator[CleanPoem]:
    for start in range(0, len(poem.lines), _PASSAGE_LINES):
        yield _cut(poem, start, _PASSAGE_LINES)._replace(title="" if start else poem.title)
