"""次韵: another poem's form and rhyme characters, in their order."""

from dataclasses import replace

from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.text.verse import DamagedText, parse_verse
from poetgen.verse.books import Book, find_book
from poetgen.verse.checker import check
from poetgen.verse.form import MAX_CHARACTERS, Form
from poetgen.verse.verdict import Verdict


def answer_to(poem: str, named: Form | None, book: Book | None) -> tuple[Form, dict[int, str]]:
    """The form to write in, and the rhyme characters at their positions."""
    try:
        lines = parse_verse(poem).lines
    except DamagedText as damage:
        raise PoetgenError(_("The poem for --answer has {damage}", damage=damage)) from damage
    text = "".join(lines)
    if len(text) > MAX_CHARACTERS:
        raise PoetgenError(
            _(
                "The poem for --answer has {count:,} characters; the limit is {limit}.",
                count=len(text),
                limit=MAX_CHARACTERS,
            )
        )
    verdict = check(lines, book=book, form=named)
    form = verdict.judged_as
    if form is None or verdict.has_fault("句式"):
        cause = next(fault for fault in verdict.faults if fault.rule in ("句式", "未知"))
        raise PoetgenError(
            _("--answer needs a whole poem in a known form, without its title. {message}", message=cause.message)
        )
    rhymed = [line for line, group in enumerate(form.rhymes) if group]
    if not rhymed:
        raise PoetgenError(
            _("--answer needs a poem that rhymes. To answer a couplet's line, use --form 对联 --template.")
        )
    if _first_rhymes(verdict, form):
        rhymed.append(0)
    elif form.first_may_rhyme:
        form = replace(form, orders=tuple(order for order in form.orders if order[0].islower()))
    return replace(form, borrowed_rhymes=True), {form.end(line): text[form.end(line)] for line in sorted(rhymed)}


def _first_rhymes(verdict: Verdict, form: Form) -> bool:
    if not (form.first_may_rhyme or form.free_rhyme):
        return False
    book = find_book(verdict.book)
    first, second = ({reading[:2] for reading in book.end_readings(line)} for line in verdict.simple[:2])
    return 1 in verdict.rhymes or bool(first & second)
