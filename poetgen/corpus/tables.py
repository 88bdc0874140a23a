"""Poems in CSV, TSV and Markdown tables. Text is a table only if a row near its top names the poems' column."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from poetgen.corpus.entries import Entry, Remark
from poetgen.corpus.fields import COLUMNS, entry_of, key
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.text.script import HAN_RUN

_DELIMITERS = "\t,;|，；"
_ROWS_ABOVE_HEADER = 10
_LONGEST_NAME = 40


class Header(NamedTuple):
    delimiter: str
    cells: list[str]


def find_header(text: str) -> Header | None:
    csv.field_size_limit(1 << 20)
    top = list(islice(filter(str.strip, text[:20_000].replace("\0", "").splitlines()), _ROWS_ABOVE_HEADER + 1))
    quoted = any(row.startswith('"') for row in top)
    for row in top:
        readings = [
            Header(mark, next(csv.reader([row], delimiter=mark, skipinitialspace=True))) for mark in _DELIMITERS
        ]
        for header in sorted(readings, key=lambda header: -len(header.cells)):
            if _is_header([key(cell) for cell in header.cells], header.delimiter, quoted):
                return header
    return None


def _is_header(names: list[str], delimiter: str, quoted: bool) -> bool:
    if not set(names) & set(COLUMNS["text"]):
        return False
    if len(names) == 1:  # a lone 诗 or 正文 is more likely a heading
        return names[0].isascii() or quoted
    if any(len(name) > _LONGEST_NAME or set(name) & set("。!?") for name in names):
        return False
    # Prose may hold the word 诗 between commas, but not beside another field's name or only short words.
    known = sum(any(name in aliases for aliases in COLUMNS.values()) for name in names)
    return known > 1 or (delimiter not in "，；" and all(name.isascii() or len(name) <= 4 for name in names))


def read_table(
    text: str, name: str, header: Header, label_column: str | None, remarks: list[Remark]
) -> Iterator[Entry]:
    names = [key(cell) for cell in header.cells]
    if repeated := [column for column in COLUMNS["text"] if names.count(column) > 1]:
        raise PoetgenError(_("{name} has two columns named {repeated}. Rename one.", name=name, repeated=repeated[0]))
    begun = False
    for row, cells in _rows(text, name, header.delimiter):
        source = f"{name}:{row}"
        if cells == header.cells:
            begun = True
        elif not begun:
            if HAN_RUN.search("".join(cells)):
                remarks.append(Remark(source, _("Skipped, since it stands above the header:"), " ".join(cells)))
        elif any(cell.strip(" \t:-") for cell in cells):
            if any(cell.strip() for cell in cells[len(names) :]):
                if names[-1] not in COLUMNS["text"]:
                    raise PoetgenError(
                        _("{source} has more cells than the header. Put the poem in quotes.", source=source)
                    )
                cells[len(names) - 1 :] = [header.delimiter.join(cells[len(names) - 1 :])]  # its own unquoted commas
            entry = entry_of(
                dict(zip(names, [*map(str.strip, cells), *[""] * len(names)], strict=False)), source, label_column
            )
            if entry.text.strip():
                yield entry
            else:
                remarks.append(Remark(source, _("Skipped, since its cell for the poem is empty:"), " ".join(cells)))


def _rows(text: str, name: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    stream = io.StringIO(text.replace("\0", ""), newline="")
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True, strict=True)
    row = 1
    try:
        for cells in reader:
            yield row, cells
            row = reader.line_num + 1
    except csv.Error as error:
        raise PoetgenError(
            _(
                "{name}:{row} is not valid CSV ({error}). Is a quotation mark left open?",
                name=name,
                row=row,
                error=error,
            )
        ) from error
