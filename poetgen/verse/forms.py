"""The catalogue of forms: 诗, couplets, the shipped tunes (词牌), and users' own."""

import difflib
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from poetgen.errors import PoetgenError
from poetgen.language import _, sentences
from poetgen.paths import DATA
from poetgen.text.script import simplify
from poetgen.text.verse import tidy
from poetgen.verse.form import Form
from poetgen.verse.notation import parse_tune, read_form
from poetgen.verse.shapes import (
    cento,
    couplet,
    new_year_couplet,
    old_style,
    regulated,
    single_line,
    six_character,
    verse_couplet,
    with_shape,
)

REGULATED = tuple(regulated(length, lines) for lines in (4, 8) for length in (5, 7))
_CENTOS = tuple(cento(length, lines) for lines in (4, 8) for length in (7, 5))
BUILT_IN = (
    *REGULATED,
    *(regulated(length, 12) for length in (5, 7)),
    *(old_style(length, 8, "Z") for length in (5, 7)),
    six_character(first_rhymes=False),
    _CENTOS[0],
    *map(single_line, (5, 7)),
    *map(verse_couplet, (5, 7)),
    couplet((7,)),
    new_year_couplet((7,)),
)


class _TuneRow(NamedTuple):
    name: str
    aliases: str
    variant: str
    poems: int
    writable: bool
    stanzas: str
    size: int


@cache
def _tune_rows() -> list[_TuneRow]:
    rows: list[_TuneRow] = []
    for row in (DATA / "prosody" / "tunes.tsv").read_text(encoding="utf-8").splitlines():
        if row.startswith("#"):
            continue
        name, aliases, variant, poems, use, stanzas = row.split("\t", 5)
        aliases = rows[-1].aliases if rows and rows[-1].name == name else aliases
        size = sum(map(stanzas.count, "PZpz."))
        rows.append(_TuneRow(name, aliases, variant, int(poems), use == "write", stanzas, size))
    return rows


@cache
def _parsed(row: _TuneRow) -> Form:
    tune = parse_tune(row.name, row.aliases.split(), row.stanzas.split("\t"))
    return replace(tune, variant=row.variant, poems=row.poems, writable=row.writable)


@cache
def all_variants() -> tuple[Form, ...]:
    """Of every tune, the commonest tune first. A tune's first variant is its default."""
    return tuple(map(_parsed, _tune_rows()))


@cache
def variants_of_size(size: int) -> tuple[Form, ...]:
    """Those with this many characters. To parse every tune would take longer than to check a poem."""
    return tuple(_parsed(row) for row in _tune_rows() if row.size == size)


@cache
def _rows_by_tune() -> dict[str, list[_TuneRow]]:
    grouped: dict[str, list[_TuneRow]] = {}
    for row in _tune_rows():
        grouped.setdefault(row.name, []).append(row)
    return grouped


@cache
def tunes() -> tuple[Form, ...]:
    """The default variant of each tune that can be written, the commonest first."""
    return tuple(_parsed(rows[0]) for rows in _rows_by_tune().values() if rows[0].writable)


def variants(form: Form) -> list[Form]:
    """The variants that share its name, the default first."""
    if form in _CENTOS:
        return list(_CENTOS)
    known = list(map(_parsed, _rows_by_tune().get(form.name, []))) if form.tune else reshaped(form, form.lengths)
    return known if form in known else [form]


def reshaped(form: Form, lengths: tuple[int, ...]) -> list[Form]:
    """The variants of a form that comes in many lengths, in these."""
    return [each for each in (*with_shape(lengths), *_CENTOS) if (each.name, each.lengths) == (form.name, lengths)]


@cache
def tune_with_shape(lengths: tuple[int, ...]) -> Form | None:
    return next((tune for tune in variants_of_size(sum(lengths)) if tune.lengths == lengths), None)


@cache
def _tune_names() -> dict[str, _TuneRow]:
    defaults = [rows[0] for rows in _rows_by_tune().values()]
    by_alias = {alias: row for row in reversed(defaults) for alias in row.aliases.split()}
    return by_alias | {row.name: row for row in defaults}


def named_form(name: str) -> Form | None:
    plain = simplify(tidy(name).strip()).lower()
    if built_in := next((form for form in BUILT_IN if plain in (form.name, *form.aliases)), None):
        return built_in
    row = _tune_names().get(plain)
    return _parsed(row) if row else None


def catalogue() -> list[Form]:
    """Every form in its default variant: 诗 and couplets, then the tunes, the commonest first."""
    by_use = sorted(_rows_by_tune().values(), key=lambda rows: -sum(row.poems for row in rows))
    return [*BUILT_IN, *(_parsed(rows[0]) for rows in by_use)]


def search_forms(query: str) -> list[Form]:
    """By part of a name, by the number of characters (56), or by the first lines' lengths (7+7+3)."""
    plain = simplify(tidy(query).strip()).lower()
    if not re.fullmatch("[0-9]{1,3}([+,、 ]+[0-9]{1,3})*字?", plain):
        return [form for form in catalogue() if any(plain in name for name in (form.name, *form.aliases))]
    numbers = tuple(map(int, re.findall("[0-9]+", plain)))
    found: dict[str, Form] = {}
    for form in (*BUILT_IN, *all_variants()):
        if numbers == (form.lengths[: len(numbers)] if len(numbers) > 1 else (form.size,)):
            found.setdefault(form.name, form)
    return list(found.values())


def find_form(name: str) -> Form:
    """By name, by alias, or from a YAML file."""
    if name.lower().endswith((".yaml", ".yml")):
        return read_form(Path(name))
    if form := named_form(name):
        return form
    names = [alias for form in (*BUILT_IN, *tunes()) for alias in (form.name, *form.aliases)]
    close = [_("Did you mean {name}?", name=name) for name in difflib.get_close_matches(simplify(name), names, 1)]
    raise PoetgenError(sentences([_("There is no form {name}.", name=name), *close, _("`poetgen forms` lists them.")]))
