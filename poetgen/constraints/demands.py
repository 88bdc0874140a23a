from poetgen.spec import Spec as Demands

__all__ = ["Demands"]
