"""The model-labelled ratings in data/ratings."""

from typing import NamedTuple

from poetgen.corpus.records import CleanPoem
from poetgen.paths import DATA

RATINGS = DATA / "ratings"


class Rating(NamedTuple):
    poem: CleanPoem
    score: float  # from 1 to 10
    weakest: int  # line, from 1; 0 if none was marked
    group: str  # the poems that one reader saw together, under one title
    search: str  # those of them that one search wrote


def read_ratings() -> list[Rating]:
    ratings = []
    for path in sorted(RATINGS.glob("*.tsv")):
        for row in path.read_text(encoding="utf-8").splitlines():
            if not row.startswith("#"):
                search, kind, tune, occasion, title, text, score, weakest = row.split("\t")
                poem, group = CleanPoem(text, kind, title, tune=tune, occasion=occasion), f"{path.stem} {title}"
                ratings.append(Rating(poem, float(score), int(weakest), group, f"{group} {search}"))
    return ratings
