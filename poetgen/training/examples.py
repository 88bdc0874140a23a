"""Poems -> prompts with a random subset of their fields, and the vocabulary that they need."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from poetgen.corpus.keywords import MAX_KEYWORDS, draw_keywords
from poetgen.corpus.labels import PLAIN, WRITTEN
from poetgen.corpus.prepare import Corpus
from poetgen.corpus.records import CleanPoem
from poetgen.corpus.written import ACROSTICS
from poetgen.engines.prompt import Prompt
from poetgen.engines.vocabulary import Vocabulary, common_characters, mood_token, occasion_token, style_token
from poetgen.training.preset import Preset

POEMS_PER_POET = 200
MAX_TITLE = 10

# How often each field is present. The tokens cost training time, so the longer fields are the rarer.
_FORM_ALONE = 0.12
_TUNE = 0.85
_STYLE = 0.55
_OCCASION = 0.75
_MOOD = 0.6
_PLAIN = 0.8
_WRITTEN = 0.7
_AHEAD = 0.18


def characters_and_styles(corpus: Corpus) -> tuple[list[str], list[str]]:
    train = corpus.split.train
    counts = Counter("".join(line for poem in train for line in poem.lines))
    poets = Counter(poem.author for poem in (*corpus.poems, *corpus.other_shapes))
    trained_poets = {poem.author for poem in train} - {"不详", "无名氏", "佚名", "郊庙朝会歌辞"}
    styles = [
        *sorted({poem.dynasty for poem in train}),
        *sorted({poem.label for poem in train}),
        *(poet for poet, count in poets.most_common() if count >= POEMS_PER_POET and poet in trained_poets),
    ]
    return common_characters(counts), [style for style in dict.fromkeys(styles) if style]


def draw_prompt(poem: CleanPoem, vocabulary: Vocabulary, preset: Preset, rng: random.Random) -> Prompt:
    lines = poem.lines
    lengths = tuple(map(len, lines))
    if rng.random() < _FORM_ALONE and poem.label != WRITTEN:
        return Prompt(poem.kind, lengths, poem.marks, poem.tune.split("・")[-1])
    names = (poem.dynasty, poem.author, poem.author, poem.author, *[poem.label] * 6)
    styles = [name for name in names if style_token(name) in vocabulary]
    prompt = Prompt(
        poem.kind,
        lengths,
        poem.marks,
        tune=rng.choice(poem.tune.split("・")) if rng.random() < _TUNE else "",
        style=rng.choice(styles) if styles and rng.random() < _STYLE else "",
        title=poem.title if len(poem.title) <= MAX_TITLE and rng.random() < preset.titles else "",
        keywords=tuple(
            draw_keywords(poem.text, rng.randint(1, MAX_KEYWORDS), rng) if rng.random() < preset.keywords else ()
        ),
        ahead=_draw_ahead(lines, rng) if rng.random() < _AHEAD else (),
    )
    if poem.label == PLAIN and style_token(PLAIN) in vocabulary and rng.random() < _PLAIN:
        prompt = replace(prompt, style=PLAIN)
    if poem.label == WRITTEN:  # never without a style, so that it does not pass for an old poem
        prompt = replace(prompt, style=WRITTEN if rng.random() < _WRITTEN else PLAIN)
        if poem.author == ACROSTICS:  # or its surname would pass for a way to begin a poem
            prompt = replace(prompt, ahead=tuple((n * lengths[0], line[0]) for n, line in enumerate(lines)))
    if occasion_token(poem.occasion) in vocabulary and rng.random() < _OCCASION:
        prompt = replace(prompt, occasion=poem.occasion)
    if mood_token(poem.mood) in vocabulary and rng.random() < _MOOD:
        prompt = replace(prompt, mood=poem.mood)
    return prompt


def _draw_ahead(lines: Sequence[str], rng: random.Random) -> tuple[tuple[int, str], ...]:
    """Characters fixed as users fix them: an acrostic, a whole line, or scattered runs."""
    starts = [0, *accumulate(map(len, lines))]
    first = range(min(len(lines), rng.choice((2, 3, 4, 4, 4, 8))))
    choice = rng.random()
    if choice < 0.2:
        positions = {starts[line] for line in first}
    elif choice < 0.32:
        positions = {starts[line + 1] - 1 for line in first}
    elif choice < 0.4:
        positions = {starts[line] + line % len(lines[line]) for line in first}
    elif choice < 0.52:
        line = rng.randrange(1, len(lines)) if len(lines) > 1 else 0
        positions = set(range(starts[line], starts[line + 1]))
    else:
        runs = [(rng.randrange(starts[-1]), rng.randint(1, 3)) for _ in range(rng.randint(1, 4))]
        positions = {position for start, length in runs for position in range(start, min(start + length, starts[-1]))}
    text = "".join(lines)
    return tuple((position, text[position]) for position in sorted(positions))
