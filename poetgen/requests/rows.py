"""A JSON Lines file of requests."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from poetgen.errors import PoetgenError
from poetgen.requests.request import Request
from poetgen.requests.seeds import derive_seed
from poetgen.text.reading import read_text


def read_requests(
    path: Path, encoding: str | None, defaults: dict[str, Any]
) -> Iterator[tuple[int, Request | PoetgenError]]:
    """Each row's number and request, or what is wrong with it. Blank rows and comments leave the seeds alone."""
    rows = (match[0] for match in re.finditer(r"[^\r\n]*(?:\r\n?|\n|$)", read_text(path, encoding)))
    filled = (
        (number, row) for number, row in enumerate(rows, 1) if row.strip() and not row.startswith(("#", "//", "```"))
    )
    return ((number, _request(row, index, defaults)) for index, (number, row) in enumerate(filled))


def _request(row: str, index: int, defaults: dict[str, Any]) -> Request | PoetgenError:
    try:
        fields = json.loads(row.strip().removesuffix(","))
    except (ValueError, RecursionError) as error:
        return PoetgenError(f"The row is not valid JSON: {getattr(error, 'msg', error)}.")
    if not isinstance(fields, dict):
        return PoetgenError('A row must be a JSON object, such as {"title": "春晓"}.')
    own = {name.strip().lower().replace("-", "_"): value for name, value in fields.items() if value not in (None, "")}
    if own.get("n", 1) != 1:
        return PoetgenError("--input gives one poem a row, so n has no effect. Repeat the row.")
    inherited = {name: value for name, value in defaults.items() if name != "keyword" or "keywords" not in own}
    try:
        return Request.of(**{**inherited, "seed": derive_seed(defaults["seed"], index), **own})
    except PoetgenError as error:
        return error
