"""The poems of several files and folders."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from poetgen.corpus.entries import Entry, Remark
from poetgen.corpus.fields import NoPoems
from poetgen.corpus.readers import parse_entries, read_entries
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.text.reading import NotText, read_text

_ABOUT_THE_FOLDER = {
    "readme",
    "license",
    "licence",
    "copying",
    "notice",
    "changelog",
    "contributing",
    "desktop",
    "thumbs",
}


def files_in(path: Path) -> list[Path]:
    """A folder's files at any depth, without the hidden ones; or else the file itself."""
    if not path.is_dir():
        return [path]
    inside = (file for file in sorted(path.rglob("*")) if file.is_file())
    files = [file for file in inside if not any(part.startswith(".") for part in file.relative_to(path).parts)]
    if not files:
        raise PoetgenError(_("The folder {path} holds no files.", path=path))
    return files


def read_corpus(
    paths: Sequence[Path], label_column: str | None, encoding: str | None, remarks: list[Remark]
) -> Iterator[Entry]:
    for path in paths:
        read = read_folder if path.is_dir() else read_entries
        for entry in read(path, label_column, encoding, remarks):
            if entry.error:
                remarks.append(Remark(entry.source, entry.error))
            else:
                yield entry


def read_folder(folder: Path, label_column: str | None, encoding: str | None, remarks: list[Remark]) -> Iterator[Entry]:
    """A file that only lies in a folder may hold something else. It is reported, and does not stop the rest."""
    for file in files_in(folder):
        yield from _read_found(file, file.relative_to(folder).as_posix(), label_column, encoding, remarks)


def _read_found(
    file: Path, name: str, label_column: str | None, encoding: str | None, remarks: list[Remark]
) -> list[Entry]:
    if file.name.lower().replace("_", ".").replace("-", ".").partition(".")[0] in _ABOUT_THE_FOLDER:
        remarks.append(Remark(name, _("Skipped, since its name says that it describes the folder.")))
        return []
    said = len(remarks)
    try:
        entries = list(parse_entries(read_text(file, encoding), name, label_column, remarks, surely_verse=False))
    except (NotText, NoPoems) as error:
        remarks.append(Remark(name, _("Skipped. {error}", error=error)))
        return []
    if not entries and len(remarks) == said:
        remarks.append(Remark(name, _("Skipped, since it holds no poem.")))
    return entries
