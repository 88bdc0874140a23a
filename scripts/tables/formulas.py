"""Find the phrases that the search writes under any title, in the rated poems, into data/words/formulas.txt.

python -m scripts.tables.formulas
"""

from collections import defaultdict

from poetgen.critic.ratings import read_ratings
from poetgen.paths import DATA
from poetgen.tools.measures import ngrams

SHARE = 0.012  # of the titles


def main() -> None:
    ratings, titles = read_ratings(), defaultdict(set)
    for rating in ratings:
        for phrase in ngrams(rating.poem.lines, 3):
            titles[phrase].add(rating.poem.title)
    least = SHARE * len({rating.poem.title for rating in ratings})
    phrases = sorted((phrase for phrase in titles if len(titles[phrase]) >= least), key=lambda p: (-len(titles[p]), p))
    header = f"# Three characters that the rated poems have under {SHARE:.1%} of their titles or more, commonest first."
    (DATA / "words" / "formulas.txt").write_text(f"{header}\n{' '.join(phrases)}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
