"""The strategies, a file for each. A file registers its own."""

from poetgen.parts import import_all, registered
from poetgen.search.strategy import Strategy

DEFAULT = "auto"
DEFAULT_FOR_TEXT = "top-p"  # under --form free


def strategies() -> dict[str, type[Strategy]]:
    return registered(Strategy)


import_all(__name__, __path__)
