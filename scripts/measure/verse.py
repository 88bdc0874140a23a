"""Are generated poems right and original, and do keywords appear?

python -m scripts.measure.verse
"""

import random
from collections import Counter
from unittest.mock import patch

from poetgen import BeamStrategy, Poet, PoetgenError, Request
from poetgen.constraints.base import DeadEnds
from poetgen.corpus.keywords import draw_keywords
from poetgen.corpus.loading import load_corpus
from poetgen.corpus.records import FOUR_FORMS
from poetgen.options import options_of
from poetgen.search.drafting import Drafting
from poetgen.strategies import strategies
from poetgen.tools.contenders import SUBJECTS
from poetgen.verse.checker import check

EACH = 24  # poems for a form and a strategy

STRATEGIES = strategies()
BEAMS = [name for name, each in STRATEGIES.items() if issubclass(each, BeamStrategy)]
SEARCHES = [name for name, each in STRATEGIES.items() if not issubclass(each, Drafting)]


def regularity(poet: Poet, corpus_lines: set[str]) -> None:
    requests = []
    for form in FOUR_FORMS:
        for strategy in STRATEGIES:
            n = 6 if strategy in BEAMS else 1
            for seed in range(EACH // n):
                options = {"temperature": (1.0, 1.5)[seed % 2], "beam_size": 4 if n == 1 else 10, "rounds": 3}
                options = {name: value for name, value in options.items() if name in options_of(STRATEGIES[strategy])}
                requests.append(Request(form=form, strategy=strategy, title=SUBJECTS[seed], n=n, seed=seed, **options))
    with patch.object(DeadEnds, "add", autospec=True, side_effect=DeadEnds.add) as restarts:
        poems = [poem for result in poet.write_batch(requests) for poem in result.poems]
    regular = sum(check(poem.lines, "strict").regular for poem in poems)
    copied = sum(line in corpus_lines for poem in poems for line in poem.lines)
    print(f"{regular} of {len(poems)} poems are strict; {restarts.call_count} dead ends; {copied} lines copied")


def keywords(poet: Poet, held_out: list) -> None:
    rng, requests = random.Random(0), []
    for seed, poem in enumerate(rng.sample(held_out, 500)):
        strategy = SEARCHES[seed % len(SEARCHES)]
        words = tuple(draw_keywords(poem.text, 1 + seed % 4, rng))
        width = 4 if strategy in BEAMS else None
        requests.append(Request(form=poem.kind, keywords=words, strategy=strategy, beam_size=width, seed=seed))
    outcomes = Counter()
    for number, result in enumerate(poet.write_batch(requests)):
        if isinstance(result, PoetgenError):
            outcomes["refused"] += 1
            print(" ", requests[number].keywords, result)
            continue
        lines = result.poems[0].lines
        whole = all(any(word in line for line in lines) for word in requests[number].keywords)
        outcomes["right" if whole and check(lines, "strict").regular else "wrong"] += 1
    print(f"500 keyword sets: {dict(outcomes)}")


if __name__ == "__main__":
    poet, corpus = Poet.load(), load_corpus()
    regularity(poet, set(corpus.all_lines()))
    keywords(poet, [poem for poem in corpus.split.test if poem.kind in FOUR_FORMS])
