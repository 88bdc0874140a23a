"""How often pairs of characters occur in the default corpus."""

from functools import cache

from poetgen.paths import DATA


@cache
def pair_counts() -> dict[str, int]:
    """The commoner pairs, with their counts rounded."""
    counts: dict[str, int] = {}
    for row in (DATA / "words" / "pairs.tsv").read_text(encoding="utf-8").splitlines():
        if not row.startswith("#"):
            count, pairs = row.split("\t")
            counts.update(dict.fromkeys(pairs.split(), int(count)))
    return counts
