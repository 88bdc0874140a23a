"""The catalogue of forms: 诗, couplets, the shipped tunes (词牌), and users' own."""

import difflib
from dataclasses import replace
from functools import cache
from pathlib import Path

from poetgen.errors import PoetgenError
from poetgen.paths import DATA
from poetgen.text.script import simplify
from poetgen.text.verse import couplet_marks, tidy
from poetgen.verse.form import MAX_CHARACTERS, MAX_LINE, Form
from poetgen.verse.notation import parse_tune, read_form
from poetgen.verse.rules import orders_of

__all__ = ["MAX_CHARACTERS", "MAX_LINE", "Form", "parse_tune"]


def _regulated(name: str, length: int, lines: int, *aliases: str) -> Form:
    """Every couplet but the first and the last is parallel."""
    return Form(
        name,
        "regulated",
        (length,) * lines,
        couplet_marks(lines),
        aliases,
        kind=name,
        orders=orders_of(lines),
        rhymes=(0, 1) * (lines // 2),
        parallel=tuple((line, line + 1) for line in range(2, lines - 2, 2)),
    )


def single_line(length: int) -> Form:
    """The model writes it as the opening of a 律诗."""
    kind = "五律" if length == 5 else "七律"
    return Form(f"line{length}", "line", (length,), "，", kind=kind, orders=orders_of(1), rhymes=(0,), bare=(0,))


def _couplet(length: int) -> Form:
    pair = ((0, 1),)
    return Form(
        f"couplet{length}", "couplet", (length,) * 2, "，。", kind="对联", opposed=pair, rhymes=(0, 0), parallel=pair
    )


REGULATED = (
    _regulated("五绝", 5, 4, "wujue", "五言绝句"),
    _regulated("七绝", 7, 4, "qijue", "七言绝句"),
    _regulated("五律", 5, 8, "wulv", "wulü", "五言律诗"),
    _regulated("七律", 7, 8, "qilv", "qilü", "七言律诗"),
)
BUILT_IN = (*REGULATED, single_line(5), single_line(7), _couplet(5), _couplet(7))


@cache
def all_variants() -> tuple[Form, ...]:
    """Of every tune, the commonest tune first. A tune's first variant is its default."""
    forms: list[Form] = []
    for row in (DATA / "prosody" / "tunes.tsv").read_text(encoding="utf-8").splitlines():
        if row.startswith("#"):
            continue
        name, aliases, *cells = row.split("\t")
        variant, poems, use, *stanzas = cells if cells[2:3] in (["write"], ["check"]) else ["", "0", "write", *cells]
        names = list(forms[-1].aliases) if forms and forms[-1].name == name else aliases.split()
        tune = parse_tune(name, names, stanzas)
        forms.append(replace(tune, variant=variant, poems=int(poems), writable=use == "write"))
    return tuple(forms)


@cache
def _by_tune() -> dict[str, list[Form]]:
    grouped: dict[str, list[Form]] = {}
    for form in all_variants():
        grouped.setdefault(form.name, []).append(form)
    return grouped


@cache
def tunes() -> tuple[Form, ...]:
    """The default variant of each tune that can be written, the commonest first."""
    return tuple(forms[0] for forms in _by_tune().values() if forms[0].writable)


def variants(form: Form) -> list[Form]:
    """The variants that share its name, the default first."""
    known = _by_tune().get(form.name, []) if form.tune else []
    return known if form in known else [form]


@cache
def tune_with_shape(lengths: tuple[int, ...]) -> Form | None:
    return next((tune for tune in all_variants() if tune.lengths == lengths), None)


@cache
def _tune_names() -> dict[str, Form]:
    defaults = [forms[0] for forms in _by_tune().values()]
    return {alias: form for form in reversed(defaults) for alias in form.aliases} | {f.name: f for f in defaults}


def named_form(name: str) -> Form | None:
    plain = simplify(tidy(name).strip()).lower()
    return next((form for form in BUILT_IN if plain in (form.name, *form.aliases)), None) or _tune_names().get(plain)


def find_form(name: str) -> Form:
    """By name, by alias, or from a YAML file."""
    if name.lower().endswith((".yaml", ".yml")):
        return read_form(Path(name))
    if form := named_form(name):
        return form
    names = [alias for form in (*BUILT_IN, *tunes()) for alias in (form.name, *form.aliases)]
    close = "".join(f" Did you mean {match}?" for match in difflib.get_close_matches(simplify(name), names, 1))
    raise PoetgenError(f"There is no form {name}.{close} `poetgen forms` lists them.")
