"""What a corpus kept and dropped."""

from collections import Counter

from rich.console import Group
from rich.table import Table
from rich.text import Text

from poetgen.corpus.entries import summary
from poetgen.corpus.prepare import Corpus


def corpus_report(corpus: Corpus) -> Group:
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in Counter(poem.kind for poem in corpus.poems).most_common())
    split = corpus.split
    total = sum(dropped.count for dropped in corpus.dropped.values())
    counts = Text(
        f"Kept {len(corpus.poems):,} poems{f' ({kinds})' if kinds else ''} and dropped {total:,}.\n"
        f"Split: {len(split.train):,} to train, {len(split.validation):,} to validate, {len(split.test):,} to test."
    )
    remarks = [Text(row) for row in summary(corpus.remarks)]
    if not total:
        return Group(counts, *remarks)
    table = Table("dropped", "reason", "first at", "example", box=None, pad_edge=False)
    table.columns[0].justify = "right"
    for column in table.columns:
        column.overflow = "fold"
    for reason, dropped in sorted(corpus.dropped.items(), key=lambda item: -item[1].count):
        table.add_row(f"{dropped.count:,}", reason, Text(dropped.source), Text(dropped.example))
    return Group(counts, table, *remarks)
