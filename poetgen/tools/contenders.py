"""What `compare` compares: strategies with their settings, on a list of requests."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.options import choose, flag, options_of
from poetgen.parts import registered
from poetgen.request import Request
from poetgen.resolving.free import asks_for_text
from poetgen.resolving.resolve import resolve
from poetgen.scorers.base import Scorer
from poetgen.search.drafting import Drafting
from poetgen.search.strategy import Strategy
from poetgen.seeds import derive_seed, new_seed
from poetgen.spec import Spec
from poetgen.strategies import strategies
from poetgen.tools.measures import Estimate

# Beam search gives the same poems for the same request, so the requests must differ.
SUBJECTS = (
    "春日 秋夜 送别 梅花 山居 夜雨 江上 边塞 怀古 中秋 雪 思乡 渔父 登楼 荷花 山寺 闺怨 田家 柳 月 旅夜 饮酒 竹 早行"
).split()
_SYMBOLS = {"γ": "gamma", "λ": "diversity", "lambda": "diversity", "m": "groups", "p": "top_p", "k": "top_k"}
_SUBJECT_OPTIONS = ("title", "about", "keywords", "occasion")

Entrant = type[Strategy] | Strategy


@dataclass(frozen=True)
class Contender:
    strategy: str
    specs: tuple[Spec, ...]
    swept: str = ""  # what sets it apart from the strategy's other rows

    @property
    def name(self) -> str:
        return f"{self.strategy} {self.swept}".strip()


@dataclass(frozen=True)
class Outcome:
    name: str
    strategy: str
    requests: int  # that differ; a strategy that draws nothing runs a repeated request once
    measures: dict[str, Estimate | None]
    poems: list[str]  # the first request's, repeats and all
    swept: str = ""
    model: str = ""

    @property
    def sample(self) -> str:
        return self.poems[0]


def sweeps() -> dict[str, tuple[Any, ...]]:
    """The options that can be swept, and their values."""
    declared = (each for strategy in strategies().values() for each in options_of(strategy).values())
    return {each.name: each.sweep for each in declared if each.sweep}


def share_options(chosen: Sequence[str | Strategy], options: dict[str, Any]) -> list[dict[str, Any]]:
    """For each strategy, the options of its request."""
    entrants = _entrants(chosen)
    if len(entrants) == 1:
        return [options | {"strategy": _as_given(entrants[0])}]
    return [_own(entrant, entrants, options) for entrant in entrants]


def plan(
    chosen: Sequence[str | Strategy], options: dict[str, Any], count: int, sweep: str | None, parallel: bool = True
) -> list[Contender]:
    """With none chosen, every strategy that can run. `parallel` says whether there is a bidirectional model."""
    options = {name: value for name, value in options.items() if value is not None}
    options.setdefault("seed", new_seed())
    entrants = _entrants(chosen) or _every_strategy(asks_for_text(Request(**options)), parallel)
    swept, values = _sweep(sweep, entrants, options) if sweep else ("", [])
    if swept and not _users(swept, entrants):
        raise _no_effect(swept, entrants)
    if swept and not chosen:
        # Terms of merit would blur what the option does.
        entrants = [each for each in _users(swept, entrants) if not each.takes_scorers] or _users(swept, entrants)
    contenders = []
    for entrant in entrants:
        twins = [each for each in entrants if each.name == entrant.name]
        label = " ".join(entrant.arguments()) if isinstance(entrant, Strategy) and len(twins) > 1 else ""
        for value in values if entrant in _users(swept, entrants) else [None]:
            request = Request(**_own(entrant, entrants, options | ({swept: value} if swept else {})))
            varied = label if value is None else f"{label} {swept}={value}".strip()
            contenders.append(Contender(entrant.name, _specs(request, count), varied))
    return contenders


def _every_strategy(text: bool, parallel: bool) -> list[Entrant]:
    if text:
        return [each for each in strategies().values() if each().writes_text]
    return [each for each in strategies().values() if parallel or not issubclass(each, Drafting)]


def _own(entrant: Entrant, entrants: list[Entrant], options: dict[str, Any]) -> dict[str, Any]:
    """A strategy's option goes to the strategies that use it, and is an error if none does."""
    of_strategies = {name for each in (*strategies().values(), *entrants) for name in options_of(_class(each))}
    takers = {name: _users(name, entrants) for name in of_strategies}
    of_scorers = ["scorers", *(name for each in registered(Scorer).values() for name in options_of(each))]
    takers |= {name: [each for each in entrants if each.takes_scorers] for name in of_scorers}
    takers["length_penalty"] = [each for each in entrants if each.pools]
    for name in options:
        if not takers.get(name, entrants):
            raise _no_effect(name, entrants)
    own = {name: value for name, value in options.items() if entrant in takers.get(name, entrants)}
    return own | {"strategy": _as_given(entrant)}


