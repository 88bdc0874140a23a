"""Free examples for the critic: real poems, each beside a spoiled copy."""

import random
from collections import defaultdict
from collections.abc import Sequence

from poetgen.corpus.records import FOUR_FORMS, CleanPoem
from poetgen.text.verse import Verse
from poetgen.verse.books import find_book


def spoiled_pairs(poems: Sequence[CleanPoem], count: int, rng: random.Random) -> list[tuple[CleanPoem, CleanPoem]]:
    """In turn: a line swapped for another poem's, a rhyme word replaced, and the wrong title."""
    titled = [poem for poem in poems if poem.kind in FOUR_FORMS and 1 < len(poem.title) < 8]
    alike: dict[tuple[str, str], list[CleanPoem]] = defaultdict(list)  # by form and rhyme, so that a swap still rhymes
    for poem in rng.sample(titled, min(len(titled), 20 * count)):
        rhymes = [reading.rhyme for reading in find_book("平水韵").readings(poem.text[-2])]
        alike[poem.kind, "".join(rhymes)].append(poem)
    neighbours = [(first, second) for group in alike.values() for first, second in zip(group, group[1:], strict=False)]
    chosen = rng.sample(neighbours, min(count, len(neighbours)))
    return [(poem, _spoiled(poem, other, turn % 3, rng)) for turn, (poem, other) in enumerate(chosen)]


def _spoiled(poem: CleanPoem, other: CleanPoem, way: int, rng: random.Random) -> CleanPoem:
    if way == 2:
        return poem._replace(title=other.title, occasion=other.occasion)
    lines = poem.lines
    if way == 0:
        line = rng.randrange(len(lines))
        lines[line] = other.lines[line]
    else:
        line = rng.randrange(1, len(lines), 2)
        lines[line] = lines[line][:-1] + other.lines[line][-1]
    return poem._replace(text=Verse(tuple(lines), poem.marks).text)
