"""What the user typed about a poem's shape -> one form, and the characters that are fixed in it."""

from dataclasses import dataclass

from poetgen.errors import ConflictError, PoetgenError
from poetgen.language import _
from poetgen.text.script import simplify
from poetgen.verse.answering import answer_to
from poetgen.verse.books import Book, find_book
from poetgen.verse.form import MAX_CHARACTERS, Form
from poetgen.verse.forms import REGULATED, all_variants, find_form
from poetgen.verse.judging import judge
from poetgen.verse.parallelism import unanswered
from poetgen.verse.rules import find_order
from poetgen.verse.shapes import with_shape
from poetgen.verse.sizing import other_sizes, with_clauses, with_length, with_lines, writable_variants
from poetgen.verse.template import BLANK, Template, first_fit, misfit_error, readings

ACROSTIC_PLACES = ("head", "end", "diagonal")
_PREFERRED = tuple(REGULATED[index] for index in (1, 0, 3, 2))  # 七绝 first

Fixed = dict[int, str]


@dataclass(frozen=True)
class Layout:
    form: Form
    typed: Fixed  # the fixed characters, as the user typed them
    excused: frozenset[int]  # those that the template does not fix: a name or another poem's rhymes cannot be changed
    order: str | None  # of line types
    notes: tuple[str, ...]


def lay_out_request(
    *,
    form: str | None = None,
    template: str | None = None,
    acrostic: str = "",
    acrostic_at: str = "head",
    variant: str | None = None,
    lines: int | None = None,
    length: str | None = None,
    answer: str | None = None,
    pattern: str | None = None,
    rhyme: str | None = None,
    rhyme_book: str | None = None,
) -> Layout:
    """`acrostic` is Chinese characters alone, and `acrostic_at` one of ACROSTIC_PLACES. The rest is as typed."""
    named = find_form(form) if form else find_form("对联") if length else None
    book = find_book(rhyme_book) if rhyme_book else None
    if variant and not named:
        raise PoetgenError(_("--variant needs --form."))
    borrowed: Fixed = {}
    if answer:
        if variant or lines is not None or length or rhyme:
            raise PoetgenError(
                _("--answer settles the form and the rhyme. Remove --variant, --lines, --length and --rhyme.")
            )
        named, borrowed = answer_to(answer, named, book)
        forms = [named]
    else:
        forms = _choices(named, variant, lines, length, len(acrostic))

    typed: Fixed = {}
    notes: list[str] = []
    if template and named and named.opposed:
        forms, typed = _fit_couplet(readings(template), forms[0], book, keep_shape=bool(length))
    elif template and forms:
        forms, typed = _fit(readings(template), forms)
    elif template:
        forms, typed, notes = _infer(readings(template), min(len(acrostic), 8))
    forms = forms or [find_form("七绝" if len(acrostic) <= 4 else "七律")]

    initials = _place_acrostic(acrostic, acrostic_at, forms[0])
    _refuse_clashes(forms[0], borrowed, initials, typed)
    placed = borrowed | initials
    fixed = placed | typed
    chosen = _suited(forms, fixed, rhyme, book)
    return Layout(chosen, fixed, frozenset(placed.keys() - typed.keys()), _order(pattern, chosen), tuple(notes))


def _choices(
    named: Form | None, variant: str | None, lines: int | None, length: str | None, lines_needed: int
) -> list[Form]:
    """The sizes and variants that the options leave, the usual one first."""
    if named and length:
        named = with_length(named, length)
    sizes = with_lines(named, lines) if lines is not None else [named, *other_sizes(named)] if named else []
    forms = [each for size in sizes for each in writable_variants(size, variant)]
    if lines is not None and not (forms := [form for form in forms if len(form.lengths) == lines]):
        raise ConflictError(
            _("--variant {variant} does not have {lines} lines. Remove --lines.", variant=variant, lines=lines)
        )
    return [form for form in forms if len(form.lengths) >= lines_needed] or forms[-1:]


def _fit(templates: list[Template], forms: list[Form]) -> tuple[list[Form], Fixed]:
    if BLANK not in templates[0].text:  # a beginning leaves something to write
        forms = [form for form in forms if form.size > len(templates[0].text) or form.lengths == forms[0].lengths]
    found = first_fit(templates, forms)
    if not found:
        raise misfit_error(templates[0], forms[0])
    return found[1], found[0].fixed()


def _infer(templates: list[Template], lines_needed: int) -> tuple[list[Form], Fixed, list[str]]:
    """The four common forms, then any other that the template fills, then any tune that it begins."""
    tunes = [form for form in all_variants() if form.writable]
    shaped = [form for each in templates if BLANK in each.text for form in with_shape(each.lengths)]
    filled = [form for form in (*tunes, *shaped) if any(form.size == len(each.text) for each in templates)]
    for forms in (_PREFERRED, filled, tunes):
        usable = (form for form in forms if lines_needed <= len(form.lengths) and form.size <= MAX_CHARACTERS)
        if found := first_fit(templates, (form for form in usable if form.writable)):
            template, fitting = found
            if forms is not _PREFERRED:  # among rare forms, the user's own tones choose
                fitting.sort(
                    key=lambda form: len(judge([template.text.ljust(form.size, BLANK)], form, "strict").faults)
                )
            best = fitting[0]
            return [form for form in fitting if form.name == best.name], template.fixed(), _rivals(template, fitting)
    raise misfit_error(templates[0], None)


