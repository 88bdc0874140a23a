"""Writing files so that nothing is lost: to a crash, to a second process, or to a slip in a name."""

import os
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from poetgen.errors import PoetgenError
from poetgen.language import _

SIGNATURE = "<!-- Written by poetgen -->"  # the last row of a page, chart or card
_CSV_HEADER = b"name,strategy,requests,"
_LOCK = ".lock"


def write_atomically(path: Path, data: bytes) -> None:
    """After a crash or a full disk, `path` holds either its old content or all of the new."""
    partial = path.with_name(f".{uuid.uuid4().hex[:12]}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def _replace(partial: Path, path: Path) -> None:
    try:
        partial.replace(path)
    except PermissionError:
        # Windows replaces no file that is open, and a virus scanner or a reader soon lets go.
        from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

        retrying = Retrying(
            retry=retry_if_exception_type(PermissionError),
            wait=wait_exponential(0.05),
            stop=stop_after_attempt(8),
            reraise=True,
        )
        try:
            retrying(partial.replace, path)
        except PermissionError as error:
            raise PoetgenError(
                _("Cannot replace {path}. Close the program that has it open, and try again.", path=path)
            ) from error


def written_by_poetgen(path: Path) -> bool:
    """Whether a file is one of poetgen's pages, charts, cards or comparison tables."""
    with path.open("rb") as file:
        start = file.read(1000).removeprefix(b"\xef\xbb\xbf")
        file.seek(max(0, path.stat().st_size - 100))
        end = file.read()
    if path.suffix.lower() == ".csv":
        return start.startswith(_CSV_HEADER)
    if path.suffix.lower() == ".png":
        return SIGNATURE.encode() in start
    return end.rstrip().endswith(SIGNATURE.encode())


@contextmanager
def locked_folder(folder: Path) -> Iterator[Path]:
    """Hold a run's folder against other processes. The lock ends with the process, however that ends."""
    import filelock

    if not folder.is_dir():
        raise PoetgenError(_("There is no folder {folder}.", folder=folder))
    with ExitStack() as stack:
        try:
            stack.enter_context(filelock.FileLock(folder / _LOCK, timeout=0))
        except filelock.Timeout as error:
            raise PoetgenError(
                _("Another run is using {folder}. Wait for it to end, or stop it.", folder=folder)
            ) from error
        yield folder


@contextmanager
def claimed_folder(wanted: Path | None, parent: Path = Path("runs")) -> Iterator[Path]:
    """A locked, empty folder for a new run: `wanted`, or else the first free number under `parent`."""
    top = wanted or parent
    created = [path for path in (top, *top.parents) if not path.exists()]
    if wanted is None:
        folder = _numbered_folder(parent)
        created.insert(0, folder)
    else:
        folder = wanted
        _require_empty(folder)
        folder.mkdir(parents=True, exist_ok=True)
    with locked_folder(folder):
        _require_empty(folder)  # a run may have begun and ended since the first look
        try:
            yield folder
        finally:
            if _is_empty(folder):  # the run was refused, and leaves nothing behind
                with suppress(OSError):
                    (folder / _LOCK).unlink()
                    for path in created:
                        path.rmdir()


def _numbered_folder(parent: Path) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        with suppress(FileExistsError):
            (parent / str(number)).mkdir()  # of two processes, only one succeeds
            break
    return parent / str(number)


def _is_empty(folder: Path) -> bool:
    return folder.is_dir() and all(path.name == _LOCK for path in folder.iterdir())


def _require_empty(folder: Path) -> None:
    if folder.exists() and not _is_empty(folder):
        raise PoetgenError(
            _(
                "{folder} already exists and is not empty. Choose a new --out, or continue it with --resume.",
                folder=folder,
            )
        )
