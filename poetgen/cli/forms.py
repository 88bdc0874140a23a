"""poetgen forms"""

from typing import Annotated

import typer

from poetgen.cli import terminal
from poetgen.cli.options import Json
from poetgen.errors import PoetgenError


def forms(
    name: Annotated[str | None, typer.Argument(help="A form to show. Default: list them all.")] = None,
    as_yaml: Annotated[bool, typer.Option("--yaml", help="Print a tune as a file to copy and edit.")] = False,
    as_json: Json = False,
) -> None:
    """List the forms and tunes (词牌), or show one."""
    from poetgen.render.forms import form_row, form_text, tune_yaml
    from poetgen.verse.forms import BUILT_IN, find_form, tunes

    chosen = [find_form(name)] if name else [*BUILT_IN, *tunes()]
    if as_yaml and (not name or not chosen[0].tune):
        raise PoetgenError("--yaml needs a tune, as in `poetgen forms 忆江南 --yaml`.")
    for form in chosen:
        if as_json:
            fields = ("name", "aliases", "family", "lengths", "marks", "tones", "rhymes", "echoes", "stanza_ends")
            terminal.emit_json({field: getattr(form, field) for field in fields})
        else:
            terminal.emit(tune_yaml(form) if as_yaml else form_text(form) if name else form_row(form))