def _rivals(template: Template, fitting: list[Form]) -> list[str]:
    """A note, unless the template fills the first form and no other."""
    best, size = fitting[0], len(template.text)
    for form in fitting:
        same = form.name == best.name or (form.opposed and best.opposed)
        if not same and (form.size == size or best.size > size):
            return [
                _(
                    "The template is taken as {name}. It also fits {form}; choose with --form.",
                    name=best.name,
                    form=form.name,
                )
            ]
    return []


def _fit_couplet(
    templates: list[Template], form: Form, book: Book | None, keep_shape: bool
) -> tuple[list[Form], Fixed]:
    """A template is both lines, or one whole line, or a beginning."""
    for template in templates:
        lengths, half = template.lengths, form.starts[len(form.opposed)]
        if len(lengths) > 1 and BLANK in template.text and template.fits(form):
            return [form], template.fixed()
        for count in (len(lengths) // 2, len(lengths)):
            shaped = with_clauses(form, lengths[:count])
            if not shaped or (keep_shape and shaped != form):
                continue
            if count == len(lengths):
                return [shaped], _as_one_line(template, shaped, book)
            if template.fits(shaped) and len(template.text) in shaped.starts and _is_both_lines(template, shaped):
                return [shaped], template.fixed()
        if lengths == (half,):
            return [form], _as_one_line(template, form, book)
    if not keep_shape and with_clauses(form, (4,)) and not first_fit(templates, [form]):
        raise PoetgenError(
            _("A couplet's line has 4 to 30 characters, and the template has {count}.", count=len(templates[0].text))
        )
    return _fit(templates, [form])


def _is_both_lines(template: Template, form: Form) -> bool:
    """With no blank it is one line of like clauses, unless it is a pair that still needs its 横批."""
    half, text = form.starts[len(form.opposed)], simplify(template.text)
    if BLANK in text:
        return True
    return form.size > 2 * half >= 10 and not unanswered(text[:half], text[half : 2 * half])


def _as_one_line(template: Template, form: Form, book: Book | None) -> Fixed:
    """A line that ends level is the lower one."""
    half = len(template.text)

    def discord(start: int) -> tuple[bool, int]:
        verdict = judge([(BLANK * start + template.text).ljust(form.size, BLANK)], form, book=book)
        used, listed = verdict.tones[form.places[start + half - 1][0]][-1]
        return ("P" if start else "Z") not in (used or listed or "PZ"), len(verdict.faults)

    return template.fixed(min(0, half, key=discord))


def _place_acrostic(characters: str, place: str, form: Form) -> Fixed:
    if len(characters) > len(form.lengths):
        raise PoetgenError(
            _(
                "The acrostic has {count} characters, but {form} has only {lines} lines.",
                count=len(characters),
                form=form.name,
                lines=len(form.lengths),
            )
        )
    lines: tuple[int, ...] = tuple(range(len(characters)))
    if form.opposed and len(characters) == 2:  # one for each line, however many clauses that has
        lines = form.opposed[-1 if place == "end" else 0]
    placed = {}
    for index, (line, character) in enumerate(zip(lines, characters, strict=True)):
        column = {"head": 0, "end": -1, "diagonal": index}[place]
        placed[form.starts[line] + column % form.lengths[line]] = character
    return placed


def _refuse_clashes(form: Form, borrowed: Fixed, acrostic: Fixed, template: Fixed) -> None:
    for position, own in (acrostic | template).items():
        place = form.describe(position)
        if simplify(acrostic.get(position, own)) != simplify(own):
            raise ConflictError(
                _(
                    "The acrostic puts {acrostic} at {place}, where the template has {own}.",
                    acrostic=acrostic[position],
                    place=place,
                    own=own,
                )
            )
        if simplify(borrowed.get(position, own)) != simplify(own):
            raise ConflictError(
                _(
                    "--answer needs the rhyme {borrowed} at {place}, where you have {own}.",
                    borrowed=borrowed[position],
                    place=place,
                    own=own,
                )
            )


def _suited(forms: list[Form], fixed: Fixed, rhyme: str | None, book: Book | None) -> Form:
    """Of the variants that have the first one's shape, the one that best takes --rhyme and the user's characters."""
    alike = [form for form in forms if form.lengths == forms[0].lengths]
    if len(alike) == 1:
        return alike[0]
    book = book or find_book(forms[0].default_book)
    lines = forms[0].split("".join(fixed.get(position, BLANK) for position in range(forms[0].size)))

    def discord(form: Form) -> tuple[bool, int]:
        verdict = judge(lines, form, "strict", book)
        ends = [(form.rhyme_tone(line), verdict.tones[line][-1]) for line, group in enumerate(form.rhymes) if group]
        wrong = sum(tone not in (used or listed or "PZ") for tone, (used, listed) in ends)
        return bool(rhyme) and not _takes_rhyme(form, str(rhyme), book), len(verdict.faults) + wrong

    return min(alike, key=discord)


def _takes_rhyme(form: Form, rhyme: str, book: Book) -> bool:
    for tone in {form.rhyme_tone(line) for line, group in enumerate(form.rhymes) if group}:
        try:
            return bool(book.find_classes(rhyme, tone))
        except PoetgenError:
            continue
    return False


def _order(pattern: str | None, form: Form) -> str | None:
    if not pattern:
        return None
    if not form.orders:
        raise PoetgenError(_("--pattern has no effect on {form}. Remove it.", form=form.name))
    order = find_order(simplify(pattern.strip()), form.lengths[0])
    if not any(each[0] == order[0] for each in form.orders):
        raise ConflictError(
            _("--pattern {pattern} rhymes the first line, and the poem for --answer does not.", pattern=pattern)
        )
    return order
