"""Find the phrases that the search writes under any title, in rated poems, into data/words/formulas.txt.

python -m scripts.tables.formulas ROUND...
"""

import sys
from collections import defaultdict
from collections.abc import Sequence

from poetgen.corpus.labels import GREETINGS
from poetgen.critic.ratings import Rating, read_ratings
from poetgen.paths import DATA
from poetgen.tools.measures import ngrams

SHARE = 0.015  # of the titles
_LEAST = 5


def formulas(ratings: Sequence[Rating]) -> list[str]:
    """The commonest first. A greeting is meant to have them, so greetings do not count."""
    poems, titles = [rating.poem for rating in ratings if rating.poem.occasion not in GREETINGS], defaultdict(set)
    for poem in poems:
        for phrase in ngrams(poem.lines, 3):
            titles[phrase].add(poem.title)
    least = max(_LEAST, SHARE * len({poem.title for poem in poems}))
    return sorted((phrase for phrase in titles if len(titles[phrase]) >= least), key=lambda p: (-len(titles[p]), p))


if __name__ == "__main__":
    phrases = formulas(read_ratings(list(map(int, sys.argv[1:]))))
    header = f"# Three characters that the rated poems have under {SHARE:.1%} of their titles or more, commonest first."
    (DATA / "words" / "formulas.txt").write_text(f"{header}\n{' '.join(phrases)}\n", encoding="utf-8")
