"""The default strategy beside real poems: cost, freshness, near-copies, parallelism, and keeping to the title.

python -m scripts.measure.default
"""

import random
from collections import Counter
from itertools import islice
from math import log
from statistics import fmean

import numpy as np

from poetgen import Poet, Request
from poetgen.corpus.cleaning import clean
from poetgen.corpus.line_index import character_hashes, line_hashes
from poetgen.corpus.loading import load_corpus
from poetgen.corpus.records import FOUR_FORMS, Entry
from poetgen.tools.measures import distinct

SUBJECTS = "梅 雪 雨 月 送 寺 渔 柳 竹 酒 塞 荷".split()
TITLES = "梅花 雪 夜雨 月 送友人 山寺 渔父 柳 竹 饮酒 塞上曲 荷花".split()
PER_TITLE = 6


def near_copies(lines: list[str], corpus: list[str]) -> float:
    """The share of these seven-character lines that differ from a corpus line in one place at most."""

    def without_each_place(some: list[str]):
        codes = np.frombuffer("".join(some).encode("utf-32-le"), "<u4").reshape(-1, 7)
        return (line_hashes(some)[:, None] - character_hashes(codes, np.arange(7))).T

    pairs = zip(without_each_place(lines), without_each_place(corpus), strict=True)
    return np.any([np.isin(ours, theirs) for ours, theirs in pairs], axis=0).mean()


class Parallelism:
    """The share of a 律诗's middle-couplet pairs (山/水) that real middle couplets have ten times or more."""

    def __init__(self, poems: list) -> None:
        self.seen = Counter(pair for poem in poems if poem.kind.endswith("律") for pair in self.pairs(poem.lines))

    @staticmethod
    def pairs(lines: list[str]) -> list[str]:
        return [min(a + b, b + a) for line in (2, 4) for a, b in zip(lines[line], lines[line + 1], strict=True)]

    def __call__(self, poems: list) -> float:
        return fmean(self.seen[pair] >= 10 for poem in poems for pair in self.pairs(poem.lines))


def subject_of(title: str) -> str | None:
    found = [subject for subject in SUBJECTS if subject in title]
    return found[0] if len(found) == 1 and len(title) <= 5 else None


class Judge:
    """Naive Bayes on a poem's characters, with equal priors. It never sees the titles' own characters."""

    def __init__(self, poems: list) -> None:
        self.counts = {subject: Counter() for subject in SUBJECTS}
        for poem in poems:
            if subject := subject_of(poem.title):
                self.counts[subject].update(self.words(poem.lines))
        self.overall = sum(self.counts.values(), Counter())
        self.totals = {subject: counts.total() for subject, counts in self.counts.items()}
        self.total = self.overall.total()

    @staticmethod
    def words(lines: list[str]) -> set[str]:
        return set("".join(lines)) - set("".join(TITLES))

    def __call__(self, lines: list[str]) -> str:
        def likelihood(subject: str) -> float:
            counts, total = self.counts[subject], self.totals[subject] + 3000
            return sum(log((counts[c] + 3000 * (self.overall[c] + 1) / self.total) / total) for c in self.words(lines))

        return max(SUBJECTS, key=likelihood)


def main() -> None:
    poet, corpus = Poet.load(), load_corpus()
    train, test = corpus.split.train, random.Random(0).sample(corpus.split.test, len(corpus.split.test))

    def write(count: int, **options) -> list:
        results = enumerate(poet.write_batch(Request(seed=seed, **options) for seed in range(count)))
        return [clean(Entry(result.poems[0].text, "")) for _, result in results]

    def real(form: str, count: int) -> list:
        return list(islice((poem for poem in test if poem.kind == form), count))

    sevens = [line for poem in (*train, *corpus.other_shapes) for line in poem.lines if len(line) == 7]
    for name, poems in (("default", write(60)), ("top-p", write(60, strategy="top-p")), ("real", real("七绝", 60))):
        scores = poet.score(poems)
        cost = sum(score.cost for score in scores) / sum(score.chars for score in scores)
        fresh = distinct([poem.lines for poem in poems], 2)
        near = near_copies(
            [line for poem in (real("七绝", 1000) if name == "real" else poems) for line in poem.lines], sevens
        )
        print(f"60 七绝, {name}: cost {cost:.2f}, distinct bigrams {fresh:.1%}, near-copies {near:.1%}")

    parallelism = Parallelism(train)
    sets = {
        "default": write(20, form="五律"),
        "top-p": write(60, form="五律", strategy="top-p"),
        "real": real("五律", 500),
    }
    print("五律, attested pairs:", ", ".join(f"{name} {parallelism(poems):.0%}" for name, poems in sets.items()))

    judge = Judge(train)
    for name, options in (("default", {}), ("top-p", {"strategy": "top-p"})):
        written = {
            subject: write(PER_TITLE, title=title, **options) for subject, title in zip(SUBJECTS, TITLES, strict=True)
        }
        share = fmean(judge(poem.lines) == subject for subject, poems in written.items() for poem in poems)
        print(f"on the subject, {name}: {share:.0%} of {PER_TITLE * len(TITLES)}")
    titled = [[p for p in test if p.kind in FOUR_FORMS and subject_of(p.title) == subject] for subject in SUBJECTS]
    share = fmean(
        fmean(judge(p.lines) == subject for p in poems)
        for subject, poems in zip(SUBJECTS, titled, strict=True)
        if poems
    )
    print(f"on the subject, real: {share:.0%} of {sum(map(len, titled))}, each subject weighted alike")


if __name__ == "__main__":
    main()
