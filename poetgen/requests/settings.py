"""A request's strategy and its settings, with the defaults filled in."""

from dataclasses import dataclass, replace
from typing import Any

from poetgen.errors import PoetgenError
from poetgen.requests.request import MAX_BEAM, Request, choose, flag

# Each strategy's options and their defaults. Any other is an error.
DEFAULTS: dict[str, dict[str, Any]] = {
    "auto": {"beam_size": 24, "temperature": 0.85},
    "greedy": {},
    "top-k": {"top_k": 20, "min_p": 0.0, "temperature": 1.0},
    "top-p": {"top_p": 0.8, "min_p": 0.0, "temperature": 1.0},
    "beam": {"beam_size": 20},
    "diverse-beam": {"beam_size": 20, "gamma": 1.0, "carry_penalty": False},
    "group-beam": {
        **{"beam_size": 20, "groups": 5, "diversity": 2.0},
        **{"diversity_function": "hamming", "ngram": 2, "carry_penalty": False},
    },
    "stochastic-beam": {"beam_size": 20, "temperature": 1.0},
    "parallel": {},
    "parallel-latent": {},
    "mask-predict": {"rounds": 10},
}
STRATEGIES = tuple(DEFAULTS)
SEARCHES = STRATEGIES[1:8]
PARALLEL = STRATEGIES[8:]
DIVERSITY_FUNCTIONS = ("hamming", "cumulative", "ngram", "embedding")
LEARNED_GAMMAS = ("auto", "position", "prefix")
OPTIONS = tuple(dict.fromkeys(name for defaults in DEFAULTS.values() for name in defaults))


@dataclass(frozen=True)
class Settings:
    strategy: str
    beam_size: int = 1
    groups: int = 1
    diversity: float = 0.0
    diversity_function: str = "hamming"
    ngram: int = 2
    gamma: float | str = 0.0
    carry_penalty: bool = False
    top_k: int | None = None
    top_p: float = 1.0
    min_p: float = 0.0
    temperature: float = 1.0
    rounds: int = 1

    def describe(self) -> str:
        idle = {"ngram": self.diversity_function != "ngram", "min_p": not self.min_p}
        shown = [name for name in DEFAULTS[self.strategy] if not idle.get(name)]
        values = ((flag(name), getattr(self, name)) for name in shown)
        options = [name if value is True else f"{name} {value}" for name, value in values if value is not False]
        return " ".join([f"--strategy {self.strategy}", *options])


def resolve_settings(request: Request) -> Settings:
    strategy = choose("strategy", request.strategy, STRATEGIES)
    given = {name: getattr(request, name) for name in request.given(*OPTIONS)}
    for name in given:
        if name not in DEFAULTS[strategy]:
            users = " or ".join(other for other in STRATEGIES[1:] if name in DEFAULTS[other])
            which = "the default strategy" if strategy == "auto" else strategy
            raise PoetgenError(f"{flag(name)} has no effect on {which}. Remove it, or use --strategy {users}.")
    settings = Settings(strategy, **{**DEFAULTS[strategy], **given})
    settings = replace(
        settings, diversity_function=choose("diversity_function", settings.diversity_function, DIVERSITY_FUNCTIONS)
    )
    if "ngram" in given and settings.diversity_function != "ngram":
        raise PoetgenError("--ngram has no effect without --diversity-function ngram.")
    if isinstance(settings.gamma, str) and settings.gamma not in LEARNED_GAMMAS:
        raise PoetgenError(f"--gamma must be a number or one of {', '.join(LEARNED_GAMMAS)}, not {settings.gamma}.")
    if not strategy.endswith("beam"):
        return settings

    size, groups = settings.beam_size, settings.groups
    if "beam_size" not in given:
        # Stochastic beam's weights need one more key than poems. Groups can end alike, so they get room to spare.
        needed = {"stochastic-beam": request.n + 1, "group-beam": 2 * request.n}.get(strategy, request.n)
        size = min(-(-max(size, needed) // groups), MAX_BEAM // groups) * groups
    elif strategy == "group-beam" and "groups" not in given:
        groups = next((count for count in (5, 4, 3, 2, *range(6, size + 1)) if size % count == 0), 1)
    if size % groups:
        raise PoetgenError(
            f"--beam-size {size} cannot be split into {groups} equal groups. Use a multiple of --groups."
        )
    return replace(settings, beam_size=size, groups=groups)
