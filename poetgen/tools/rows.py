"""JSON Lines of requests, from a file or as they come down a pipe."""

import json
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.request import Request
from poetgen.seeds import derive_seed
from poetgen.text.reading import stream_rows

_BATCH = 64

Batch = dict[int, Request | PoetgenError]  # by row number: its request, or what is wrong with it


def read_requests(path: Path, encoding: str | None, defaults: dict[str, Any]) -> Iterator[Batch]:
    """A batch never waits for a row that has not come. Blank rows and comments leave the seeds alone."""
    return _batches(stream_rows(path, encoding), defaults)


def _batches(arrivals: Iterable[Iterable[str]], defaults: dict[str, Any]) -> Iterator[Batch]:
    numbers, indices = count(1), count()
    for rows in arrivals:
        batch: Batch = {}
        for row, number in zip(rows, numbers, strict=False):
            row = row.removeprefix("\ufeff").strip()
            if row and not row.startswith(("#", "//", "```")):
                batch[number] = _request(row, next(indices), defaults)
            if len(batch) == _BATCH:
                yield batch
                batch = {}
        yield batch


def _request(row: str, index: int, defaults: dict[str, Any]) -> Request | PoetgenError:
    try:
        fields = json.loads(row.removesuffix(","))
    except (ValueError, RecursionError) as error:
        return PoetgenError(_("The row is not valid JSON: {error}.", error=getattr(error, "msg", error)))
    if not isinstance(fields, dict):
        return PoetgenError(_('A row must be a JSON object, such as {"title": "春晓"}.'))
    own = {name.strip().lower().replace("-", "_"): value for name, value in fields.items() if value not in (None, "")}
    inherited = {name: value for name, value in defaults.items() if name != "keywords" or "keyword" not in own}
    try:
        request = Request(**{**inherited, "seed": derive_seed(defaults["seed"], index), **own})
    except PoetgenError as error:
        return error
    if request.n != 1:
        return PoetgenError(_("--input gives one poem a row, so n has no effect. Repeat the row."))
    return request
