from poetgen.options import options_of
from poetgen.search.drafting import Drafting
from poetgen.strategies import strategies

DEFAULTS = {name: options_of(each) for name, each in strategies().items()}
STRATEGIES = tuple(DEFAULTS)
SEARCHES = tuple(name for name, each in strategies().items() if not issubclass(each, Drafting))[1:]
