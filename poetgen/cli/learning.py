"""What learn-critic and learn-gamma share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from poetgen.errors import PoetgenError
from poetgen.language import _

if TYPE_CHECKING:
    from poetgen.engines.interface import Engine


def folder_to_add_to(engine: "Engine", file: str) -> Path:
    """Checked before the minutes of work, not after."""
    folder = engine.folder
    if folder is None or engine.vocabulary is None:
        raise PoetgenError(_("This command needs a model that poetgen trained."))
    if (folder / file).exists():
        raise PoetgenError(_("{file} already exists. To learn it again, delete it.", file=folder / file))
    if not os.access(folder, os.W_OK):
        raise PoetgenError(_("Cannot write in {folder}. Copy the model to a folder of your own.", folder=folder))
    return folder
