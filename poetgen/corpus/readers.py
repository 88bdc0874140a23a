"""A file -> entries. The content decides the format: JSON, JSON Lines, CSV or TSV, or plain text."""

import csv
import difflib
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from poetgen.corpus.plain_text import read_plain
from poetgen.corpus.records import Entry, regulated_form
from poetgen.errors import PoetgenError
from poetgen.text.reading import read_text
from poetgen.text.script import HAN_RUN, simplify
from poetgen.text.verse import strip_notes, tidy
from poetgen.verse.forms import REGULATED, named_form, tune_with_shape

Row = tuple[int, dict[str, Any]]

_COLUMNS = {
    "text": (
        "paragraphs",
        "lines",
        "content",
        "contents",
        "poem",
        "text",
        "body",
        "内容",
        "正文",
        "诗句",
        "诗文",
        "原文",
        "诗",
    ),
    "title": ("title", "题目", "标题", "诗题", "诗名"),
    "author": ("author", "authorname", "poet", "作者", "诗人"),
    "dynasty": ("dynasty", "朝代", "年代"),
    "tune": ("rhythmic", "tune", "词牌", "词牌名"),
}
_DYNASTIES = dict(zip(("tang", "song", "jin", "yuan", "ming", "qing", "sui"), "唐宋金元明清隋", strict=True))
_CHINESE_POETRY = re.compile(r"(?:poet|ci)\.(tang|song)\.")
_POETRY_SOURCE = re.compile(r"(poetry|ci)\.\w+\.\d{4}\.base\.json")
_JSON = re.compile(r'^\s*(?:\{\s*"|\[\s*[{\["\]])', re.MULTILINE)
_NEXT_VALUE = re.compile(r"[^\s,\ufeff`]")  # ` for a Markdown fence
_ROWS_ABOVE_HEADER = 10


def read_entries(path: Path, label_column: str | None = None, encoding: str | None = None) -> Iterator[Entry]:
    name = "input" if str(path) == "-" else path.name
    return parse_entries(read_text(path, encoding), name, label_column)


def parse_entries(text: str, name: str, label_column: str | None = None) -> Iterator[Entry]:
    rows = _json_rows(text, name) if _JSON.search(text[:1000]) else _table_rows(text, name)
    if rows is None:
        if label_column:
            raise PoetgenError(f"{name} is plain text, so it has no column {label_column}. Use CSV or JSON.")
        yield from map(_with_form, read_plain(text, name))
        return
    chinese_poetry, poetry_source = _CHINESE_POETRY.match(name), _POETRY_SOURCE.match(name)
    for number, row in rows:
        entry = _entry(row, f"{name}:{number}", label_column)
        if chinese_poetry:
            yield entry._replace(dynasty=_DYNASTIES[chinese_poetry[1]])
        elif poetry_source:
            yield entry._replace(tune=entry.title) if poetry_source[1] == "ci" else entry
        else:
            yield _with_form(entry)


def _key(name: object) -> str:
    return simplify(tidy(str(name))).strip().lower()


def _entry(row: dict[str, Any], source: str, label_column: str | None) -> Entry:
    values = {}
    for field, names in _COLUMNS.items():
        value = next((row[name] for name in names if row.get(name) is not None), None)
        if value is None and field == "text" and not any(name in row for name in names):
            raise PoetgenError(f"{source} has no field for the poem. Name it content, text, poem, paragraphs or 内容.")
        values[field] = "\n".join(map(str, value)) if isinstance(value, list) else str(value or "")
    dynasty = values["dynasty"].strip()
    values["dynasty"] = _DYNASTIES.get(
        dynasty.lower(), dynasty.removesuffix("代").removesuffix("朝") if dynasty[:1] in "唐宋元明清" else dynasty
    )
    return Entry(source=source, label=_label(row, label_column, source) if label_column else "", **values)


def _label(row: dict[str, Any], column: str, source: str) -> str:
    """A dot reaches into a nested object, and a nested object alone gives its first value."""
    value: Any = row
    for part in _key(column).split("."):
        names = difflib.get_close_matches(part, list(value), 1, 0.8) if isinstance(value, dict) else []
        if not names:
            raise PoetgenError(f"{source} has no column {column}. It has: {', '.join(row)}.")
        value = value[names[0]]
    value = next(iter(value.values()), None) if isinstance(value, dict) else value
    return "" if value is None else str(value)


