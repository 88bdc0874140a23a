"""poetgen score"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from poetgen.cli import terminal
from poetgen.cli.options import MODEL, Encoding, Json, PoemSource, load_poet, takes
from poetgen.errors import PoetgenError
from poetgen.language import _, translate
from poetgen.options import choose

if TYPE_CHECKING:
    from poetgen.corpus.records import CleanPoem
    from poetgen.engines.scoring import Score


@takes(MODEL)
def score(
    source: PoemSource = None,
    held_out: Annotated[
        str | None, typer.Option(help=_("Score the default corpus's validation or test split, by form."))
    ] = None,
    style: Annotated[str | None, typer.Option(help=_("Score given this style too."))] = None,
    encoding: Encoding = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Each poem's cost in nats given the form alone, the critic's score from 1 to 10, and the perplexity."""
    if held_out and source:
        raise PoetgenError(_("Give poems or --held-out, not both."))
    poems, errors = (_held_out(held_out), []) if held_out else _given(source, encoding)
    for error in errors:
        terminal.say_error(error)
    if not poems and errors:
        raise typer.Exit(2)
    scores = load_poet(options).score(poems, style or "", critic=as_json or not held_out)
    for poem, result in zip(poems, scores, strict=True):
        if as_json:
            terminal.emit_json({"lines": poem.lines, **vars(result)})
        elif not held_out:
            cells = [f"{result.cost:7.2f}", _("{cost:.2f} a character", cost=result.cost / max(1, result.chars))]
            if result.critic is not None:
                cells.append(_("critic {critic:.1f}", critic=result.critic))
            cells.append(poem.text)
            if result.unknown:
                cells.append(_("({unknown} unknown, not scored)", unknown=result.unknown))
            terminal.emit("  ".join(map(translate, cells)))
    show = terminal.say if as_json else terminal.emit
    for row in _by_form(poems, scores) if held_out else [_summary(scores)]:
        show(row)
    if errors:
        raise typer.Exit(2)


def _held_out(name: str) -> list["CleanPoem"]:
    from poetgen.corpus.loading import load_corpus

    part = choose("held_out", name, ("test", "validation"))
    with terminal.progress() as report:
        return list(getattr(load_corpus(report=report).split, part))


def _given(source: str | None, encoding: str | None) -> tuple[list["CleanPoem"], list[str]]:
    """The poems, and a message for each entry that cannot be scored."""
    from poetgen.cli.poems import read_poems
    from poetgen.corpus.cleaning import clean
    from poetgen.text.verse import DamagedText

    poems, errors = [], []
    for entry in read_poems(source, encoding):
        if entry.error:
            errors.append(_("{source}: {message}", source=entry.source, message=entry.error))
            continue
        try:
            poems.append(clean(entry))
        except DamagedText as damage:
            errors.append(_("{source} has {damage}", source=entry.source, damage=damage))
    return poems, errors


def _by_form(poems: list["CleanPoem"], scores: list["Score"]) -> list[str]:
    """The later collection has rows of its own, so that the first one's figures compare across models."""
    from poetgen.corpus.records import CI, FOUR_FORMS

    parts = {**{kind: (kind,) for kind in (*FOUR_FORMS, CI)}, _("the four forms"): FOUR_FORMS}
    rows = []
    for later in (False, True):
        for name, kinds in parts.items():
            pairs = zip(poems, scores, strict=True)
            if chosen := [result for poem, result in pairs if poem.later == later and poem.kind in kinds]:
                summary = _summary(chosen)
                rows.append(
                    _("{summary} of {name} (Yuan, Ming and Qing)", summary=summary, name=name)
                    if later
                    else _("{summary} of {name}", summary=summary, name=name)
                )
    return rows


def _summary(scores: list["Score"]) -> str:
    from poetgen.engines.scoring import perplexity

    return _(
        "Perplexity {perplexity:.1f} over {count:,} characters",
        perplexity=perplexity(scores),
        count=sum(result.chars for result in scores),
    )
