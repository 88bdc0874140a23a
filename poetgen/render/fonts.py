"""The system's fonts for Chinese."""

import os
import shutil
import subprocess
from collections.abc import Collection, Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from poetgen.errors import PoetgenError
from poetgen.language import _

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

# How the files' names begin: brush styles (楷) first, then book styles (宋), then plain ones.
_PREFERRED = """lxgwwenkai-regular kaiti stkaiti simkai kaiu ukai notoserifcjk-regular notoserifcjksc-regular
notoserifsc sourcehanserif songti simsun mingliu uming notoserifcjk notosanscjk-regular notosanscjk notosanssc
sourcehansans pingfang hiragino stheiti msyh msjh simhei wqy droidsansfallback""".split()
_FOLDERS = """/usr/share/fonts /usr/local/share/fonts ~/.fonts ~/.local/share/fonts /System/Library/Fonts /Library/Fonts
~/Library/Fonts $WINDIR/Fonts $LOCALAPPDATA/Microsoft/Windows/Fonts""".split()
_NO_CHARACTER = "\U0010ffff"


def font_files() -> list[Path]:
    """The best first. POETGEN_FONT names one to try before them."""
    folders = [Path(os.path.expandvars(folder)).expanduser() for folder in _FOLDERS]
    files = sorted(file for folder in folders for file in folder.rglob("*.[oOtT][tT][fFcC]"))
    found = [file for name in _PREFERRED for file in files if file.name.lower().startswith(name)]
    if shutil.which("fc-list"):
        listing = subprocess.run(["fc-list", "--format", "%{file}\n", ":lang=zh"], capture_output=True, text=True)
        found += map(Path, sorted(listing.stdout.splitlines()))
    chosen = os.environ.get("POETGEN_FONT")
    return list(dict.fromkeys([Path(chosen).expanduser(), *found] if chosen else found))


def find_fonts(texts: Collection[str], traditional: bool) -> dict[str, "FreeTypeFont"]:
    """For each text, the best font that has all its characters."""
    fonts: dict[str, FreeTypeFont] = {}
    for font in _faces(traditional):
        box = bytes(font.getmask(_NO_CHARACTER))
        for text in texts:
            if text not in fonts and all(bytes(font.getmask(one)) != box for one in text.replace(" ", "")):
                fonts[text] = font
        if len(fonts) == len(texts):
            return fonts
    if not fonts:
        raise PoetgenError(
            _(
                "A PNG card needs a font with Chinese characters, and this system has none. "
                "Install one, such as Noto Serif CJK (fonts-noto-cjk), or set POETGEN_FONT to a font's file, or "
                "write the card as .svg."
            )
        )
    missing = " ".join(sorted(set(texts) - set(fonts)))
    raise PoetgenError(
        _("No Chinese font of this system has {missing}. Leave it out, or write the card as .svg.", missing=missing)
    )


def _faces(traditional: bool) -> Iterator["FreeTypeFont"]:
    """Of a collection's faces, the regular one for the script."""
    from PIL import ImageFont

    region = " TC" if traditional else " SC"
    for file in font_files():
        faces = []
        for index in count():
            try:
                faces.append(ImageFont.FreeTypeFont(str(file), 24, index))
            except OSError:
                break
        if faces:
            yield max(faces, key=lambda face: (region in (face.getname()[0] or ""), face.getname()[1] == "Regular"))
        elif file == Path(os.environ.get("POETGEN_FONT", "")).expanduser():
            raise PoetgenError(_("POETGEN_FONT is {file}, which is not a font's file.", file=file))
