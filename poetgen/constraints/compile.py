"""A form, its rules and the user's text -> the constraints of one search."""

from poetgen.constraints.alphabet import Alphabet
from poetgen.constraints.demands import Demands
from poetgen.constraints.verse import Rules, verse_rules
from poetgen.corpus.line_index import LineIndex


def compile_rules(demands: Demands, alphabet: Alphabet, lines: LineIndex | None) -> Rules:
    return verse_rules(demands, alphabet, lines)
