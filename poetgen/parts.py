"""Parts: the strategies, constraint factories and scorers that register themselves, poetgen's own and users'."""

import importlib.util
import pkgutil
import re
import sys
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.options import as_arguments, options_of


@dataclass(frozen=True)
class Part:
    """A frozen dataclass whose fields are its options, and whose docstring explains it."""

    name: ClassVar[str] = ""
    listed_at: ClassVar[int] = 100  # lists of parts are in this order, and then in that of registration

    def __post_init__(self) -> None:
        for name, option in options_of(type(self)).items():
            if (value := getattr(self, name)) != option.default:
                object.__setattr__(self, name, option.default if value is None else option.read(value))

    @classmethod
    def explanation(cls) -> str:
        """The docstring's first paragraph, unless it is the one that `dataclass` makes up."""
        text = cls.__doc__ or ""
        return "" if text.startswith(f"{cls.__name__}(") else _(" ".join(text.split("\n\n")[0].split()))

    def arguments(self) -> list[str]:
        """Its options, as a command line gives them."""
        return [
            word
            for name, option in options_of(type(self)).items()
            if getattr(self, name) != option.default or not (option.extra or option.default == "")
            for word in as_arguments(name, getattr(self, name))
        ]


P = TypeVar("P", bound=Part)
REGISTRY: dict[tuple[type, str], type[Part]] = {}  # by the kind of part, and its name


def register(part: type[P]) -> type[P]:
    """Offer a strategy by its name, or apply a constraint factory or a scorer to every request."""
    kinds = [base for base in getattr(part, "__mro__", ())[1:] if Part in base.__bases__]
    if not kinds or "__dataclass_fields__" not in vars(part):
        raise PoetgenError(
            _("@register goes above @dataclass(frozen=True), on a Strategy, ConstraintFactory or Scorer.")
        )
    if not re.fullmatch(r"[^\W_]+([ -][^\W_]+)*", part.name) or part.name != part.name.lower():
        raise PoetgenError(_('{part} needs a name in lower case, such as name = "my-idea".', part=part.__name__))
    earlier = REGISTRY.get((kinds[0], part.name), part)
    if (earlier.__module__, earlier.__qualname__) != (part.__module__, part.__qualname__):  # a reload may replace
        raise PoetgenError(_("The name {name} is taken. Give {part} another.", name=part.name, part=part.__name__))
    if missing := getattr(part, "__abstractmethods__", ()):
        raise PoetgenError(_("{part} needs the method {missing}.", part=part.__name__, missing=min(missing)))
    for name, option in options_of(part).items():  # parts that share an option share its flag
        for other in REGISTRY.values():
            if other is not earlier and options_of(other).get(name, option).kind is not option.kind:
                raise PoetgenError(
                    _(
                        "The option {name} has another type in {other_name}. Give it another name.",
                        name=name,
                        other_name=other.name,
                    )
                )
    REGISTRY[kinds[0], part.name] = part
    return part


def registered(kind: type) -> dict[str, Any]:
    """The classes of one kind of part, by name."""
    parts = [part for part in REGISTRY.values() if kind in part.__mro__]
    return {part.name: part for part in sorted(parts, key=lambda part: part.listed_at)}


def import_all(package: str, path: Iterable[str]) -> None:
    """Import a package's modules, so that a new file registers itself with no list to edit."""
    for module in pkgutil.iter_modules(path):
        importlib.import_module(f"{package}.{module.name}")


def load_plugin(path: str | Path) -> None:
    """Run a Python file that registers parts."""
    import poetgen.strategies  # noqa: F401  # first, so that a clash of names is laid at the plugin's door

    path = Path(path).expanduser()
    spec = importlib.util.spec_from_file_location(f"poetgen_plugin_{abs(hash(path.resolve()))}", path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise PoetgenError(_("The plugin {path} is not a Python file.", path=path))
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    before = dict(REGISTRY)
    try:
        spec.loader.exec_module(module)
    except Exception as error:  # it is the user's code, which can raise anything
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == spec.origin]
        line = frames[-1].lineno if frames else getattr(error, "lineno", 1)
        cause = str(error) if isinstance(error, PoetgenError) else f"{type(error).__name__}: {error}"
        raise PoetgenError(
            _("The plugin {path} failed at line {line}: {cause}", path=path, line=line, cause=cause)
        ) from error
    if before == REGISTRY:
        raise PoetgenError(_("The plugin {path} registers nothing. Put @register above its classes.", path=path))
