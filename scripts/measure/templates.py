"""Are keywords placed in a template whenever a place exists? Each request is cut from a real poem, so one does.

python -m scripts.measure.templates
"""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from poetgen import Poet, PoetgenError, Request
from poetgen.corpus.loading import load_corpus
from poetgen.corpus.records import FOUR_FORMS
from poetgen.verse.checker import check

REQUESTS = 300


def solvable_requests(poems: Iterable[Sequence[str]], rng: random.Random) -> Iterator[Request]:
    """In each strict poem some stretches become keywords, and they and some other characters become blanks."""
    for lines in poems:
        verdict = check(lines, "strict")
        if verdict.form not in FOUR_FORMS or verdict.faults or verdict.has_note("罕读") or verdict.has_note("未收"):
            continue
        rows, words = [list(line) for line in lines], []
        for _ in range(rng.randint(1, 4)):
            line, length = rng.randrange(len(rows)), rng.choice([1, 2, 2, 2, 3, 4])
            column = rng.randrange(len(rows[line]) - length + 1)
            words.append(lines[line][column : column + length])
            rows[line][column : column + length] = "_" * length
        share = rng.choice([0, 0.2, 0.5])
        template = "，".join("".join("_" if rng.random() < share else each for each in row) for row in rows)
        yield Request(form=verdict.form, template=template, keywords=words, strategy="greedy")


def main() -> None:
    rng, poems = random.Random(0), [poem.lines for poem in load_corpus().split.test]
    rng.shuffle(poems)
    requests, outcomes = list(islice(solvable_requests(poems, rng), REQUESTS)), Counter()
    for request, result in zip(requests, Poet.load().write_batch(requests), strict=True):
        if isinstance(result, PoetgenError):
            print(" ", request.template, request.keywords, result)
            outcomes["refused"] += 1
            continue
        lines = result.poems[0].lines
        whole = all(any(word in line for line in lines) for word in request.keywords)
        outcomes["right" if whole and check(lines, "strict").regular else "wrong"] += 1
    print(f"{len(requests)} requests: {dict(outcomes)}")


if __name__ == "__main__":
    main()
