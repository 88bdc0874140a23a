"""What a corpus kept and dropped."""

from collections import Counter

from rich.console import Group
from rich.table import Table
from rich.text import Text

from poetgen.corpus.entries import summary
from poetgen.corpus.prepare import Corpus
from poetgen.language import _, translate


def corpus_report(corpus: Corpus) -> Group:
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in Counter(poem.kind for poem in corpus.poems).most_common())
    split = corpus.split
    total = sum(dropped.count for dropped in corpus.dropped.values())
    if kinds:
        kept = _(
            "Kept {count:,} poems ({kinds}) and dropped {total:,}.", count=len(corpus.poems), kinds=kinds, total=total
        )
    else:
        kept = _("Kept {count:,} poems and dropped {total:,}.", count=len(corpus.poems), total=total)
    shares = _(
        "Split: {train:,} to train, {validation:,} to validate, {test:,} to test.",
        train=len(split.train),
        validation=len(split.validation),
        test=len(split.test),
    )
    counts = Text(f"{translate(kept)}\n{translate(shares)}")
    remarks = [Text(translate(row)) for row in summary(corpus.remarks)]
    if not total:
        return Group(counts, *remarks)
    headers = (_("dropped"), _("reason"), _("first at"), _("example"))
    table = Table(*map(translate, headers), box=None, pad_edge=False)
    table.columns[0].justify = "right"
    for column in table.columns:
        column.overflow = "fold"
    for reason, dropped in sorted(corpus.dropped.items(), key=lambda item: -item[1].count):
        shown = translate(_(reason))  # the cached corpus keeps its reasons as plain strings
        table.add_row(f"{dropped.count:,}", shown, Text(dropped.source), Text(dropped.example))
    return Group(counts, table, *remarks)
