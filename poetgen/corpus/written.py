"""The model-written poems in data/poems, for the occasions that the corpus has few poems on."""

from poetgen.corpus.labels import WRITTEN
from poetgen.corpus.records import CleanPoem
from poetgen.paths import DATA


def written_poems() -> list[CleanPoem]:
    """Read afresh for each epoch, so that poems can join a run that is under way."""
    poems = []
    for path in sorted((DATA / "poems").glob("*.tsv")):
        for row in path.read_text(encoding="utf-8").splitlines():
            if not row.startswith("#"):
                kind, tune, occasion, mood, title, text = row.split("\t")
                poems.append(CleanPoem(text, kind, title, tune=tune, label=WRITTEN, occasion=occasion, mood=mood))
    return poems
