"""poetgen forms"""

from typing import TYPE_CHECKING, Annotated

import typer

from poetgen.cli import terminal
from poetgen.cli.options import Json
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.options import choose

if TYPE_CHECKING:
    from poetgen.verse.form import Form


def forms(
    name: Annotated[
        str | None, typer.Argument(help=_("A form to show, or what to search for. Default: list them all."))
    ] = None,
    search: Annotated[
        str | None,
        typer.Option(help=_("List those with this in a name, this many characters (56) or these first lines (7+7+3).")),
    ] = None,
    sort: Annotated[str, typer.Option(help=_("use: the commonest tunes first; or length."))] = "use",
    everything: Annotated[bool, typer.Option("--all", help=_("Also list the tunes that only `check` knows."))] = False,
    variant: Annotated[str | None, typer.Option(help=_("The variant to show, by name or number."))] = None,
    as_yaml: Annotated[bool, typer.Option("--yaml", help=_("Print a tune as a file to copy and edit."))] = False,
    as_json: Json = False,
) -> None:
    """List or search the forms and tunes (词牌), or show one."""
    from poetgen.render.forms import form_json, form_row, form_text, tune_yaml
    from poetgen.verse.sizing import find_variant

    by_length = choose("sort", sort, ("use", "length")) == "length"
    if name and search:
        raise PoetgenError(_("Give a name or --search, not both."))
    form = _named(name) if name else None
    if variant and not form:
        raise PoetgenError(_("--variant needs a form, as in `poetgen forms 临江仙 --variant 2`."))
    if as_yaml and not (form and form.tune):
        raise PoetgenError(_("--yaml needs a tune, as in `poetgen forms 忆江南 --yaml`."))
    if form and variant:
        form = find_variant(form, variant)
    chosen = [form] if form else _listed(name or search, everything)
    for each in sorted(chosen, key=lambda each: each.size) if by_length else chosen:
        if as_json:
            terminal.emit_json(form_json(each))
        else:
            terminal.emit(tune_yaml(each) if as_yaml else form_text(each) if form else form_row(each))


def _named(name: str) -> "Form | None":
    """None if it is no form's name, but is worth searching for."""
    from poetgen.verse.forms import find_form, named_form, search_forms

    return named_form(name) or (None if search_forms(name) else find_form(name))


def _listed(query: str | None, everything: bool) -> list["Form"]:
    from poetgen.verse.forms import catalogue, search_forms

    if not query:
        return [form for form in catalogue() if everything or form.writable]
    if found := search_forms(query):
        return found
    raise PoetgenError(
        _("No form matches {query}. Search for part of a name, a number of characters, or lines as 7+7+3.", query=query)
    )
