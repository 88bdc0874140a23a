"""Fit the characters' vectors for 对仗, into data/words/parallels.tsv.

python -m scripts.tables.parallels

A logistic regression tells the pairs of real middle couplets from pairs made at random. A random partner has the real
one's place in the line and its tone, so that the vectors learn sense and grammar, and nothing about tones.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from poetgen.corpus.loading import load_corpus
from poetgen.corpus.records import CleanPoem
from poetgen.verse.books import find_book
from poetgen.verse.parallelism import DIGITS, DIMENSIONS, STEP, TABLE

CHARACTERS = 4000
STEPS, RATE, DECAY = 160, 0.08, 4.0


def middle_couplets(poems: Iterable[CleanPoem]) -> list[tuple[str, str]]:
    octaves = (poem.lines for poem in poems if poem.kind in ("五律", "七律"))
    return [(lines[line], lines[line + 1]) for lines in octaves for line in (2, 4)]


def count_pairs(couplets: list[tuple[str, str]], ids: dict[str, int]) -> tuple[np.ndarray, np.ndarray]:
    """How often each pair faces each other, and how often it would by chance. Both are symmetric."""
    book, size = find_book("平水韵"), len(ids)
    tones = {character: book.tones(character)[0] for character in ids}
    strata = defaultdict(list)
    for upper, lower in couplets:
        for column, (a, b) in enumerate(zip(upper, lower, strict=True)):
            if a in ids and b in ids and a != b:
                strata[len(upper), column, tones[b]].append(ids[a] * size + ids[b])
    real = np.zeros(size * size, np.float32)
    above, below = np.zeros((2, len(strata), size), np.float32)
    for index, pairs in enumerate(map(np.array, strata.values())):
        np.add.at(real, pairs, 1)
        above[index] = np.bincount(pairs // size, minlength=size)
        below[index] = np.bincount(pairs % size, minlength=size) / len(pairs)
    real, chance = real.reshape(size, size), above.T @ below
    np.fill_diagonal(chance, 0)
    return real + real.T, chance + chance.T


def fit(real: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """[characters, 1 + DIMENSIONS], by Adam on the whole table."""
    weights = np.random.default_rng(0).normal(0, 0.1, (len(real), 1 + DIMENSIONS)).astype(np.float32)
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    ones, half = np.ones((len(real), 1), np.float32), (real + chance) / 2
    offset = half - real
    for step in range(1, STEPS + 1):
        second = np.hstack([ones, weights])
        error = np.hstack([weights[:, :1], ones, weights[:, 1:]]) / 2 @ second.T
        np.tanh(error, out=error)  # the logistic function of x is (1 + tanh(x / 2)) / 2
        error *= half
        error += offset
        gradient = error @ np.delete(second, 1, axis=1) + DECAY * weights
        mean += 0.1 * (gradient - mean)
        square += 0.02 * (gradient**2 - square)
        rate = RATE * min(1, 3 * (1 - step / STEPS))
        weights -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.98**step)) + 1e-8)
    return weights


def main() -> None:
    couplets = middle_couplets(load_corpus().split.train)
    counts = Counter("".join(upper + lower for upper, lower in couplets))
    characters = [character for character, _ in counts.most_common(CHARACTERS)]
    weights = fit(*count_pairs(couplets, {character: index for index, character in enumerate(characters)}))
    codes = (np.rint(weights / STEP).astype(int) + len(DIGITS) // 2).clip(0, len(DIGITS) - 1)
    rows = [f"{each}\t{''.join(DIGITS[code] for code in row)}" for each, row in zip(characters, codes, strict=True)]
    header = "# a character, then its bias and its vector; poetgen/verse/parallelism.py reads them"
    TABLE.write_text("\n".join([header, *rows]) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
