"""Count the corpus's pairs of characters, into data/words/pairs.tsv.

python -m scripts.tables.pairs
"""

from collections import Counter, defaultdict
from math import log2

from poetgen.corpus.loading import load_corpus
from poetgen.paths import DATA

MIN_COUNT = 24


def main() -> None:
    lines = (line for poem in load_corpus().split.train for line in poem.lines)
    counts = Counter(line[index : index + 2] for line in lines for index in range(len(line) - 1))
    bands = defaultdict(list)
    for pair, count in counts.items():
        if count >= MIN_COUNT:
            bands[round(2 ** (round(2 * log2(count)) / 2))].append(pair)
    rows = [f"{count}\t{' '.join(sorted(pairs))}" for count, pairs in sorted(bands.items(), reverse=True)]
    header = "# a count in the training split, to within a fifth, and the pairs of adjacent characters that have it"
    (DATA / "words" / "pairs.tsv").write_text("\n".join([header, *rows]) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
