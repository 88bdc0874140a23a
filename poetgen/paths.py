"""Where the package's files and the user's files are."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries data/ and models/ inside the package; a checkout has them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

DATA = _ROOT / "data"
MODELS = _ROOT / "models"


def cache_dir() -> Path:
    """The folder for downloads and prepared corpora. It is safe to delete."""
    import platformdirs

    return Path(os.environ.get("POETGEN_CACHE") or platformdirs.user_cache_dir("poetgen"))


def model_folder(name: str | Path | None) -> Path:
    """A user's folder, or else a shipped model by its name."""
    path = Path(name or "default").expanduser()
    return MODELS / path if str(path) in ("default", "parallel") and (name is None or not path.is_dir()) else path
