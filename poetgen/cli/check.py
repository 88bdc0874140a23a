"""poetgen check"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from poetgen.cli import terminal
from poetgen.cli.options import Encoding, Json, PoemSource, RhymeBook
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.options import choose

if TYPE_CHECKING:
    from poetgen.corpus.entries import Entry
    from poetgen.tools.suggestions import Suggestion
    from poetgen.verse.verdict import Verdict


def check(
    source: PoemSource = None,
    rules: Annotated[str, typer.Option(help=_("standard, strict, or none: the shape alone."))] = "standard",
    form: Annotated[str | None, typer.Option(help=_("Judge against this form. Default: the nearest."))] = None,
    variant: Annotated[
        str | None, typer.Option(help=_("Judge against this variant of --form. Default: the nearest."))
    ] = None,
    rhyme_book: RhymeBook = None,
    suggest: Annotated[bool, typer.Option("--suggest", help=_("Offer five replacements for each fault."))] = False,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Judge tones, rhyme and parallelism. Exits 0 if every poem is regular, and 1 if not."""
    from poetgen.cli.poems import read_poems
    from poetgen.render.verdict import error_json, verdict_json, verdict_text
    from poetgen.verse import checker
    from poetgen.verse.books import find_book
    from poetgen.verse.forms import find_form, named_form
    from poetgen.verse.rules import LEVELS
    from poetgen.verse.sizing import find_variant

    level = choose("rules", rules, LEVELS)
    if variant and not form:
        raise PoetgenError(_("--variant needs --form."))
    book, asked = find_book(rhyme_book) if rhyme_book else None, find_form(form) if form else None
    asked = find_variant(asked, variant) if asked and variant else asked
    entries = read_poems(source, encoding)
    judge_sources = _source_finder() if asked and asked.real_lines else None
    revise = _reviser(level) if suggest else None
    colour = terminal.wants_colour()
    regular = damaged = 0
    for number, entry in enumerate(entries):
        lines, error = _lines(entry)
        if error:
            damaged += 1
            terminal.say_error(error)
            if as_json:
                terminal.emit_json(error_json(error) | {"source": entry.source})
            continue
        titled = named_form(entry.tune) if entry.tune and entry.title else None
        verdict = checker.check(lines, level, book, asked, titled, any_variant=not variant)
        if judge_sources:
            judge_sources(verdict)
        regular += verdict.regular
        suggestions = revise(verdict) if revise else None
        if as_json:
            terminal.emit_json(verdict_json(verdict, suggestions) | {"source": entry.source})
        else:
            heading = f"{entry.source} {entry.title}".strip() if len(entries) > 1 else entry.title
            heading = "".join(character if character.isprintable() else " " for character in heading)
            text = verdict_text(verdict, heading, colour, suggestions)
            terminal.emit(f"\n{text}" if number else text)
    if len(entries) > 1:
        terminal.say(_("{regular:,} of {count:,} poems are regular.", regular=regular, count=len(entries)))
    raise typer.Exit(2 if damaged else int(regular < len(entries)))


def _lines(entry: "Entry") -> tuple[tuple[str, ...], str]:
    """Or else why there are none."""
    from poetgen.text.verse import DamagedText, parse_verse

    if entry.error:
        return (), _("{source}: {message}", source=entry.source, message=entry.error)
    try:
        return parse_verse(entry.text, keep_gaps=True).lines, ""
    except DamagedText as damage:
        return (), _("{source} has {damage}", source=entry.source, damage=damage)


def _source_finder() -> "Callable[[Verdict], None]":
    from poetgen.cli.similar import prepare_library
    from poetgen.tools.similar import judge_sources

    prepare_library()
    return judge_sources


def _reviser(level: str) -> "Callable[[Verdict], list[list[Suggestion]]]":
    from poetgen.engines.loading import load_bidirectional
    from poetgen.poet import Poet
    from poetgen.tools.suggestions import suggest

    return partial(suggest, Poet.load(), load_bidirectional(), level=level)
