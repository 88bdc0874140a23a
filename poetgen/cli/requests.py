"""The flags of a request. They come from the fields of Request and of the registered parts."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from poetgen.cli.options import MODEL, PARALLEL_MODEL, PLUGIN, PRECISION, Flags, flag_type
from poetgen.errors import PoetgenError
from poetgen.language import _, either, sentences
from poetgen.options import Option, flag, options_of
from poetgen.parts import Part
from poetgen.request import Request, part_options
from poetgen.search.drafting import Drafting
from poetgen.search.strategy import Strategy
from poetgen.strategies import DEFAULT, strategies

MACHINERY = {**MODEL, **PRECISION, **PARALLEL_MODEL, **PLUGIN}


def _flag(option: Option, help: str) -> Any:
    if option.kind is bool:
        return flag_type(bool, help, flag(option.name))
    kind: Any = str if option.choices else option.kind
    short = ["-k"] if option.name == "keywords" else []
    return flag_type((list[kind] if option.repeated else kind) | None, help, flag(option.name), *short)


def of_request(*groups: str) -> Flags:
    """Request's own options: those of these groups, or else all."""
    own = options_of(Request).values()
    return {each.name: _flag(each, each.help) for each in own if not groups or each.group in groups}


def strategy_flag() -> Flags:
    return {
        "strategy": flag_type(
            str | None, _("{names}. Default: {default}.", names=", ".join(strategies()), default=DEFAULT)
        )
    }


def part_flags() -> Flags:
    return {name: _flag(next(iter(users.values())), _help(users)) for name, users in part_options().items()}


def _help(users: dict[type[Part], Option]) -> str:
    """Who takes an option, what it means, and its default for each."""
    first = next(iter(users.values()))
    text = _("{help} {choices}.", help=first.help, choices=", ".join(first.choices)) if first.choices else first.help
    by_default = defaultdict(list)
    for part, each in users.items():
        if each.default not in (None, "", ()) and each.kind is not bool:
            by_default[f"{each.default:g}" if isinstance(each.default, float) else str(each.default)].append(part.name)
    if by_default:
        usual, *others = sorted(by_default, key=lambda default: -len(by_default[default]))
        exceptions = "".join(f"; {', '.join(by_default[default])}: {default}" for default in others)
        text = sentences([text, _("Default: {default}.", default=usual + exceptions)])
    return _("{names}: {help}", names=", ".join(part.name for part in users), help=text)


EVERYTHING = (of_request(), strategy_flag, part_flags, MACHINERY)


def request_options(options: dict[str, Any]) -> dict[str, Any]:
    """Those that were given, and that belong to a request."""
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    return {name: value for name, value in given.items() if name not in MACHINERY}


def check_parallel_model(options: dict[str, Any], chosen: Iterable[Strategy]) -> None:
    if options["parallel_model"] and not any(isinstance(strategy, Drafting) for strategy in chosen):
        users = either(name for name, each in strategies().items() if issubclass(each, Drafting))
        raise PoetgenError(_("--parallel-model has no effect without --strategy {users}.", users=users))
