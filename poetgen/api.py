"""The commands `trace`, `compare` and `check`, as functions. With no `poet`, they load the shipped model."""

from collections.abc import Sequence
from typing import Any

from poetgen.options import choose
from poetgen.poem import Poem
from poetgen.poet import Poet
from poetgen.search.strategy import Strategy
from poetgen.search.trace import Trace
from poetgen.text.verse import parse_verse
from poetgen.tools.comparison import compare_all
from poetgen.tools.contenders import Outcome, plan
from poetgen.tools.similar import judge_sources
from poetgen.verse import checker
from poetgen.verse.books import find_book
from poetgen.verse.forms import find_form
from poetgen.verse.rules import LEVELS
from poetgen.verse.verdict import Verdict


def trace(poet: Poet | None = None, **options: Any) -> Trace:
    """The search that `generate` runs with the same options, step by step."""
    return (poet or Poet.load()).trace(**options)


def compare(
    strategies: str | Strategy | Sequence[str | Strategy] = (),
    poet: Poet | None = None,
    requests: int = 8,
    sweep: str | None = None,
    **options: Any,
) -> list[Outcome]:
    """Strategies, by name or as objects, on the same requests and seeds. The options are those of the command."""
    listed = [strategies] if isinstance(strategies, str | Strategy) else strategies
    poet = poet or Poet.load()
    return compare_all({"": poet}, plan(listed, {"n": 5, **options}, requests, sweep, poet.has_parallel_model))


def check(
    poem: Poem | str | Sequence[str], rules: str = "standard", rhyme_book: str | None = None, form: str | None = None
) -> Verdict:
    """Judge a poem, a text or a list of lines."""
    text = poem.text if isinstance(poem, Poem) else poem if isinstance(poem, str) else "，".join(poem)
    asked = find_form(form) if form else None
    verdict = checker.check(
        parse_verse(text, keep_gaps=True).lines,
        choose("rules", rules, LEVELS),
        find_book(rhyme_book) if rhyme_book else None,
        asked,
        any_variant=True,
    )
    if asked and asked.real_lines:
        judge_sources(verdict)
    return verdict
