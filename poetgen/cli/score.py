"""poetgen score"""

from typing import Annotated, Any

import typer

from poetgen.cli import terminal
from poetgen.cli.options import MODEL, Encoding, Json, PoemSource, load_poet, takes
from poetgen.errors import PoetgenError


@takes(MODEL)
def score(
    source: PoemSource = None,
    held_out: Annotated[
        str | None, typer.Option(help="Score the default corpus's validation or test split, by form.")
    ] = None,
    style: Annotated[str | None, typer.Option(help="Score given this style too.")] = None,
    encoding: Encoding = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Each poem's cost in nats, and the perplexity, given the form alone."""
    from poetgen.cli.poems import read_poems
    from poetgen.corpus.cleaning import clean
    from poetgen.corpus.loading import load_corpus
    from poetgen.corpus.records import CI, FOUR_FORMS
    from poetgen.requests.request import choose
    from poetgen.text.verse import DamagedText

    poems = []
    if held_out:
        if source:
            raise PoetgenError("Give poems or --held-out, not both.")
        part = choose("held_out", held_out, ("test", "validation"))
        with terminal.progress() as report:
            poems = getattr(load_corpus(report=report).split, part)
    for entry in [] if held_out else read_poems(source, encoding):
        try:
            poems.append(clean(entry))
        except DamagedText as damage:
            raise PoetgenError(f"{entry.source} has {damage}") from damage

    scores = load_poet(options).score(poems, style or "")
    from poetgen.engines.scoring import perplexity

    for poem, result in zip(poems, scores, strict=True):
        if as_json:
            terminal.emit_json({"lines": poem.lines, **vars(result)})
        elif not held_out:
            unknown = f"  ({result.unknown} unknown, not scored)" * bool(result.unknown)
            terminal.emit(
                f"{result.cost:7.2f}  {result.cost / max(1, result.chars):.2f} a character  {poem.text}{unknown}"
            )
    show = terminal.say if as_json else terminal.emit
    parts = {**{kind: (kind,) for kind in (*FOUR_FORMS, CI)}, "the four forms": FOUR_FORMS} if held_out else {"": ()}
    for name, kinds in parts.items():
        part_scores = [result for poem, result in zip(poems, scores, strict=True) if not kinds or poem.kind in kinds]
        chars = sum(result.chars for result in part_scores)
        show(f"Perplexity {perplexity(part_scores):.1f} over {chars:,} characters{f' of {name}' * bool(name)}")
