"""Find the phrases that the search writes under any title, in rated poems, into data/words/formulas.txt.

python -m scripts.tables.formulas 7 6 5 1
"""

import sys
from collections import defaultdict
from collections.abc import Sequence

from poetgen.corpus.labels import GREETINGS
from poetgen.critic.ratings import Rating, read_ratings
from poetgen.paths import DATA
from poetgen.tools.measures import ngrams

SHARE = 0.02  # of the titles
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
    # Round by round, since a formula that was charged for is missing from the next round, and would come back.
    phrases = dict.fromkeys(phrase for number in sys.argv[1:] for phrase in formulas(read_ratings([int(number)])))
    header = f"# Three characters that a round of rated poems has under {SHARE:.0%} of its titles or more."
    (DATA / "words" / "formulas.txt").write_text(f"{header}\n{' '.join(phrases)}\n", encoding="utf-8")
