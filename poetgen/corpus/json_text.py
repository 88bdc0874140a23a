"""Poems in JSON and JSON Lines, at any depth."""

import json
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from poetgen.corpus.entries import Entry, Remark
from poetgen.corpus.fields import Fields, NoPoems, entry_of, has_text, key, value_of
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.text.script import HAN_RUN

_START = re.compile(r'^[ \t]*(?:\{\s*"|\[\s*[{\["\]])', re.MULTILINE)
_NEXT_VALUE = re.compile(r"^[ \t]*(?:#|//|```).*|([^\s,\ufeff])", re.MULTILINE)  # comments and fences are passed over
_INHERITED = ("author", "dynasty")
_NO_FIELD = _("It has no field for the poem. Name it content, text, poem, paragraphs or 内容.")


def is_json(text: str) -> bool:
    return bool(_START.search(text[:1000]))


def read_json(text: str, name: str, label_column: str | None, remarks: list[Remark]) -> list[Entry]:
    """The poems of a document are numbered in order, and those of JSON Lines by their row."""
    entries = []
    for row, value in _values(text, name, remarks):
        numbers = count(1)
        try:
            for fields, holder in _poems(value, {}):
                source = f"{name}:{row if holder is value else next(numbers)}"
                entries.append(entry_of(fields, source, label_column) if has_text(fields) else _failed(fields, source))
        except RecursionError as error:
            raise PoetgenError(_("{name} is nested too deeply.", name=name)) from error
    if entries and all(entry.error == _NO_FIELD for entry in entries):
        raise NoPoems(
            _(
                "{source} has no field for the poem. Name it content, text, poem, paragraphs or 内容.",
                source=entries[0].source,
            )
        )
    return entries


def _values(text: str, name: str, remarks: list[Remark]) -> Iterator[tuple[int, Any]]:
    start = _START.search(text)
    position, row, counted = start.start() if start else 0, 1, 0
    if HAN_RUN.search(text, 0, position):
        remarks.append(Remark(f"{name}:1", _("Skipped, since it stands above the JSON:"), text[:position]))
    decoder = json.JSONDecoder(strict=False)
    while found := _NEXT_VALUE.search(text, position):
        position = found.end()
        if found[1]:
            row, counted = row + text.count("\n", counted, position), position
            try:
                value, position = decoder.raw_decode(text, found.start())
            except (ValueError, RecursionError) as error:
                raise PoetgenError(_("{name} is not valid JSON: {error}.", name=name, error=error)) from error
            yield row, value


def _poems(value: Any, inherited: Fields) -> Iterator[tuple[Fields, Any]]:
    """Each poem's fields, and the value that holds them."""
    if isinstance(value, list) and not _is_lines(value):
        for item in value:
            yield from _poems(item, inherited)
    elif not isinstance(value, dict):
        yield {**inherited, "text": value}, value
    else:
        fields = {key(name): field for name, field in value.items()}
        if inner := _collections(fields):
            credit = {name: found for name in _INHERITED if (found := value_of(fields, name) or inherited.get(name))}
            for collection in inner:
                yield from _poems(collection, credit)
        elif not has_text(fields) and value and all(map(_is_poem, value.values())):
            yield from (({**inherited, "title": title, "text": text}, text) for title, text in value.items())
        else:
            yield inherited | fields, value


def _is_poem(value: Any) -> bool:
    """In an object that holds nothing but poems, under their titles."""
    lines = [len(line) for line in HAN_RUN.findall(str(value))] if not _holds_objects(value) else []
    return len(lines) >= 4 and 16 <= sum(lines) <= 7 * len(lines)


def _is_lines(items: list[Any]) -> bool:
    """Of one poem, rather than several poems."""
    return bool(items) and all(isinstance(item, str) and len(item) < 19 for item in items)


def _collections(fields: Fields) -> list[Any]:
    """The values of an object that hold poems of their own."""
    if has_text(fields):
        text = value_of(fields, "text")
        return [text] if _holds_objects(text) else []
    if "error" in fields:
        return []
    return [field for name, field in fields.items() if name == "poems" or _has_text_field(field)]


def _holds_objects(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(item, dict) for item in value))


def _has_text_field(value: Any) -> bool:
    if isinstance(value, dict):
        return has_text({key(name): None for name in value}) or any(map(_has_text_field, value.values()))
    return isinstance(value, list) and any(map(_has_text_field, value))


def _failed(fields: Fields, source: str) -> Entry:
    """A batch writes a row with an error in place of a poem that it could not make."""
    if "error" not in fields:
        return Entry("", source, error=_NO_FIELD)
    error = fields["error"]
    message = error.get("message", "") if isinstance(error, dict) else error
    return Entry("", source, error=_("It holds an error instead of a poem: {message}", message=message))
