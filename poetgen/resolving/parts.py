"""A request's options -> its strategy, constraint factories and scorers."""

from dataclasses import replace
from typing import Any

from poetgen.constraints.base import ConstraintFactory
from poetgen.errors import PoetgenError
from poetgen.language import _, either
from poetgen.options import as_arguments, choose, flag, options_of
from poetgen.parts import registered
from poetgen.request import Request
from poetgen.scorers.base import Scorer
from poetgen.search.strategy import Strategy
from poetgen.strategies import DEFAULT, strategies


def choose_parts(request: Request) -> tuple[Strategy, tuple[Any, ...], tuple[Scorer, ...]]:
    """Each part takes the options that it declares. One that no part takes is an error."""
    unused = dict(request.options)

    def taken_by(kind: type) -> dict[str, Any]:
        own = {name: value for name, value in request.options.items() if name in options_of(kind)}
        for name in own:
            unused.pop(name, None)
        return own

    def made(kind: type, passed: tuple[Any, ...]) -> tuple[Any, ...]:
        """An object that the caller passed stands in for its registered class."""
        classes: list[type] = [each for each in registered(kind).values() if each not in map(type, passed)]
        return (*(each(**taken_by(each)) for each in classes), *passed)

    if isinstance(request.strategy, Strategy):
        strategy = replace(request.strategy, **taken_by(type(request.strategy)))
    else:
        kind = strategies()[choose("strategy", request.strategy or DEFAULT, list(strategies()))]
        strategy = kind.from_options(taken_by(kind), request.n)
    constraints = made(ConstraintFactory, request.constraints)
    scorers = made(Scorer, request.scorers) if strategy.takes_scorers else ()
    scoring = either(name for name, each in strategies().items() if each.takes_scorers)
    if request.scorers and not scorers:
        raise PoetgenError(
            _(
                "A scorer has no effect on {strategy}. Remove it, or use the strategy {scoring}.",
                strategy=strategy.name,
                scoring=scoring,
            )
        )
    for name in unused:
        users = either(other for other, each in strategies().items() if name in options_of(each)) or scoring
        raise PoetgenError(
            _(
                "{option} has no effect on {strategy}. Remove it, or use --strategy {users}.",
                option=flag(name),
                strategy=strategy.name,
                users=users,
            )
        )
    return strategy, constraints, scorers


def command_line(request: Request, strategy: Strategy, **resolved: Any) -> tuple[str, ...]:
    """The request's options, with what was left to a default or to chance spelled out."""
    values = {name: getattr(request, name) for name in request.given(*options_of(Request))} | resolved
    values |= {name: value for name, value in request.options.items() if name not in options_of(type(strategy))}
    ordered = [name for name in (*options_of(Request), *request.options) if name in values and name != "seed"]
    words = [word for name in ordered for word in as_arguments(name, values[name])]
    return (*words, "--strategy", strategy.name, *strategy.arguments(), "--seed", str(values["seed"]))