def _no_effect(name: str, entrants: list[Entrant]) -> PoetgenError:
    names = ", ".join(each.name for each in entrants)
    return PoetgenError(_("{option} has no effect on {names}. Remove it.", option=flag(name), names=names))


def _as_given(entrant: Entrant) -> str | Strategy:
    return entrant if isinstance(entrant, Strategy) else entrant.name


def _class(entrant: Entrant) -> type[Strategy]:
    return entrant if isinstance(entrant, type) else type(entrant)


def _entrants(chosen: Sequence[str | Strategy]) -> list[Entrant]:
    entrants: list[Entrant] = []
    for each in chosen:
        if isinstance(each, str):
            names = each.replace("，", ",").split(",")
            entrants += [strategies()[choose("strategy", name, list(strategies()))] for name in names]
        else:
            entrants.append(each)
    if twice := next((each for each in entrants if entrants.count(each) > 1), None):
        raise PoetgenError(_("--strategy names {name} twice. To compare its settings, use --sweep.", name=twice.name))
    return entrants


def _users(name: str, entrants: list[Entrant]) -> list[Entrant]:
    """Those that the option defines, or else those that it refines."""
    declared = [(each, options_of(_class(each))[name]) for each in entrants if name in options_of(_class(each))]
    return [each for each, option in declared if not option.extra] or [each for each, _ in declared]


def _sweep(text: str, entrants: list[Entrant], given: dict[str, Any]) -> tuple[str, list[str]]:
    name, __, listed = text.replace("，", ",").partition("=")
    name = name.strip().lower().replace("-", "_").lstrip("_")
    name = _SYMBOLS.get(name, name)
    declared = [options_of(_class(each))[name] for each in _users(name, entrants)]
    usual = declared[0].sweep if declared else sweeps().get(name, ())
    if name in given or not (usual or (declared and listed)):
        raise PoetgenError(
            _("--sweep takes NAME or NAME=1,2,3, for an option not also given: {names}.", names=", ".join(sweeps()))
        )
    values = [value.strip() for value in listed.split(",")] if listed else list(map(str, usual))
    if len(set(values)) < len(values):
        raise PoetgenError(_("--sweep lists a value of {option} twice. Give each once.", option=flag(name)))
    return name, values


def _specs(request: Request, count: int) -> tuple[Spec, ...]:
    """A strategy that draws nothing gives the same poems under any seed. To repeat its search would fake precision."""
    if count < 1:
        raise PoetgenError(_("--requests must be 1 or more."))
    titles = [request.title] if request.given(*_SUBJECT_OPTIONS) or asks_for_text(request) else SUBJECTS
    specs = []
    for index in range(count):
        seed = derive_seed(request.seed or 0, index)
        specs.append(resolve(replace(request, title=titles[index % len(titles)], seed=seed)))
        if not specs[0].strategy.random and len(specs) == len(titles):
            break
    return tuple(specs)
