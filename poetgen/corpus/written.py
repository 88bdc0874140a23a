"""The model-written poems in data/poems: plain ones, and those for occasions that the corpus has few poems on."""

from pathlib import Path

from poetgen.corpus.labels import WRITTEN
from poetgen.corpus.records import CleanPoem
from poetgen.paths import DATA

# Such a poem's `author` names its file.
ACROSTICS = "acrostics"
REQUESTS = "requests"  # on the titles that --about composes


def written_poems() -> list[CleanPoem]:
    """Read afresh for each epoch, so that poems can join a run that is under way."""
    return [poem for path in sorted((DATA / "poems").glob("*.tsv")) for poem in _read(path)]


def _read(path: Path) -> list[CleanPoem]:
    rows = (row.split("\t") for row in path.read_text(encoding="utf-8").splitlines() if not row.startswith("#"))
    return [
        CleanPoem(text, kind, title, path.stem, tune=tune, label=WRITTEN, occasion=occasion, mood=mood)
        for kind, tune, occasion, mood, title, text in rows
    ]
