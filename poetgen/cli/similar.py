"""poetgen similar"""

from typing import TYPE_CHECKING, Annotated

import typer

from poetgen.cli import terminal
from poetgen.cli.options import Json
from poetgen.language import _

if TYPE_CHECKING:
    from poetgen.corpus.fame import RealPoem
    from poetgen.corpus.library import RealLine
    from poetgen.poem import Poem
    from poetgen.tools.similar import LineMatch, PoemMatch

_LONGEST_POEM_SHOWN = 140  # characters, with their marks


def similar(
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help=_("A line, part of one, or a poem."))],
    count: Annotated[int, typer.Option("-n", min=1, max=100, help=_("Lines or poems to show."))] = 5,
    as_json: Json = False,
) -> None:
    """The nearest real lines and poems, with their authors and titles. Exits 1 if none is near."""
    from poetgen.tools.similar import find_similar, query_lines

    typed = " ".join(text)
    query_lines(typed)  # refuse it before any download
    prepare_library()
    lines, poems = find_similar(typed, count)
    if as_json:
        _emit_json(lines, poems)
    else:
        _emit_text(lines, poems)
    if not any(lines.values()):
        terminal.say(_("No line of the corpus is near that."))
        raise typer.Exit(1)


def prepare_library() -> None:
    """On first use, with a progress bar."""
    from poetgen.corpus.library import library_path, make_library

    if not library_path().is_file():
        terminal.say(_("Indexing the corpus of real poems. This happens once, and takes a few minutes."))
        with terminal.progress() as report:
            make_library(report)


def source_rows(poem: "Poem") -> list[str]:
    """For a 集句. They are in brackets, which `check` reads as notes."""
    return [f"（{line}：{each['source']}）" for line, each in zip(poem.lines, poem.sources, strict=False)]


def _emit_json(lines: dict[str, list["LineMatch"]], poems: list["PoemMatch"]) -> None:
    for poem, likeness in poems:
        terminal.emit_json({"kind": "poem", **_record(poem, likeness)})
    for query, matches in lines.items():
        for line, likeness in matches:
            terminal.emit_json({"kind": "line", "query": query, "line": line.text, **_record(line.poem, likeness)})


def _record(poem: "RealPoem", likeness: float) -> dict[str, object]:
    return {**poem.to_json(), "text": poem.text, "well_known": poem.is_classic, "likeness": round(likeness, 3)}


def _credit(poem: "RealPoem") -> str:
    return f"{poem.source} ★" if poem.is_classic else poem.source


def _emit_text(lines: dict[str, list["LineMatch"]], poems: list["PoemMatch"]) -> None:
    for poem, likeness in poems:
        text = poem.text if len(poem.text) <= _LONGEST_POEM_SHOWN else poem.text[:_LONGEST_POEM_SHOWN] + "…"
        terminal.emit(f"{likeness:4.0%}  {_credit(poem)}\n      {text}")
    if poems:
        terminal.emit(_("\nThe nearest to each line:"))
    for query, matches in lines.items():
        for line, likeness in matches:
            found = f"{query} → {line.text}" if poems else _sentence(line)
            terminal.emit(f"{likeness:4.0%}  {found}  {_credit(line.poem)}")


def _sentence(line: "RealLine") -> str:
    """The line with the rest of its couplet or sentence."""
    from poetgen.text.verse import SLOTS

    passed = 0
    for sentence in line.poem.text.split("。"):
        passed += len(SLOTS.findall(sentence))
        if passed > line.place:
            break
    return f"{sentence}。"
