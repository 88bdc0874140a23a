"""Free examples for the critic: real poems, each beside a spoiled copy. Their scores are assumed, not read."""

import random
from collections import defaultdict
from collections.abc import Sequence

from poetgen.corpus.records import CleanPoem
from poetgen.critic.ratings import Rating
from poetgen.text.verse import Verse
from poetgen.verse.books import find_book

REAL = 7.0  # about what readers give a real poem
_SPOILED = {"line": 5.5, "rhyme": 5.5, "title": 5.5, "half": 4.0, "order": 1.5}
_ALONE = 2  # more real poems for each pair, since most that people write are not spoiled
_UNTITLED = 0.3  # as `poetgen score` often gets them


def real_and_spoiled(poems: Sequence[CleanPoem], count: int, rng: random.Random) -> list[Rating]:
    """Up to `count` pairs, and then poems alone. The model must not have trained on them."""
    alike = defaultdict(list)  # by shape and rhyme, so that a swap still fits
    for poem in rng.sample(poems, len(poems)):
        rhymes = [reading.rhyme for reading in find_book("平水韵").readings(poem.text[-2])]
        alike[*map(len, poem.lines), "" if poem.tune else "".join(rhymes)].append(poem)
    neighbours = [(first, second) for group in alike.values() for first, second in zip(group, group[1:], strict=False)]
    ratings = []
    for turn, (poem, other) in enumerate(rng.sample(neighbours, min(count, len(neighbours)))):
        way = list(_SPOILED)[turn % len(_SPOILED)]
        poem = poem if way == "title" else _at_times_untitled(poem, rng)
        if (spoiled := _spoiled(poem, other, way, rng)) != poem:
            ratings.append(Rating(poem, REAL, f"pair-{turn}", "real", assumed=True))
            ratings.append(Rating(spoiled, _SPOILED[way], f"pair-{turn}", way, assumed=True))
    for turn, poem in enumerate(rng.sample(poems, min(_ALONE * count, len(poems)))):
        ratings.append(Rating(_at_times_untitled(poem, rng), REAL, f"alone-{turn}", "real", assumed=True))
    return ratings


def _at_times_untitled(poem: CleanPoem, rng: random.Random) -> CleanPoem:
    return poem._replace(title="", occasion="") if rng.random() < _UNTITLED else poem


def _spoiled(poem: CleanPoem, other: CleanPoem, way: str, rng: random.Random) -> CleanPoem:
    if way == "title":
        return poem._replace(title=other.title, occasion=other.occasion) if poem.title and other.title else poem
    lines, line = poem.lines, rng.randrange(len(poem.lines))
    if way == "line":
        lines[line] = other.lines[line]
    elif way == "rhyme":
        line = min(line | 1, len(lines) - 1)
        lines[line] = lines[line][:-1] + other.lines[line][-1]
    elif way == "half":
        lines[1::2] = other.lines[1::2]
    else:
        lines = ["".join(rng.sample(each, len(each))) for each in lines]
    return poem._replace(text=Verse(tuple(lines), poem.marks).text)
