"""A request: the options that `generate`, `trace`, `--input` and the Python API share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from poetgen.constraints.base import Constraint, ConstraintFactory
from poetgen.errors import PoetgenError
from poetgen.language import _, either
from poetgen.options import Option, option, options_of
from poetgen.parts import Part, registered
from poetgen.scorers.base import Scorer
from poetgen.search.strategy import Strategy
from poetgen.strategies import strategies

MAX_POEMS = 1000
MAX_SEED = 2**63 - 1


def _shape(help: str, default: Any = None) -> Any:
    return option(default, help, group="shape")


def _content(help: str, default: Any = None) -> Any:
    return option(default, help, group="content")


@dataclass(frozen=True, init=False)
class Request:
    """What the user typed. None means that an option was not given.

    A field made with `option` is also a flag of the commands, and a field of `--input`'s rows.
    """

    form: str | None = _shape(
        _(
            "五绝, 七绝 (default), 五律, 七律, 五排, 七排, 五古, 七古, 六绝, 对联, 春联, line5, line7, a tune, "
            "or a YAML file."
        )
    )
    variant: str | None = _shape(_("A variant of the form, by name or number; `poetgen forms NAME` lists them."))
    lines: int | None = _shape(_("How many lines a 五排, 七排, 五古 or 七古 has."))
    length: str | None = _shape(_("The characters in each line of a 对联 or 春联: 11, or by clauses 4+7."))
    rules: str | None = _shape(_("strict (default), standard, or none: the shape alone."))
    rhyme: str | None = _shape(_("A rhyme class, or any character in it."))
    rhyme_book: str | None = _shape(_("平水韵 (default for 诗), 词林正韵 (for 词), 中华新韵 or 中华通韵."))
    pattern: str | None = _shape(_("aBbA, ABbA, bAaB or BAaB, or a name such as 平起入韵."))
    allow_repeats: bool = _shape(_("Let a character come twice."), False)

    keywords: tuple[str, ...] = _content(_("A word that must appear; up to four."), ())
    title: str | None = _content(_("The poem's title, which steers it."))
    about: str | None = _content(
        _("What it is about and whom it is for, as an everyday sentence in Chinese or English.")
    )
    occasion: str | None = _content(_("寿, 婚, 送别, 悼念, 中秋, birthday… Default: from --about or --title."))
    mood: str | None = _content(_("喜悦 (glad), 闲适 (calm), 深情 (tender), 豪迈 (bold) or 忧伤 (sad)."))
    avoid: tuple[str, ...] = _content(_("A word that must not appear; may be repeated."), ())
    acrostic: str | None = _content(_("One character for each line (藏头)."))
    acrostic_at: str | None = _content(_("head (default), end or diagonal."))
    template: str | None = _content(_("Fixed characters, with _ ? or □ for a blank. A short one is a beginning."))
    answer: str | None = _content(_("A poem, or its file, to answer in its own form and rhyme characters (次韵)."))
    style: str | None = _content(_("唐, 宋 or a poet; `poetgen styles` lists them."))
    prompt: str | None = _content(
        _("For a Hugging Face model: the text before the poem, or that --form free continues.")
    )

    n: int = option(1, _("How many distinct poems; at most 1,000."), low=1, high=MAX_POEMS, group="count")
    seed: int | None = option(
        None, _("Reproduces a run. Default: a new one, which is reported."), low=0, high=MAX_SEED, group="seed"
    )
    max_tokens: int | None = option(
        None, _("With --form free: the most tokens to write. Default: 20."), low=1, high=2000, group="text"
    )
    length_penalty: float | None = option(
        None, _("With --form free: a beam ranks by key / length^this. Default: 1."), low=-10, high=10, group="text"
    )
    script: str | None = option(None, _("simplified (default) or traditional."), group="script")

    strategy: str | Strategy | None = None
    constraints: tuple[Constraint | ConstraintFactory, ...] = ()
    scorers: tuple[Scorer, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)  # the parts' own: beam_size, top_k…

    def __init__(self, /, form: Any = None, **given: Any) -> None:
        earlier = given.pop("options", {})  # from dataclasses.replace
        if not isinstance(earlier, Mapping):
            raise PoetgenError(_("There is no option options. Give each option by its own name."))
        given = {name: value for name, value in {**earlier, "form": form, **given}.items() if value is not None}
        own = options_of(Request)
        words = [own["keywords"].read(given.pop(name, ())) for name in ("keyword", "keywords")]
        values = {name: each.read(given.pop(name)) if name in given else each.default for name, each in own.items()}
        values["keywords"] = words[0] + words[1]
        strategy = values["strategy"] = _strategy(given.pop("strategy", None))
        for name, methods in (("constraints", ("allowed", "build")), ("scorers", ("start",))):
            values[name] = _objects(name, given.pop(name, ()), methods)
        read = {name: _declared(name, strategy).read(value) for name, value in given.items()}
        values["options"] = {name: value for name, value in read.items() if value is not False}
        vars(self).update(values)

    def __getattr__(self, name: str) -> Any:
        """The parts' options read like the others."""
        if name in vars(self).get("options", ()) or name in part_options():
            return self.options.get(name)
        raise AttributeError(f"A request has no option {name}.")

    def given(self, *names: str) -> list[str]:
        own = options_of(Request)
        return [
            name for name in names if name in self.options or (name in own and vars(self)[name] != own[name].default)
        ]


def part_options() -> dict[str, dict[type[Part], Option]]:
    """Every option that a registered part declares, and who declares it."""
    found: dict[str, dict[type[Part], Option]] = {}
    for part in (*strategies().values(), *registered(Part).values()):
        for name, each in options_of(part).items():
            found.setdefault(name, {})[part] = each
    return found


def _strategy(value: Any) -> str | Strategy | None:
    if isinstance(value, type) and issubclass(value, Strategy):
        return value()
    if value is None or isinstance(value, str | Strategy) and value:
        return value
    raise PoetgenError(_("--strategy needs a name or a Strategy, not {value!r}.", value=value))


def _objects(name: str, value: Any, methods: tuple[str, ...]) -> tuple[Any, ...]:
    objects = tuple(value) if isinstance(value, list | tuple) else (value,)
    for each in objects:
        if isinstance(each, type) or not any(hasattr(each, method) for method in methods):
            raise PoetgenError(
                _(
                    "{name} takes objects with the method {methods}, not {each!r}.",
                    name=name,
                    methods=either(methods),
                    each=each,
                )
            )
    return objects


def _declared(name: str, strategy: str | Strategy | None) -> Option:
    """As the request's strategy declares it, or else with the widest range: the strategy may be chosen later."""
    kind = strategies().get(strategy) if isinstance(strategy, str) else strategy and type(strategy)
    if kind and name in options_of(kind):
        return options_of(kind)[name]
    if declared := part_options().get(name):
        return max(declared.values(), key=lambda each: each.high)
    known = ", ".join([*options_of(Request), "strategy", *part_options()])
    raise PoetgenError(_("There is no option {name}. The options are: {known}.", name=name, known=known))
