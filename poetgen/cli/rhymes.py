"""poetgen rhymes"""

from typing import Annotated

import typer

from poetgen.cli import terminal
from poetgen.cli.options import Json, RhymeBook
from poetgen.errors import PoetgenError
from poetgen.language import _, translate

_MOST_CHARACTERS = 20


def rhymes(
    characters: Annotated[str, typer.Argument(metavar="CHAR", help=_("A character, or a few."))],
    rhyme_book: RhymeBook = None,
    count: Annotated[int, typer.Option("-n", min=0, help=_("Rhyming characters to show."))] = 20,
    as_json: Json = False,
) -> None:
    """A character's tones and classes in each book, and its commonest rhymes."""
    from poetgen.text.script import HAN_RUN, simplify
    from poetgen.text.verse import tidy
    from poetgen.verse.books import BOOKS, find_book

    typed = tidy(characters).strip()
    if not HAN_RUN.fullmatch(typed) or len(typed) > _MOST_CHARACTERS:
        raise PoetgenError(
            _("Give from 1 to {limit} Chinese characters, as in `poetgen rhymes 东`.", limit=_MOST_CHARACTERS)
        )
    books = [find_book(name) for name in ([rhyme_book] if rhyme_book else BOOKS)]
    for original, character in zip(typed, simplify(typed), strict=True):
        rows = [original]
        for book in books:
            readings = sorted(book.readings(character, original * (original != character)), key=lambda r: not r.used)
            if not readings:
                rows.append(f"  {book.name:\u3000<5}" + translate(_("not listed")))
            for rhyme, tone, used in readings:
                others = book.members.get((rhyme, tone), "").replace(character, "")[:count]
                name = "平" if tone == "P" else "仄"
                entering = rhyme in book.entering_classes
                heading = f"  {book.name:\u3000<5}{'仄（入声）' if entering else name:\u3000<6}{rhyme:\u3000<5}"
                rows.append(heading + (others if used else translate(_("(a rare reading)"))))
                if as_json:
                    record = {"book": book.name, "tone": name, "class": rhyme, "rare": not used, "rhymes": list(others)}
                    terminal.emit_json({"character": original, **record, "entering": entering})
        if not as_json:
            terminal.emit("\n".join(rows))
