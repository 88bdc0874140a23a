"""The corpus for a list of paths, or the default one; prepared once and then cached."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from poetgen.corpus.download import CHINESE_POETRY, POETRY_SOURCE, Release, Report, fetch
from poetgen.corpus.entries import Entry, Remark
from poetgen.corpus.folders import files_in, read_corpus
from poetgen.corpus.prepare import Corpus, prepare
from poetgen.corpus.readers import read_entries
from poetgen.corpus.text_labels import labelled
from poetgen.language import _
from poetgen.paths import cache_dir

_CLEANING_VERSION = 3  # raise it when cleaning changes, so that the cached corpus is prepared again
RELEASES = (CHINESE_POETRY, POETRY_SOURCE)


def _silent(task: str, done: int, total: int | None) -> None:
    pass


def load_corpus(
    paths: Sequence[Path] = (),
    label_column: str | None = None,
    encoding: str | None = None,
    report: Report = _silent,
    releases: Sequence[Release] = RELEASES,
) -> Corpus:
    if paths:
        report(_("Reading the corpus"), 0, None)
        remarks: list[Remark] = []
        corpus = prepare(read_corpus(paths, label_column, encoding, remarks))
        corpus.remarks = remarks
        files = [file for path in paths for file in files_in(path)]
        corpus.fingerprint = _digest(file.read_bytes() for file in files if file.is_file())
        return corpus
    fingerprint = _digest(release.content_sha256.encode() for release in releases)
    cached = cache_dir() / f"prepared-{_digest([repr((_CLEANING_VERSION, fingerprint, label_column)).encode()])}.json"
    if cached.is_file():
        report(_("Reading the prepared corpus"), 0, None)
        corpus = Corpus.load(cached)
    else:
        first, *later = (_entries(fetch(report, release), label_column, "utf-8", report) for release in releases)
        corpus = prepare(first, chain(*later))
        corpus.poems, corpus.other_shapes = labelled(corpus.poems), labelled(corpus.other_shapes)
        corpus.published = True
        corpus.drop_copies_of_held_out()
        corpus.save(cached)
    corpus.fingerprint = fingerprint
    return corpus


def _entries(files: list[Path], label_column: str | None, encoding: str | None, report: Report) -> Iterator[Entry]:
    for done, file in enumerate(files):
        report(_("Reading the corpus"), done, len(files))
        yield from read_entries(file, label_column, encoding)
    report(_("Cleaning the corpus"), 0, None)


def _digest(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(content).digest() for content in contents)).hexdigest()[:16]