def _with_form(entry: Entry) -> Entry:
    """Split a poem typed without punctuation, and recognise a 词 by its title or its shape."""
    lines = HAN_RUN.findall(strip_notes(tidy(entry.text)))
    if len(lines) == 1 and lines[0] == entry.text.strip(" 。.\n"):
        for form in REGULATED:
            if form.size == len(lines[0]):
                return entry._replace(text=" ".join(form.split(lines[0])))
    if entry.tune or len(lines) < 3:
        return entry
    named = named_form(next(iter(HAN_RUN.findall(entry.title)), ""))
    if named and named.family == "tune" and not (regulated_form(lines) and named.size != sum(map(len, lines))):
        return entry._replace(tune=named.name)
    shaped = None if regulated_form(lines) else tune_with_shape(tuple(map(len, lines)))
    return entry._replace(tune=shaped.name) if shaped else entry


def _json_rows(text: str, name: str) -> Iterator[Row]:
    keys: dict[str, str] = {}
    decoder, row, counted = json.JSONDecoder(), 1, 0
    start = _JSON.search(text)
    while start:
        position = start.end() - len(start[0].lstrip())
        row, counted = row + text.count("\n", counted, position), position
        try:
            value, position = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            raise PoetgenError(f"{name} is not valid JSON: {error}.") from error
        # An array's poems are numbered by their place in it, and JSON Lines by their row.
        for number, item in enumerate(value, 1) if isinstance(value, list) else [(row, value)]:
            item = item if isinstance(item, dict) else {"text": item}
            yield number, {keys.get(key) or keys.setdefault(key, _key(key)): field for key, field in item.items()}
        start = _NEXT_VALUE.search(text, position)


def _table_rows(text: str, name: str) -> Iterable[Row] | None:
    """None if the text is not a table."""
    csv.field_size_limit(1 << 20)
    top = "\n".join(islice(filter(str.strip, text[:20_000].splitlines()), 2 * _ROWS_ABOVE_HEADER))
    previews = {mark: list(csv.reader(io.StringIO(top), delimiter=mark, skipinitialspace=True)) for mark in "\t,;|，"}
    for mark, preview in sorted(previews.items(), key=lambda item: -max(map(len, item[1][:1]), default=0)):
        for cells in preview[:_ROWS_ABOVE_HEADER]:
            keys = [_key(cell) for cell in cells]
            # A lone 诗 or 正文 is more likely a heading than a header.
            if set(keys) & set(_COLUMNS["text"]) and (len(cells) > 1 or keys[0].isascii() or '"' in top):
                return _cells(text, name, mark, keys, cells)
    for mark, preview in previews.items():  # no header: the poems are the column whose cells hold several lines each
        full = [cells for cells in preview if len(cells) > 1]
        for column in range(min(map(len, full), default=0) if mark in "\t,;" else 0):
            if (
                2 * sum(len(HAN_RUN.findall(cells[column])) >= 4 for cells in full) > max(1, len(preview) - 1)
                and "，" in top
            ):
                return _cells(text, name, mark, [*map(str, range(column)), "text"], None)
    return None


def _cells(text: str, name: str, mark: str, keys: list[str], header: list[str] | None) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=mark, skipinitialspace=True)
    begun, start = header is None, 1
    try:
        for cells in reader:
            if cells == header:
                begun = True
            elif begun and any(cell.strip() for cell in cells):
                if header and any(cell.strip() for cell in cells[len(keys) :]):
                    if keys[-1] not in _COLUMNS["text"]:
                        raise PoetgenError(f"{name}:{start} has more cells than the header. Put the poem in quotes.")
                    cells[len(keys) - 1 :] = [mark.join(cells[len(keys) - 1 :])]  # its own unquoted commas
                yield start, dict(zip(keys, [*cells, *[""] * len(keys)], strict=False))
            start = reader.line_num + 1
    except csv.Error as error:
        raise PoetgenError(f"{name}:{start} is not valid CSV ({error}). Is a quotation mark left open?") from error
