"""What `compare` compares: strategies with their settings, on a list of requests. No torch."""

from dataclasses import dataclass
from typing import Any

from poetgen.errors import PoetgenError
from poetgen.requests.request import Request, choose, flag
from poetgen.requests.seeds import derive_seed
from poetgen.requests.settings import DEFAULTS, STRATEGIES, resolve_settings
from poetgen.tools.measures import Estimate

# Beam search gives the same poems for the same request, so the requests must differ.
SUBJECTS = (
    "春日 秋夜 送别 梅花 山居 夜雨 江上 边塞 怀古 中秋 雪 思乡 渔父 登楼 荷花 山寺 闺怨 田家 柳 月 旅夜 饮酒 竹 早行"
).split()
_SWEEPS = {
    "gamma": "0,0.25,0.5,1,2,4",
    "diversity": "0,0.5,1,2,4,8",
    "groups": "1,2,4,5,10,20",
    "top_p": "0.2,0.4,0.6,0.8,0.95",
    "top_k": "2,5,20,100,1000",
    "temperature": "0.3,0.5,0.7,1,1.3",
    "beam_size": "5,10,20,50",
    "rounds": "1,2,5,10,20",
    "min_p": "0.02,0.05,0.1,0.3",
    "diversity_function": "hamming,cumulative,ngram,embedding",
}
_SYMBOLS = {"γ": "gamma", "λ": "diversity", "lambda": "diversity", "m": "groups", "p": "top_p", "k": "top_k"}


@dataclass(frozen=True)
class Contender:
    strategy: str
    options: dict[str, Any]
    swept: str = ""

    @property
    def name(self) -> str:
        return f"{self.strategy} {self.swept}".strip()


@dataclass(frozen=True)
class Outcome:
    contender: Contender
    requests: int
    measures: dict[str, Estimate | None]
    sample: str


def _number(text: str) -> int | float | str:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return text


def plan_contenders(
    names: list[str], search: dict[str, Any], sweep: str | None, available: tuple[str, ...]
) -> list[Contender]:
    """Each search option goes to the strategies that use it, and is an error if none does."""
    strategies = [choose("strategy", name, STRATEGIES) for text in names for name in text.split(",")] or list(available)
    swept, values = "", [""]
    if sweep:
        swept, _, listed = sweep.replace("，", ",").partition("=")
        swept = swept.strip().lower().replace("-", "_")
        swept = _SYMBOLS.get(swept, swept)
        if swept not in _SWEEPS or swept in search:
            raise PoetgenError(f"--sweep takes NAME or NAME=1,2,3, for an option not also given: {', '.join(_SWEEPS)}.")
        values = [value.strip() for value in (listed or _SWEEPS[swept]).split(",")]
        strategies = [name for name in strategies if names or (swept in DEFAULTS[name] and name != "auto")]
    for option in filter(None, (*search, swept)):
        if not any(option in DEFAULTS[name] for name in strategies):
            raise PoetgenError(f"{flag(option)} has no effect on {', '.join(strategies)}. Remove it.")
    contenders = []
    for name in dict.fromkeys(strategies):
        own = {option: value for option, value in search.items() if option in DEFAULTS[name]}
        for value in values if swept in DEFAULTS[name] else [None]:
            request = Request.of(strategy=name, **own, **({} if value is None else {swept: _number(value)}))
            resolve_settings(request)
            options = {option: getattr(request, option) for option in request.given(*DEFAULTS[name])}
            contenders.append(Contender(name, options, "" if value is None else f"{swept}={value}"))
    return contenders


def plan_requests(options: dict[str, Any], count: int, seed: int) -> list[Request]:
    subject = options.keys() & {"title", "about", "keyword"}
    return [
        Request.of(
            **{
                **({} if subject else {"title": SUBJECTS[index % len(SUBJECTS)]}),
                **options,
                "seed": derive_seed(seed, index),
            }
        )
        for index in range(count)
    ]
