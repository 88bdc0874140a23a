"""The variety and the originality of the default strategy.

python -m scripts.measure.default POEMS.jsonl, with the poems of `scripts.rating.poems titles`
"""

import sys
from pathlib import Path

import numpy as np

from poetgen import Poet, Request
from poetgen.corpus.line_index import character_hashes, line_hashes
from poetgen.corpus.loading import load_corpus
from poetgen.corpus.written import written_poems
from poetgen.engines.interface import Mask
from poetgen.text.script import HAN_RUN
from poetgen.tools.measures import distinct
from scripts.rating.sheet import read_rows

ONE_TITLE = ("秋夜", "送友人", "贺新婚")


def near_copies(lines: list[str], corpus: list[str]) -> Mask:
    """Which of these seven-character lines differ from a corpus line in one place at most."""

    def without_each_place(some: list[str]):
        codes = np.frombuffer("".join(some).encode("utf-32-le"), "<u4").reshape(-1, 7)
        return (line_hashes(some)[:, None] - character_hashes(codes, np.arange(7))).T

    pairs = zip(without_each_place(lines), without_each_place(corpus), strict=True)
    return np.any([np.isin(ours, theirs[np.isin(theirs, ours)]) for ours, theirs in pairs], axis=0)


def variety(poems: list[list[str]]) -> str:
    lines = [line for poem in poems for line in poem]
    return f"{distinct(poems, 2):.2f} of bigrams distinct, {len(lines) - len(set(lines))} lines repeated"


def main() -> None:
    poet, corpus = Poet.load(), load_corpus()

    def write(count: int, **options) -> list[list[str]]:
        return [result.poems[0].lines for result in poet.write_batch(Request(seed=n, **options) for n in range(count))]

    rows = [row for row in read_rows(Path(sys.argv[1])) if row["part"] == "七绝"]
    real, written = (
        [line for poem in poems for line in poem.lines if len(line) == 7]
        for poems in ((*corpus.split.train, *corpus.other_shapes), written_poems())
    )
    for system in ("default", "released", "real"):
        poems = [HAN_RUN.findall(row["text"]) for row in rows if row["system"] == system]
        lines = [line for poem in poems for line in poem]
        print(f"{system}: 60 titles, {variety(poems[:60])}")
        of_real, of_written = near_copies(lines, real), near_copies(lines, written)
        print(f"  near-copies {of_real.mean():.1%}; with the written poems {(of_real | of_written).mean():.1%}")
    print(f"no subject, 60 seeds: {variety(write(60))}")
    for title in ONE_TITLE:
        print(f"{title}, 8 seeds: {variety(write(8, title=title))}")
    made_up = [
        "".join(chr(code) for code in line) for line in np.random.default_rng(0).integers(0x4E00, 0x9FA5, (10**5, 7))
    ]
    print(f"random lines that the index bars: {poet.model.lines.holds(line_hashes(made_up)).mean():.2%}")


if __name__ == "__main__":
    main()
