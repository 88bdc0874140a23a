"""--lines, --length and --variant: from a form's name to the forms that it may mean."""

import re

from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.text.script import simplify
from poetgen.text.verse import tidy
from poetgen.verse.form import MAX_CHARACTERS, Form
from poetgen.verse.forms import reshaped, variants
from poetgen.verse.shapes import LONGEST_COUPLET, SHORTEST_COUPLET, regulated

_USUAL_CLAUSES = ((4, 4), (4, 5), (4, 6), (4, 7), (5, 7), (6, 7), (4, 4, 6), (4, 4, 7), (4, 5, 7), (4, 6, 7), (5, 6, 7))


def other_sizes(form: Form) -> list[Form]:
    """Of a form that can have any number of lines, the shortest first."""
    length = form.lengths[0]
    if form.tune or form.opposed or not any(form.rhymes):
        return []
    counts = (count for count in range(4, MAX_CHARACTERS // length + 1, 2) if count != len(form.lengths))
    return [each for count in counts for each in reshaped(form, (length,) * count)[:1]]


def with_lines(form: Form | None, count: int) -> list[Form]:
    if form is None:
        found = [
            regulated(length, count) for length in (7, 5) if count % 2 == 0 and 4 <= count <= MAX_CHARACTERS // length
        ]
        if not found:
            raise PoetgenError(
                _(
                    "--lines takes an even number from 4 to {limit}, not {count}.",
                    limit=MAX_CHARACTERS // 5,
                    count=count,
                )
            )
        return found
    others = other_sizes(form)
    if found := [each for each in (form, *others) if len(each.lengths) == count]:
        return found
    if others:
        counts = [len(each.lengths) for each in (form, *others)]
        least, most = min(counts), max(counts)
        if len(counts) == 2:
            raise PoetgenError(
                _(
                    "For {form}, --lines takes {least} or {most}, not {count}.",
                    form=form.name,
                    least=least,
                    most=most,
                    count=count,
                )
            )
        raise PoetgenError(
            _(
                "For {form}, --lines takes an even number from {least} to {most}, not {count}.",
                form=form.name,
                least=least,
                most=most,
                count=count,
            )
        )
    raise PoetgenError(
        _(
            "{form} has {lines} lines. --lines is for 五排, 七排, 五古 and 七古.",
            form=form.name,
            lines=len(form.lengths),
        )
    )


def with_clauses(form: Form, clauses: tuple[int, ...]) -> Form | None:
    """The same kind of couplet, with these clauses in each line."""
    banner = form.lengths[2 * len(form.opposed) :]
    return next(iter(reshaped(form, clauses * 2 + banner)), None) if form.opposed and clauses else None


def with_length(form: Form, length: str) -> Form:
    """`length` is that of each line, as 11, or of each clause, as 4+7."""
    typed = tidy(length).strip()
    clauses = (
        tuple(map(int, re.findall("[0-9]+", typed))) if re.fullmatch(r"[0-9]{1,3}([+,、 ]+[0-9]{1,3})*", typed) else ()
    )
    if not all(clauses) or not SHORTEST_COUPLET <= sum(clauses) <= LONGEST_COUPLET:
        raise PoetgenError(
            _(
                "--length takes {shortest_couplet} to {longest_couplet} characters a line, as 11 or by clauses as "
                "4+7, not {length}.",
                shortest_couplet=SHORTEST_COUPLET,
                longest_couplet=LONGEST_COUPLET,
                length=length,
            )
        )
    if found := with_clauses(form, _usual_clauses(clauses[0]) if len(clauses) == 1 else clauses):
        return found
    raise PoetgenError(_("--length has no effect on {form}. It is for 对联 and 春联.", form=form.name))


def _usual_clauses(length: int) -> tuple[int, ...]:
    if length <= 7:
        return (length,)
    return next((each for each in _USUAL_CLAUSES if sum(each) == length), None) or (4, *_usual_clauses(length - 4))


def find_variant(form: Form, name: str) -> Form:
    """By its label, by a part of that (平, 苏轼), or by its number in `poetgen forms`."""
    known, plain = variants(form), simplify(tidy(name).strip())
    found = [each for number, each in enumerate(known, 1) if plain in (each.variant, str(number))]
    found = found or [each for each in known if plain and plain in each.variant]
    if found:
        return found[0]
    if len(known) == 1:
        raise PoetgenError(_("{form} has no variants. Remove --variant.", form=form.name))
    raise PoetgenError(
        _(
            "{form} has no variant {name}. Use one of: {names}.",
            form=form.name,
            name=name,
            names=", ".join(each.variant for each in known),
        )
    )


def writable_variants(form: Form, name: str | None) -> list[Form]:
    """The one that is named, or else all, the default first."""
    chosen = [find_variant(form, name)] if name else variants(form)
    if found := [each for each in chosen if each.writable]:
        return found
    raise PoetgenError(
        _(
            "{title} is known only to `check`, since too few poems follow it. See `poetgen forms`.",
            title=chosen[0].title,
        )
    )
