"""poetgen check"""

from typing import Annotated

import typer

from poetgen.cli import terminal
from poetgen.cli.options import Encoding, Json, PoemSource, RhymeBook


def check(
    source: PoemSource = None,
    rules: Annotated[str, typer.Option(help="standard, strict, or none: the shape alone.")] = "standard",
    form: Annotated[str | None, typer.Option(help="Judge against this form. Default: the nearest.")] = None,
    rhyme_book: RhymeBook = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Judge tones and rhyme. Exits 0 if every poem is regular, and 1 if not."""
    from poetgen.cli.poems import read_poems
    from poetgen.render.verdict import verdict_json, verdict_text
    from poetgen.requests.request import choose
    from poetgen.text.verse import DamagedText, parse_verse
    from poetgen.verse import checker
    from poetgen.verse.books import find_book
    from poetgen.verse.forms import find_form, named_form
    from poetgen.verse.rules import LEVELS

    level = choose("rules", rules, LEVELS)
    book, asked = find_book(rhyme_book) if rhyme_book else None, find_form(form) if form else None
    entries = read_poems(source, encoding)
    colour = terminal.wants_colour()
    regular = damaged = 0
    for number, entry in enumerate(entries):
        try:
            lines = parse_verse(entry.text).lines
        except DamagedText as damage:
            damaged += 1
            terminal.say(f"Error: {entry.source} has {damage}")
            continue
        titled = named_form(entry.tune) if entry.tune and entry.title else None
        verdict = checker.check(lines, level, book, asked, titled)
        regular += verdict.regular
        if as_json:
            terminal.emit_json(verdict_json(verdict) | {"source": entry.source})
        else:
            heading = " ".join(filter(None, [entry.source * (len(entries) > 1), entry.title]))
            heading = "".join(character if character.isprintable() else " " for character in heading)
            terminal.emit("\n" * bool(number) + verdict_text(verdict, heading, colour))
    if len(entries) > 1:
        terminal.say(f"{regular:,} of {len(entries):,} poems are regular.")
    raise typer.Exit(2 if damaged else int(regular < len(entries)))
