"""Checksums that travel inside each file, so that replacing one file never makes another look damaged.

A file without one passes. The functions that verify raise ValueError.
"""

import json
import re
from hashlib import sha256
from pathlib import Path
from typing import Any

import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError

from poetgen.errors import PoetgenError, system_reason
from poetgen.files import write_atomically
from poetgen.language import _

KEY = "poetgen_sha256"
_BLANK = "0" * 64
UNSEALED = {KEY: _BLANK}  # safetensors metadata that keeps room for `seal`
_IN_HEADER = re.compile(rb'"%s":"([^"]*)"' % KEY.encode())
_TRAILER = KEY.encode()
_MISMATCH = _("it does not match its checksum")

Arrays = dict[str, NDArray[Any]]


def seal(data: bytes) -> bytes:
    """A safetensors file saved with UNSEALED in its metadata -> the same, with the checksum filled in."""
    return data.replace(f'"{KEY}":"{_BLANK}"'.encode(), f'"{KEY}":"{sha256(data).hexdigest()}"'.encode(), 1)


def verify(data: bytes) -> str:
    """Check a safetensors file, and return a digest of its content."""
    found = _IN_HEADER.search(data, 8, 8 + int.from_bytes(data[:4], "little"))
    if not found:
        return sha256(data).hexdigest()
    digest = sha256(data[: found.start(1)] + _BLANK.encode())
    digest.update(memoryview(data)[found.end(1) :])
    if digest.hexdigest().encode() != found[1]:
        raise ValueError(_MISMATCH)
    return digest.hexdigest()


def save_tensors(path: Path, tensors: Arrays, metadata: dict[str, str] | None = None) -> None:
    contiguous = {name: tensor.copy(order="C") for name, tensor in tensors.items()}
    write_atomically(path, seal(safetensors.numpy.save(contiguous, {**(metadata or {}), **UNSEALED})))


def load_tensors(path: Path, advice: str) -> tuple[Arrays, dict[str, str]]:
    """The tensors and the metadata. `advice` is a sentence on what to do if the file is damaged."""
    try:
        data = path.read_bytes()
        verify(data)
        tensors = safetensors.numpy.load(data)
        metadata = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")]).get("__metadata__", {})
    except OSError as error:
        raise PoetgenError(
            _("Cannot read {path} ({reason}). {advice}", path=path, reason=system_reason(error), advice=advice)
        ) from error
    except (ValueError, SafetensorError) as error:
        raise PoetgenError(_("{path} is damaged ({error}). {advice}", path=path, error=error, advice=advice)) from error
    return tensors, {name: value for name, value in metadata.items() if name != KEY}


def json_digest(content: Any) -> str:
    """Of the values, so that a checkout which changes the line endings does no damage."""
    return sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def seal_json(content: dict[str, Any]) -> dict[str, Any]:
    return {KEY: json_digest(json.loads(json.dumps(content))), **content}


def json_is_whole(content: dict[str, Any]) -> bool:
    rest = {name: value for name, value in content.items() if name != KEY}
    return KEY not in content or content[KEY] == json_digest(rest)


def add_trailer(data: bytes) -> bytes:
    """For a file with no header to hold a checksum. It must state its own length, which shows a lost trailer."""
    return data + _TRAILER + sha256(data).digest()


def strip_trailer(data: bytes) -> memoryview:
    end = len(data) - len(_TRAILER) - sha256().digest_size
    if end < 0 or not data.startswith(_TRAILER, end):
        return memoryview(data)
    body = memoryview(data)[:end]
    if not data.endswith(sha256(body).digest()):
        raise ValueError(_MISMATCH)
    return body
