"""The POEM|FILE|- argument."""

import os
import re
import sys
from pathlib import Path

from poetgen.cli import terminal
from poetgen.corpus.entries import Entry, Remark, summary
from poetgen.corpus.folders import read_folder
from poetgen.corpus.readers import parse_entries, read_entries
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.text.script import HAN_RUN

_FILE_NAME = re.compile(r"\.[A-Za-z]{1,5}$|^[.~]?/|^(?:[A-Za-z]:|\.)\\")


def read_poems(source: str | None, encoding: str | None) -> list[Entry]:
    """One entry for each poem. What was skipped or is ambiguous goes to standard error."""
    remarks: list[Remark] = []
    if source is None and sys.stdin.isatty():
        raise PoetgenError(_("Give a poem, a file of poems, or - for standard input."))
    if source and os.path.isdir(source):
        entries = list(read_folder(Path(source), None, encoding, remarks))
    elif source is None or source == "-" or os.path.exists(source):
        entries = list(read_entries(Path(source or "-"), encoding=encoding, remarks=remarks))
    elif _FILE_NAME.search(source) or not HAN_RUN.search(source):
        raise PoetgenError(_("“{source}” is neither a file nor a Chinese poem.", source=source[:80]))
    else:
        entries = list(parse_entries(source.replace("\\n", "\n"), "poem", remarks=remarks))
    for row in summary(remarks):
        terminal.say(row)
    if not entries:
        raise PoetgenError(
            _("There is no poem in {source}.", source=_("standard input") if source in (None, "-") else source)
        )
    return entries
