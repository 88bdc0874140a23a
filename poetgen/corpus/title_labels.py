"""The occasion that a title names."""

import re
from functools import cache

from poetgen.paths import DATA


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    rows = (DATA / "labels" / "titles.tsv").read_text(encoding="utf-8").splitlines()
    return {occasion: re.compile(rule) for occasion, rule in (row.split("\t") for row in rows if row[0] != "#")}


def occasion_of_title(title: str) -> str:
    """For a title in simplified script. Empty if it names none."""
    return next((occasion for occasion, pattern in _patterns().items() if pattern.search(title)), "")
