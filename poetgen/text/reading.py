"""Bytes -> text."""

import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from poetgen.errors import PoetgenError

MAX_BYTES = 512 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp950"]


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text of a file, or of standard input for `-`."""
    piped = str(path) == "-"
    name = "Standard input" if piped else str(path)
    try:
        with nullcontext(sys.stdin.buffer) if piped else path.open("rb") as file:
            if os.fstat(file.fileno()).st_size > MAX_BYTES or len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise PoetgenError(f"{name} is larger than the limit of {MAX_BYTES >> 20} MB. Split it.")
    except OSError as error:
        raise PoetgenError(f"Cannot read {name}: {error.strerror}.") from error
    return _decode(data, encoding, name).removeprefix("\ufeff")


def _decode(data: bytes, encoding: str | None, name: str) -> str:
    if encoding:
        try:
            return data.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise PoetgenError(f"{name} cannot be read as {encoding} ({error}). Check --encoding.") from error
    import charset_normalizer

    match = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10.0).best()
    if match is None:
        raise PoetgenError(f"{name} is not text in UTF-8, UTF-16, GB18030 or Big5. Name its encoding with --encoding.")
    return str(match)


def read_yaml(path: Path) -> dict[Any, Any]:
    import yaml

    try:
        content = yaml.safe_load(read_text(path))
    except yaml.YAMLError as error:
        raise PoetgenError(f"{path} is not valid YAML: {' '.join(str(error).split())[:200]}") from error
    if not isinstance(content, dict):
        raise PoetgenError(f"{path} must hold YAML settings, one `name: value` a row.")
    return content
