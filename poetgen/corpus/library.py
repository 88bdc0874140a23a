"""The library: every poem of the default corpus in one SQLite file, with an FTS5 index of its lines and titles.

Chinese has no spaces, so a line is indexed by its pairs of characters: 床前 前明 明月 月光 光0. Poems are numbered from
the best known, so the first rows of any match are also the best known.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from operator import add
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from poetgen.corpus.fame import RealPoem, read_real_poems
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.paths import cache_dir
from poetgen.text.script import HAN_RUN

if TYPE_CHECKING:
    from poetgen.corpus.download import Report

_VERSION = 1  # raise it when the contents change, so that the library is made again
_LINE_BITS = 10  # a line's row is its poem's number, followed by its own in this many bits
_END = "0"  # pairs with the last character, so that every character begins a token
_POEMS_AT_ONCE = 5000
_INDEX = "fts5(pairs, content='', columnsize=0, detail=none, tokenize=ascii)"
_SCHEMA = f"""
PRAGMA journal_mode = OFF;
CREATE TABLE poems (id INTEGER PRIMARY KEY, text TEXT, title TEXT, author TEXT, dynasty TEXT, fame REAL);
CREATE VIRTUAL TABLE lines USING {_INDEX};
CREATE VIRTUAL TABLE titles USING {_INDEX};
"""


class RealLine(NamedTuple):
    text: str
    poem: RealPoem
    number: int  # of the poem in the library
    place: int  # of the line in the poem, from 0

    def to_json(self) -> dict[str, str]:
        return {"line": self.text, **self.poem.to_json()}


def pairs(text: str) -> list[str]:
    return list(map(add, text, text[1:]))


def poem_of(row: int) -> int:
    return row >> _LINE_BITS


def _tokens(text: str) -> str:
    return " ".join(map(add, text, text[1:] + _END))


def _match(word: str) -> str:
    """An FTS5 query for a word of Chinese characters."""
    return f'"{word}"*' if len(word) == 1 else " ".join(f'"{pair}"' for pair in pairs(word))


class Library:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def rows_with(self, word: str, limit: int) -> list[int]:
        """Of the lines that have each pair of the word, the best known first."""
        return self._search("lines", word, limit)

    def rows_ending(self, character: str, limit: int) -> list[int]:
        return self._search("lines", character + _END, limit)

    def titled(self, word: str, limit: int) -> list[int]:
        """The numbers of the poems whose titles do."""
        return self._search("titles", word, limit)

    def _search(self, table: str, word: str, limit: int) -> list[int]:
        query = f"SELECT rowid FROM {table} WHERE {table} MATCH ? ORDER BY rowid LIMIT ?"
        return [row for (row,) in self._connection.execute(query, (_match(word), limit))]

    def poems(self, numbers: Iterable[int]) -> dict[int, RealPoem]:
        query = f"SELECT * FROM poems WHERE id IN ({','.join(map(str, numbers))})"
        return {number: RealPoem(*fields) for number, *fields in self._connection.execute(query)}

    def lines(self, rows: Sequence[int]) -> list[RealLine]:
        poems = self.poems(set(map(poem_of, rows)))
        split = {number: poem.lines for number, poem in poems.items()}
        places = (divmod(row, 1 << _LINE_BITS) for row in rows)
        return [RealLine(split[number][index], poems[number], number, index) for number, index in places]


def library_path() -> Path:
    return cache_dir() / f"library-{_VERSION}.sqlite"


@contextmanager
def open_library() -> Iterator[Library]:
    """It is made first, in silence, if `make_library` has not been called."""
    make_library()
    path = library_path()
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            yield Library(connection)
    except sqlite3.DatabaseError as error:
        raise PoetgenError(
            _("Cannot read {path}: {error}. Delete it, and it will be made again.", path=path, error=error)
        ) from error


def make_library(report: "Report" = lambda *_: None) -> None:
    """From the default corpus, which is downloaded if need be. It does nothing if the library is there."""
    path = library_path()
    if path.is_file():
        return
    import filelock

    from poetgen.corpus.download import CHINESE_POETRY, POETRY_SOURCE, fetch

    files = [*fetch(report, CHINESE_POETRY), *fetch(report, POETRY_SOURCE)]
    report(_("Waiting for another process to index the corpus"), 0, None)
    with filelock.FileLock(path.with_name(f".{path.name}.lock")):
        if not path.is_file():
            write_library(path, files, report)


def write_library(path: Path, files: Sequence[Path], report: "Report" = lambda *_: None) -> None:
    """The file appears only when it is whole."""
    poems: list[RealPoem] = []
    for done, file in enumerate(files):
        report(_("Reading the corpus"), done, len(files))
        poems += read_real_poems(file)
    poems.sort(key=lambda poem: -poem.fame)
    unique: dict[str, RealPoem] = {}
    for poem in poems:
        unique.setdefault(poem.text, poem)
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(partial)) as connection, connection:
            connection.executescript(_SCHEMA)
            _fill(connection, list(unique.values()), report)
        partial.replace(path)
    except sqlite3.OperationalError as error:
        raise PoetgenError(_("Cannot write the index {path}: {error}.", path=path, error=error)) from error
    finally:
        partial.unlink(missing_ok=True)


def _fill(connection: sqlite3.Connection, poems: list[RealPoem], report: "Report") -> None:
    for start in range(0, len(poems), _POEMS_AT_ONCE):
        report(_("Indexing the corpus"), start, len(poems))
        batch = list(enumerate(poems[start : start + _POEMS_AT_ONCE], start))
        connection.executemany("INSERT INTO poems VALUES (?, ?, ?, ?, ?, ?)", ((n, *poem) for n, poem in batch))
        titles = ((number, " ".join(map(_tokens, HAN_RUN.findall(poem.title)))) for number, poem in batch)
        connection.executemany("INSERT INTO titles (rowid, pairs) VALUES (?, ?)", titles)
        lines = (
            ((number << _LINE_BITS) + index, _tokens(line))
            for number, poem in batch
            for index, line in enumerate(poem.lines[: 1 << _LINE_BITS])
        )
        connection.executemany("INSERT INTO lines (rowid, pairs) VALUES (?, ?)", lines)
