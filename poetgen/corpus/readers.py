"""A file -> entries. The content decides the format: JSON, JSON Lines, a table, or plain text."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from poetgen.corpus.entries import Entry, Remark
from poetgen.corpus.fields import DYNASTIES, NoPoems, plain_dynasty
from poetgen.corpus.json_text import is_json, read_json
from poetgen.corpus.plain.reader import read_plain
from poetgen.corpus.plain.rows import lines_of, without_stanza_signs
from poetgen.corpus.records import regulated_form
from poetgen.corpus.tables import find_header, read_table
from poetgen.language import _
from poetgen.text.reading import read_text
from poetgen.text.script import HAN_RUN
from poetgen.text.verse import tidy
from poetgen.verse.forms import REGULATED, named_form, tune_with_shape, variants

_CHINESE_POETRY = re.compile(r"(?:poet|ci)\.(tang|song)\.")
_POETRY_SOURCE = re.compile(r"(poetry|ci)\.\w+\.\d{4}\.base\.json")
_BREAK = re.compile(r"<br ?/?>|</?p>|\\r|\\n", re.IGNORECASE)  # as web pages and exports leave them in a field


def read_entries(
    path: Path, label_column: str | None = None, encoding: str | None = None, remarks: list[Remark] | None = None
) -> Iterator[Entry]:
    """What is skipped or ambiguous is added to `remarks`."""
    name = "input" if str(path) == "-" else path.name
    return parse_entries(read_text(path, encoding), name, label_column, remarks)


def parse_entries(
    text: str,
    name: str,
    label_column: str | None = None,
    remarks: list[Remark] | None = None,
    surely_verse: bool = True,
) -> Iterator[Entry]:
    remarks = [] if remarks is None else remarks
    entries: Iterable[Entry]
    if is_json(text):
        entries = read_json(text, name, label_column, remarks)
    elif header := find_header(text):
        entries = read_table(text, name, header, label_column, remarks)
    elif label_column:
        raise NoPoems(
            _(
                "{name} is plain text, so it has no column {label_column}. Use JSON, or CSV with a header.",
                name=name,
                label_column=label_column,
            )
        )
    else:
        entries = read_plain(text, name, remarks, surely_verse)
    base_name = PurePosixPath(name).name
    if known := _CHINESE_POETRY.match(base_name):
        return (entry._replace(dynasty=DYNASTIES[known[1]]) for entry in entries)
    if known := _POETRY_SOURCE.match(base_name):
        return (entry._replace(tune=entry.title) if known[1] == "ci" else entry for entry in entries)
    return map(_with_form, entries)


def _with_form(entry: Entry) -> Entry:
    """Split a poem typed without punctuation, and recognise a 词 by its title or its shape."""
    text = without_stanza_signs(_BREAK.sub("\n", entry.text))
    entry = entry._replace(text=text, dynasty=plain_dynasty(entry.dynasty))
    lines = lines_of(tidy(text))
    named = named_form(entry.tune or next(iter(HAN_RUN.findall(entry.title)), ""))
    tune = named if named and named.tune else None
    if len(lines) == 1 and lines[0] == text.strip(" 。.\n"):
        for form in (*(variants(tune) if tune else ()), *REGULATED):
            if form.size == len(lines[0]):
                return entry._replace(text=" ".join(form.split(lines[0])), tune=entry.tune or form.tune)
    if entry.tune or len(lines) < 3:
        return entry
    size = sum(map(len, lines))
    if tune and (not regulated_form(lines) or any(form.size == size for form in variants(tune))):
        return entry._replace(tune=tune.name)
    shaped = None if regulated_form(lines) else tune_with_shape(tuple(map(len, lines)))
    return entry._replace(tune=shaped.name) if shaped else entry
