"""poetgen: classical Chinese poetry from a small language model, with the search on show."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from poetgen.errors import ConflictError, PoetgenError

if TYPE_CHECKING:
    from poetgen.poet import Poet
    from poetgen.requests.request import Request
    from poetgen.writing.poem import Poem

__all__ = ["ConflictError", "Poem", "Poet", "PoetgenError", "Request"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    """The API needs torch, which takes seconds to import, so it loads on first use."""
    if name in __all__:
        return getattr(import_module("poetgen.poet"), name)
    raise AttributeError(f"module 'poetgen' has no attribute {name!r}")
