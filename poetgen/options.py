"""An option is declared once, as a dataclass field. Its flag, its help and its validation all come from that."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

from poetgen.errors import PoetgenError
from poetgen.language import _

MAX_TEXT = 2000  # characters in any one option


def flag(name: str) -> str:
    return {"n": "-n", "keywords": "--keyword"}.get(name, "--" + name.replace("_", "-"))


def _spelled(choice: str) -> str:
    return choice.strip().lower().replace("_", "-")


def choose(name: str, value: str | None, choices: Sequence[str]) -> str:
    """The option's value, whatever its letter case. The first choice is the default."""
    chosen = choices[0] if value is None else _spelled(value)
    if chosen not in choices:
        raise PoetgenError(
            _(
                "{option} cannot be {value}. Use one of: {names}.",
                option=flag(name),
                value=value,
                names=", ".join(choices),
            )
        )
    return chosen


@dataclass(frozen=True)
class Option:
    default: Any
    help: str
    low: float
    high: float
    choices: tuple[str, ...]
    sweep: tuple[Any, ...]
    extra: bool
    group: str
    name: str = ""
    kind: type = str  # int, float, bool or str
    repeated: bool = False  # the value is a tuple of that kind

    def read(self, value: Any) -> Any:
        """The value in its declared type, from whatever a caller, a JSON row or the command line gave."""
        if hasattr(value, "tolist"):  # NumPy's numbers, strings and arrays
            value = value.tolist()
        if self.repeated:
            return tuple(map(self._read_one, value if isinstance(value, list | tuple) else [value]))
        return self._read_one(value)

    def _read_one(self, value: Any) -> Any:
        import msgspec

        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        if isinstance(value, str) and self.choices and (self.kind is str or _spelled(value) in self.choices):
            return choose(self.name, value, self.choices)
        schema: Any = self.kind
        if self.kind is str:
            schema = Annotated[str, msgspec.Meta(pattern=r"\S", max_length=MAX_TEXT)]
        elif self.kind is not bool:
            schema = Annotated[self.kind, msgspec.Meta(ge=self.low, le=self.high)]
            if isinstance(value, str):
                with suppress(ValueError):  # people write .5 and +2, which JSON does not
                    value = int(value) if value.strip().isdigit() else float(value)
        try:
            return msgspec.convert(value, schema, strict=False)
        except msgspec.ValidationError:
            raise PoetgenError(self._complaint(value)) from None

    def _complaint(self, value: Any) -> str:
        name, shown = flag(self.name), repr(value)[:40]
        if self.kind is bool:
            return _("{name} must be true or false, not {shown}.", name=name, shown=shown)
        if self.kind is int:
            return _(
                "{name} must be a whole number from {low:,} to {high:,}, not {shown}.",
                name=name,
                low=self.low,
                high=self.high,
                shown=shown,
            )
        if self.kind is float and self.choices:
            choices = ", ".join(self.choices)
            return _(
                "{name} must be a number from {low:g} to {high:g} or one of {choices}, not {shown}.",
                name=name,
                low=self.low,
                high=self.high,
                choices=choices,
                shown=shown,
            )
        if self.kind is float:
            return _(
                "{name} must be a number from {low:g} to {high:g}, not {shown}.",
                name=name,
                low=self.low,
                high=self.high,
                shown=shown,
            )
        if isinstance(value, str) and len(value) > MAX_TEXT:
            return _(
                "{name} has {count:,} characters; the limit is {limit:,}.", name=name, count=len(value), limit=MAX_TEXT
            )
        return _("{name} needs some text, not {shown}.", name=name, shown=shown)


def option(
    default: Any,
    help: str,
    *,
    low: float = -(10**9),
    high: float = 10**9,
    choices: Sequence[str] = (),
    sweep: Sequence[Any] = (),
    extra: bool = False,
    group: str = "",
) -> Any:
    """A dataclass field that is also an option.

    `sweep` is what `compare --sweep` tries. An `extra` option refines a strategy rather than defining it: it is
    mentioned only when it is set, and `compare` gives it first to the strategies that it does define.
    """
    declared = Option(default, help, low, high, tuple(choices), tuple(sweep), extra, group)
    return field(default=default, metadata={"option": declared})


def options_of(owner: Any) -> dict[str, Option]:
    """A dataclass's options, by name. The first type of a union is the option's, and a tuple repeats its type."""
    return _options_of(owner)


@cache
def _options_of(owner: Any) -> dict[str, Option]:
    hints, found = get_type_hints(owner), {}
    for each in fields(owner):
        if "option" in each.metadata:
            hint = hints[each.name]
            repeated = get_origin(hint) is tuple
            if repeated or get_origin(hint) in (Union, UnionType):
                hint = next(kind for kind in get_args(hint) if kind is not NoneType)
            if hint not in (int, float, bool, str):
                raise PoetgenError(
                    _(
                        "The option {name} of {owner} must be an int, float, bool or str.",
                        name=each.name,
                        owner=owner.__name__,
                    )
                )
            found[each.name] = replace(each.metadata["option"], name=each.name, kind=hint, repeated=repeated)
    return found


def as_arguments(name: str, value: Any) -> list[str]:
    """The words of a command line that give an option this value."""
    if value is None or isinstance(value, bool):
        return [flag(name)] if value else []
    return [
        word for each in (value if isinstance(value, tuple | list) else [value]) for word in (flag(name), str(each))
    ]
