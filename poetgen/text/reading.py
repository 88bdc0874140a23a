"""Bytes -> text."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from poetgen.errors import PoetgenError, system_reason
from poetgen.language import _

MAX_BYTES = 512 * 2**20
MAX_ROW = 1_000_000  # characters
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp950"]


class NotText(PoetgenError):
    """A document, an archive or a picture."""


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text of a file, or of standard input for `-`."""
    name, data = _read_bytes(path)
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise _wrong_encoding(name, encoding, error) from error
    import charset_normalizer

    match = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10.0).best()
    if match is None:
        raise PoetgenError(
            _("{name} is not text in UTF-8, UTF-16, GB18030 or Big5. Name its encoding with --encoding.", name=name)
        )
    return str(match).removeprefix("\ufeff")


def stream_rows(path: Path, encoding: str | None = None) -> Iterator[list[str]]:
    """The rows of JSON Lines, in the groups in which they arrive. They are too short to guess an encoding from."""
    name = _name(path)
    try:
        b"\0\0\0\0".decode(encoding or "utf-8", "ignore")  # refuses the codecs that are not for text
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding or "utf-8")(), translate=True)
        rest = ""
        for data in _arrivals(path):
            text = rest + decoder.decode(data)
            if "\0" in text:  # UTF-16 without its mark may be valid UTF-8
                raise UnicodeError(_("it holds zero bytes"))
            *rows, rest = text.split("\n")
            yield rows
            if len(rest) > MAX_ROW:
                raise PoetgenError(
                    _("{name} has a row longer than the limit of {limit:,} characters.", name=name, limit=MAX_ROW)
                )
        yield [rest + decoder.decode(b"", final=True)]
    except (LookupError, UnicodeError) as error:
        raise _wrong_encoding(name, encoding, error) from error


def _arrivals(path: Path) -> Iterator[bytes]:
    if str(path) != "-" and not path.is_fifo():
        yield _read_bytes(path)[1]  # whole, so that a bad file is refused before any work
        return
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
        while data := file.read1(1 << 16):  # type: ignore[union-attr]
            yield data


def _wrong_encoding(name: str, encoding: str | None, error: Exception) -> PoetgenError:
    if encoding:
        return PoetgenError(
            _(
                "{name} cannot be read as {encoding} ({error}). Check --encoding.",
                name=name,
                encoding=encoding,
                error=error,
            )
        )
    return PoetgenError(
        _(
            "{name} is not UTF-8. Save it as UTF-8, or name its encoding: --encoding gb18030 (GBK), big5 or utf-16.",
            name=name,
        )
    )


def _name(path: Path) -> str:
    return _("Standard input") if str(path) == "-" else str(path)


def _read_bytes(path: Path) -> tuple[str, bytes]:
    name = _name(path)
    try:
        with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
            too_large = str(path) != "-" and os.fstat(file.fileno()).st_size > MAX_BYTES
            if too_large or len(data := file.read(MAX_BYTES + 1)) > MAX_BYTES:
                raise PoetgenError(
                    _("{name} is larger than the limit of {limit} MB. Split it.", name=name, limit=MAX_BYTES >> 20)
                )
    except OSError as error:
        raise PoetgenError(_("Cannot read {name}: {reason}.", name=name, reason=system_reason(error))) from error
    _refuse_documents(data, name)
    return name, data


def _refuse_documents(data: bytes, name: str) -> None:
    """By content, since a renamed document is still one. Office's containers hold their parts' names as text."""
    zipped, old_office = data.startswith(b"PK\x03\x04"), data.startswith(b"\xd0\xcf\x11\xe0")
    if (zipped and b"xl/workbook" in data) or (old_office and "Workbook".encode("utf-16-le") in data):
        raise NotText(_("{name} is an Excel workbook. Save it as CSV UTF-8.", name=name))
    if (zipped and b"word/document" in data) or (old_office and "WordDocument".encode("utf-16-le") in data):
        raise NotText(_("{name} is a Word document. Save it as plain text (.txt).", name=name))
    if old_office or data.startswith(b"{\\rtf") or (zipped and b"opendocument" in data[:100]):
        raise NotText(
            _("{name} is a Word, Excel or other office document. Save it as plain text (.txt) or CSV.", name=name)
        )
    if data.startswith(b"%PDF-"):
        raise NotText(_("{name} is a PDF. Copy its text into a plain text file.", name=name))
    if zipped or data.startswith((b"\x1f\x8b", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!\x1a")):
        raise NotText(_("{name} is a compressed archive. Unpack it first.", name=name))
    if data.startswith((b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"SQLite format")):
        raise NotText(_("{name} is a picture or a database, not text.", name=name))


def read_yaml(path: Path) -> dict[Any, Any]:
    import yaml

    # As it is pasted from a page or typed with a Chinese keyboard: in a code fence, with wide spaces and colons.
    text = re.sub(r"(?m)^```.*", "", read_text(path)).replace("\xa0", " ").replace("\u3000", "  ")
    try:
        content = yaml.safe_load(re.sub(r"(?m)^(\w+)：", r"\1: ", text))
    except (yaml.YAMLError, RecursionError) as error:
        raise PoetgenError(
            _("{path} is not valid YAML: {cause}", path=path, cause=" ".join(str(error).split())[:200])
        ) from error
    if not isinstance(content, dict):
        raise PoetgenError(_("{path} must hold YAML settings, one `name: value` a row.", path=path))
    return content
