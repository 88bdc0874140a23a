"""--card and its options."""

from pathlib import Path
from typing import Any

from poetgen.cli import terminal
from poetgen.cli.options import Force, flag_type
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.poem import Poem, heading
from poetgen.spec import Spec

MAX_DEDICATION = 100
CARD = {
    "card": flag_type(Path | None, _("Also write the poem as a picture to send: a .png or .svg file.")),
    "dedication": flag_type(str | None, _("A few words for the card, such as 赠李明.")),
    "force": Force,
}


def check_card(options: dict[str, Any]) -> None:
    """Before the poem is written."""
    dedication = options["dedication"] or ""
    if not options["card"] and (dedication or options["force"]):
        raise PoetgenError(_("--dedication and --force have no effect without --card."))
    if len(dedication) > MAX_DEDICATION:
        raise PoetgenError(
            _("--dedication has {count} characters; the limit is {limit}.", count=len(dedication), limit=MAX_DEDICATION)
        )
    terminal.check_writable(options["card"], (".png", ".svg"), options["force"])


def write_card(options: dict[str, Any], spec: Spec, poem: Poem) -> None:
    from poetgen.render.card import Card, lay_out_card
    from poetgen.render.picture import to_png, to_svg

    path, form = options["card"], spec.form
    lines, title, banner = poem.lines, heading(form, poem.title, spec.traditional), ""
    if form.opposed and len(lines) > 2 * len(form.opposed):  # a 横批 takes the title's place
        lines, title, banner = lines[:-1], "", lines[-1]
    card = Card(
        lines=lines,
        title=title,
        dedication=options["dedication"] or "",
        occasion=poem.occasion,
        stanza_ends=form.stanza_ends,
        couplet=bool(form.opposed),
        banner=banner,
        traditional=spec.traditional,
    )
    picture = lay_out_card(card)
    terminal.write_file(path, to_png(picture) if path.suffix.lower() == ".png" else to_svg(picture))
    terminal.say(_("The card is in {path}.", path=path))
