"""Typer's help page and usage errors in Chinese.

Typer has no gettext hook for most of its words, and it wraps by counting characters where Chinese needs columns.
"""

import re
from collections.abc import Iterator
from typing import Any

from typer.core import TyperCommand, TyperGroup

from poetgen.language import _, language, translate

# As typer words them, without the full stop. One that it rewords is shown in English.
_USAGE_ERRORS = (
    _("No such option: {name} (Possible options: {close})"),
    _("No such option: {name}"),
    _("No such command {name}. Did you mean {close}?"),
    _("No such command {name}"),
    _("Missing command"),
    _("Missing argument {name}"),
    _("Missing option {name}"),
    _("Option {name} requires an argument"),
    _("Option {name} does not take a value"),
    _("Got unexpected extra argument(s) ({arguments})"),
    _("Invalid value for {name}: {value} is not a valid int"),
    _("Invalid value for {name}: {value} is not a valid int range"),
    _("Invalid value for {name}: {value} is not a valid float"),
    _("Invalid value for {name}: {value} is not in the range {range}"),
)
_WIDEST_TERM = 28


def usage_error(text: str) -> str:
    for template in _USAGE_ERRORS:
        pattern = re.sub(r"\\{(\w+)\\}", r"(?P<\1>.+)", re.escape(template))
        if found := re.fullmatch(pattern, text[:2000], re.DOTALL):
            return _(template, **found.groupdict())
    return text


class Command(TyperCommand):
    def get_help(self, ctx: Any) -> str:
        return super().get_help(ctx) if language() == "en" else _help_page(self, ctx)


class Group(TyperGroup):
    def get_help(self, ctx: Any) -> str:
        return super().get_help(ctx) if language() == "en" else _help_page(self, ctx)


def _help_page(command: Any, context: Any) -> str:
    from poetgen.render.wrapping import wrapped

    width = context.make_formatter().width
    usage = _("Usage: {command}", command=" ".join([context.command_path, *command.collect_usage_pieces(context)]))
    parts = [translate(usage), "\n".join(f"  {row}" for row in wrapped(translate(_(command.help)), width - 2))]
    terms: dict[str, list[tuple[str, str]]] = {"argument": [], "option": []}
    for parameter in command.get_params(context):
        term = parameter.get_help_record(context)[0]
        terms[parameter.param_type_name].append((term, _meaning(command, parameter)))
    commands = [(name, translate(_(each.help))) for name, each in getattr(command, "commands", {}).items()]
    sections = {_("Arguments:"): terms["argument"], _("Options:"): terms["option"], _("Commands:"): commands}
    parts += ["\n".join([translate(heading), *_listing(rows, width)]) for heading, rows in sections.items() if rows]
    return "\n\n".join(parts)


def _meaning(command: Any, parameter: Any) -> str:
    if parameter.name == "help":
        return translate(_("Show this message and exit."))
    declared = command.callback.__annotations__[parameter.name].__metadata__[0]  # typer's copy is a plain string
    notes = [declared.help or ""]
    if parameter.required:
        notes.append(_("Required."))
    elif parameter.default is not None and parameter.default is not False:
        notes.append(_("Default: {default}.", default=parameter.default))
    if declared.min is not None and declared.max is not None:
        notes.append(_("From {low} to {high}.", low=declared.min, high=declared.max))
    return "".join(map(translate, notes))


def _listing(rows: list[tuple[str, str]], width: int) -> Iterator[str]:
    from poetgen.render.wrapping import wrapped

    indent = min(max(len(term) for term, meaning in rows), _WIDEST_TERM)
    for term, meaning in rows:
        if len(term) > indent:
            yield f"  {term}"
            term = ""
        for row in wrapped(meaning, width - indent - 4):
            yield f"  {term:{indent}}  {row}".rstrip()
            term = ""
