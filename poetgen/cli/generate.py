"""poetgen generate"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from poetgen.cli import terminal
from poetgen.cli.cards import CARD, check_card, write_card
from poetgen.cli.options import Json, load_poet, takes
from poetgen.cli.requests import EVERYTHING, check_parallel_model, request_options
from poetgen.cli.similar import prepare_library, source_rows
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.poem import heading
from poetgen.request import Request
from poetgen.resolving.resolve import resolve
from poetgen.seeds import new_seed
from poetgen.tools.rows import Batch, read_requests
from poetgen.verse.forms import named_form

if TYPE_CHECKING:
    from poetgen.poet import Poet, Result


@takes(*EVERYTHING, CARD)
def generate(
    rows: Annotated[
        Path | None,
        typer.Option("--input", help=_("JSON Lines of requests, or -. The other options are each row's defaults.")),
    ] = None,
    encoding: Annotated[str | None, typer.Option(help=_("The encoding of --input. Default: UTF-8."))] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Write poems. With no options: one 七绝, a new one each run."""
    card = {name: options.pop(name) for name in CARD}
    check_card(card)
    request = Request(**request_options(options))
    if rows and card["card"]:
        raise PoetgenError(_("--card takes one poem, so it cannot go with --input."))
    if rows:
        _generate_many(rows, encoding, options)
        return
    if encoding:
        raise PoetgenError(_("--encoding has no effect without --input."))
    spec = resolve(request)  # most mistakes show here, before the model is loaded
    check_parallel_model(options, [spec.strategy])
    result = load_poet(options).write(spec)
    for number, poem in enumerate(result.poems):
        if as_json:
            terminal.emit_json(poem.to_json())
        else:
            above = f"{heading(spec.form, poem.title, spec.traditional)}\n" if sys.stdout.isatty() else ""
            terminal.emit(f"\n{above}{poem.text}" if number else above + poem.text)
            for row in source_rows(poem):
                terminal.emit(row)
    for note in dict.fromkeys([*result.notes, *(note for poem in result.poems for note in poem.notes)]):
        terminal.say(note)
    if request.seed is None:
        terminal.say(f"--seed {result.seed}")
    if card["card"]:
        write_card(card, spec, result.poems[0])


def _generate_many(path: Path, encoding: str | None, options: dict[str, Any]) -> None:
    defaults = request_options(options)
    if defaults.get("n", 1) != 1:
        raise PoetgenError(_("--input gives one poem a row, so -n has no effect. Repeat the row."))
    batches = read_requests(path, encoding, {"seed": (seed := new_seed()), **defaults})
    if "seed" not in defaults:
        terminal.say(f"--seed {seed}")
    poet, failed = load_poet(options), 0
    ahead = list(batches) if path.is_file() else None  # a pipe's rows are answered as they come
    total, done = sum(map(len, ahead)) if ahead else None, 0
    for batch in filter(None, ahead or batches):
        results = _write_rows(poet, batch, done, total)
        done += len(batch)
        for number, result in zip(batch, results, strict=True):
            if isinstance(result, PoetgenError):
                failed += 1
                terminal.emit_json({"error": {"row": number, "message": str(result)}})
            else:
                poem = result.poems[0]
                terminal.emit_json(poem.to_json() | {"row": number, "notes": result.notes + poem.notes})
    if failed:
        terminal.say(_("{failed:,} of the rows failed; each has an `error` object.", failed=failed))


def _write_rows(poet: "Poet", batch: Batch, done: int, total: int | None) -> "list[Result | PoetgenError]":
    """The bar is gone before the poems are printed, since they may share its terminal."""
    forms = (named_form(each.form) for each in batch.values() if isinstance(each, Request) and each.form)
    if any(form and form.real_lines for form in forms):
        prepare_library()
    if not sys.stderr.isatty():
        return poet.write_batch(batch.values())
    with terminal.progress() as report:
        report(_("Writing poems {first:,} to {last:,}", first=done + 1, last=done + len(batch)), done, total)
        return poet.write_batch(batch.values())
