"""The corpus for a list of paths, or the default one; prepared once and then cached."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from poetgen.corpus.download import Report, fetch
from poetgen.corpus.prepare import Corpus, prepare
from poetgen.corpus.readers import read_entries
from poetgen.corpus.records import Entry
from poetgen.errors import PoetgenError
from poetgen.paths import cache_dir

_CLEANING_VERSION = 1  # raise it when cleaning changes, so that the cached corpus is prepared again


def _silent(task: str, done: int, total: int | None) -> None:
    pass


def load_corpus(
    paths: Sequence[Path] = (), label_column: str | None = None, encoding: str | None = None, report: Report = _silent
) -> Corpus:
    def entries(files: list[Path]) -> Iterator[Entry]:
        for done, file in enumerate(files):
            report("Cleaning the corpus", done, len(files))
            yield from read_entries(file, label_column, encoding)
        report("Finding duplicates", 0, None)

    if paths:
        return prepare(entries([file for path in paths for file in _files(path)]))
    files, encoding = fetch(report), "utf-8"
    key = hashlib.sha256(repr((_CLEANING_VERSION, files[0].parent.name, label_column)).encode()).hexdigest()[:12]
    cached = cache_dir() / f"prepared-{key}.json"
    if cached.is_file():
        report("Reading the prepared corpus", 0, None)
        return Corpus.load(cached)
    corpus = prepare(entries(files))
    corpus.save(cached)
    return corpus


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    inside = (file for file in sorted(path.rglob("*")) if file.is_file())
    files = [file for file in inside if not any(part.startswith(".") for part in file.relative_to(path).parts)]
    if not files:
        raise PoetgenError(f"The folder {path} holds no files.")
    return files
