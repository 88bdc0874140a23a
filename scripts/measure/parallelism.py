"""How well `check` tells real parallel couplets (对仗) from lines paired at random, on the test split.

python -m scripts.measure.parallelism
"""

import random
from collections import defaultdict

from poetgen.corpus.loading import load_corpus
from poetgen.verse.books import find_book
from poetgen.verse.parallelism import unanswered
from scripts.tables.parallels import middle_couplets


def mismatched(couplets: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Each upper line with another couplet's lower line that has its own lower line's tones."""
    book, rng = find_book("平水韵"), random.Random(0)
    alike = defaultdict(list)
    for upper, lower in couplets:
        alike[tuple(used for used, _ in book.tones_in_line(lower))].append((upper, lower))
    pairs = []
    for group in (group for group in alike.values() if len(group) > 1):
        rng.shuffle(group)
        pairs += [(upper, group[index - 1][1]) for index, (upper, _) in enumerate(group)]
    return pairs


if __name__ == "__main__":
    real = middle_couplets(load_corpus().split.test)
    made = mismatched(real)
    print(f"{sum(not unanswered(*pair) for pair in real) / len(real):.1%} of {len(real):,} real couplets pass")
    print(f"{sum(bool(unanswered(*pair)) for pair in made) / len(made):.1%} of {len(made):,} random pairs are flagged")
