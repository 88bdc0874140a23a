"""poetgen generate"""

from pathlib import Path
from typing import Annotated, Any

import typer

from poetgen.cli import terminal
from poetgen.cli.options import EVERYTHING, Encoding, Json, load_poet, request_options, takes
from poetgen.errors import PoetgenError


@takes(*EVERYTHING)
def generate(
    requests: Annotated[
        Path | None,
        typer.Option("--input", help="JSON Lines of requests, or -. The other options are each row's defaults."),
    ] = None,
    encoding: Encoding = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Write poems. With no options: one 七绝, a new one each run."""
    from poetgen.requests.brief import resolve
    from poetgen.requests.request import Request

    request = Request.of(**request_options(options))
    if requests:
        _generate_many(requests, encoding, options)
        return
    if encoding:
        raise PoetgenError("--encoding has no effect without --input.")
    resolve(request)  # most mistakes show here, before the seconds that torch takes to load
    result = load_poet(options).write(request)
    for number, poem in enumerate(result.poems):
        if as_json:
            terminal.emit_json(poem.to_json())
        else:
            terminal.emit("\n" * bool(number) + poem.text)
    for note in dict.fromkeys([*result.notes, *(note for poem in result.poems for note in poem.notes)]):
        terminal.say(note)
    if request.seed is None:
        terminal.say(f"--seed {result.seed}")


def _generate_many(path: Path, encoding: str | None, options: dict[str, Any]) -> None:
    from poetgen.requests.rows import read_requests
    from poetgen.requests.seeds import new_seed

    defaults = request_options(options)
    if defaults.get("n", 1) != 1:
        raise PoetgenError("--input gives one poem a row, so -n has no effect. Repeat the row.")
    if "seed" not in defaults:
        terminal.say(f"--seed {defaults.setdefault('seed', new_seed())}")
    rows = read_requests(path, encoding, defaults)
    failed = 0
    for number, result in load_poet(options).write_stream(rows):
        if isinstance(result, PoetgenError):
            failed += 1
            terminal.emit_json({"error": {"row": number, "message": str(result)}})
        else:
            poem = result.poems[0]
            terminal.emit_json(poem.to_json() | {"row": number, "notes": result.notes + poem.notes})
    if failed:
        terminal.say(f"{failed:,} of the rows failed; each has an `error` object.")
