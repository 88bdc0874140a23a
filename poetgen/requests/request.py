"""A request: the options that `generate`, `trace`, `--input` and the Python API share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from poetgen.errors import PoetgenError

MAX_BEAM = 2000
MAX_POEMS = 1000
MAX_TEXT = 2000  # characters in any one option
MAX_SEED = 2**63 - 1

_TEXTS = {"form", "rules", "rhyme", "rhyme_book", "pattern", "title", "about", "acrostic", "acrostic_at", "template"}
_TEXTS |= {"style", "prompt", "strategy", "diversity_function", "script"}
_RANGES: dict[str, tuple[type, float, float]] = {
    "beam_size": (int, 1, MAX_BEAM),
    "groups": (int, 1, MAX_BEAM),
    "top_k": (int, 1, 1_000_000),
    "ngram": (int, 1, 7),
    "rounds": (int, 1, 240),
    "n": (int, 1, MAX_POEMS),
    "seed": (int, 0, MAX_SEED),
    "diversity": (float, 0, 1e9),
    "gamma": (float, 0, 1e9),
    "top_p": (float, 1e-9, 1),
    "min_p": (float, 0, 1),
    "temperature": (float, 0.001, 100),
}


def flag(name: str) -> str:
    return "-n" if name == "n" else "--keyword" if name == "keywords" else "--" + name.replace("_", "-")


def choose(name: str, value: str | None, choices: Sequence[str]) -> str:
    """The option's value, whatever its letter case. The first choice is the default."""
    chosen = choices[0] if value is None else value.strip().lower().replace("_", "-")
    if chosen not in choices:
        raise PoetgenError(f"{flag(name)} cannot be {value}. Use one of: {', '.join(choices)}.")
    return chosen


@dataclass(frozen=True)
class Request:
    """None means that the option was not given."""

    form: str | None = None
    rules: str | None = None
    rhyme: str | None = None
    rhyme_book: str | None = None
    pattern: str | None = None
    allow_repeats: bool = False

    keywords: tuple[str, ...] = ()
    title: str | None = None
    about: str | None = None
    acrostic: str | None = None
    acrostic_at: str | None = None
    template: str | None = None
    style: str | None = None
    prompt: str | None = None

    strategy: str | None = None
    beam_size: int | None = None
    groups: int | None = None
    diversity: float | None = None
    diversity_function: str | None = None
    ngram: int | None = None
    gamma: float | str | None = None
    carry_penalty: bool = False
    top_k: int | None = None
    top_p: float | None = None
    min_p: float | None = None
    temperature: float | None = None
    rounds: int | None = None

    n: int = 1
    seed: int | None = None
    script: str | None = None

    @classmethod
    def of(cls, /, **options: Any) -> "Request":
        """From options as a caller or a JSON row gives them."""
        options = {name: value for name, value in options.items() if value is not None}
        words = []
        for value in (options.pop("keyword", ()), options.pop("keywords", ())):
            words += list(value) if isinstance(value, list | tuple) else [value]
        known = [field.name for field in fields(cls)]
        if unknown := [name for name in options if name not in known]:
            raise PoetgenError(f"There is no option {unknown[0]}. The options are: {', '.join(known)}.")
        options |= {name: _as_number(options[name], kind) for name, (kind, _, _) in _RANGES.items() if name in options}
        return cls(keywords=tuple(words), **options)

    def __post_init__(self) -> None:
        for name, value in (*vars(self).items(), *(("keyword", word) for word in self.keywords)):
            if value is None and name != "keyword":
                continue
            if name in _TEXTS or name == "keyword":
                if not isinstance(value, str) or not value.strip():
                    raise PoetgenError(f"{flag(name)} needs some text, not {value!r}.")
                if len(value) > MAX_TEXT:
                    raise PoetgenError(f"{flag(name)} has {len(value):,} characters; the limit is {MAX_TEXT:,}.")
            elif name in ("allow_repeats", "carry_penalty") and not isinstance(value, bool):
                raise PoetgenError(f"{flag(name)} must be true or false, not {value!r}.")
            elif name in _RANGES and not (name == "gamma" and isinstance(value, str)):
                _check_number(name, value)

    def given(self, *names: str) -> list[str]:
        return [
            name for name in names if (value := getattr(self, name)) is not None and value is not False and value != ()
        ]


def _as_number(value: Any, kind: type) -> Any:
    """Exports write 5 as "5" or 5.0. Anything else is left for the checks to refuse."""
    if isinstance(value, str):
        try:
            value = int(value) if value.strip().isdigit() else float(value)
        except ValueError:
            return value.strip().lower()
    return int(value) if kind is int and isinstance(value, float) and value.is_integer() else value


def _check_number(name: str, value: object) -> None:
    kind, low, high = _RANGES[name]
    if isinstance(value, bool) or not isinstance(value, int | float) or (kind is int and not isinstance(value, int)):
        raise PoetgenError(f"{flag(name)} must be a {'whole ' * (kind is int)}number, not {value!r}.")
    if (isinstance(value, float) and math.isnan(value)) or not low <= value <= high:
        limits = f"{low:,} to {high:,}" if kind is int else f"{low:g} to {high:g}"
        raise PoetgenError(f"{flag(name)} must be from {limits}, not {value}.")
