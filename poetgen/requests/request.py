from poetgen.options import choose

__all__ = ["choose"]
