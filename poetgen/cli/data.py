"""poetgen data"""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from poetgen.cli import terminal
from poetgen.cli.options import Encoding, Json, Label
from poetgen.cli.typer_text import Command, Group
from poetgen.language import _

app = typer.Typer(cls=Group, help=_("Fetch and inspect corpora."), rich_markup_mode=None)


@app.command(cls=Command)
def fetch() -> None:
    """Download the default corpus into the cache, and print its folder."""
    from poetgen.corpus import download
    from poetgen.corpus.loading import RELEASES

    with terminal.progress() as report:
        first, *later = (download.fetch(report, release)[0].parent for release in RELEASES)
    terminal.emit(str(first))
    for folder in later:  # a script takes the one row of output for a path
        terminal.say(_("The later poems are in {folder}.", folder=folder))


@app.command(cls=Command)
def inspect(
    corpus: Annotated[
        list[Path] | None, typer.Argument(help=_("Files or folders. Default: the default corpus."))
    ] = None,
    label: Label = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Report what training would keep and drop, and why."""
    from collections import Counter

    from poetgen.corpus.loading import load_corpus
    from poetgen.render.corpus import corpus_report

    with terminal.progress() as report:
        loaded = load_corpus(corpus or [], label, encoding, report)
    labels = Counter(poem.label for poem in loaded.poems if poem.label)
    if as_json:
        kept = {"kept": len(loaded.poems), "forms": Counter(poem.kind for poem in loaded.poems), "labels": labels}
        dropped = {reason: asdict(each) for reason, each in loaded.dropped.items()}
        remarks = [remark._asdict() for remark in loaded.remarks]
        terminal.emit_json({**kept, "dropped": dropped, "remarks": remarks, "fingerprint": loaded.fingerprint})
        return
    terminal.results().print(corpus_report(loaded))
    if labels:
        styles = ", ".join(f"{name} ({count:,})" for name, count in sorted(labels.items()))
        terminal.emit(_("Styles from the labels: {styles}", styles=styles))


@app.command(cls=Command)
def export(
    split: Annotated[str, typer.Argument(help=_("test, validation or train."))] = "test",
) -> None:
    """Print one split of the default corpus, cleaned, as JSON Lines."""
    from poetgen.corpus.loading import load_corpus
    from poetgen.options import choose

    part = choose("split", split, ("test", "validation", "train"))
    with terminal.progress() as report:
        poems = getattr(load_corpus(report=report).split, part)
    for poem in poems:
        terminal.emit_json({name: value for name, value in poem._asdict().items() if value})
