"""poetgen: classical Chinese poetry from a small language model, with the search on show."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from poetgen.errors import ConflictError, PoetgenError

if TYPE_CHECKING:
    from poetgen.api import check, compare, trace
    from poetgen.constraints.base import ConstraintFactory
    from poetgen.options import option
    from poetgen.parts import load_plugin, register
    from poetgen.poem import Poem
    from poetgen.poet import Poet, Result
    from poetgen.request import Request
    from poetgen.scorers.base import Scorer
    from poetgen.search.families import BeamStrategy, Sampler
    from poetgen.search.steps import Choice
    from poetgen.search.strategy import Column, Strategy

__version__ = "0.1.0"
__all__ = [
    "BeamStrategy",
    "Choice",
    "Column",
    "ConflictError",
    "ConstraintFactory",
    "Poem",
    "Poet",
    "PoetgenError",
    "Request",
    "Result",
    "Sampler",
    "Scorer",
    "Strategy",
    "check",
    "compare",
    "load_plugin",
    "option",
    "register",
    "trace",
]
_HOMES = {
    "api": ("check", "compare", "trace"),
    "constraints.base": ("ConstraintFactory",),
    "options": ("option",),
    "parts": ("load_plugin", "register"),
    "poem": ("Poem",),
    "poet": ("Poet", "Result"),
    "request": ("Request",),
    "scorers.base": ("Scorer",),
    "search.families": ("BeamStrategy", "Sampler"),
    "search.steps": ("Choice",),
    "search.strategy": ("Column", "Strategy"),
}


def __getattr__(name: str) -> Any:
    """Each name loads on first use, so that a command imports only what it needs."""
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"poetgen.{module}"), name)
    raise AttributeError(f"module 'poetgen' has no attribute {name!r}")
