"""Templates: characters and blanks, as people type them."""

import re
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import NamedTuple

from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.text.script import HAN
from poetgen.text.verse import tidy
from poetgen.verse.form import Form

BLANK = "_"
_BREAKS = r",.。、;:!|/—"
_STRAY = re.compile(rf"[^{HAN}_\s{_BREAKS}]")


class Template(NamedTuple):
    text: str  # characters and blanks. If it is shorter than the form, it is a beginning.
    breaks: list[int]  # the positions before which a line ends

    @property
    def lengths(self) -> tuple[int, ...]:
        return tuple(end - start for start, end in pairwise([0, *self.breaks, len(self.text)]) if end > start)

    def fixed(self, start: int = 0) -> dict[int, str]:
        return {position: character for position, character in enumerate(self.text, start) if character != BLANK}

    def fits(self, form: Form) -> bool:
        """With two breaks or more, none may be skipped, but for the short pauses (、) of a 词."""
        breaks = self.breaks
        ends = [end for end, mark in zip(form.starts[1:], form.marks, strict=True) if mark != "、" or end in breaks]
        by_couplets = not form.tune and breaks == ends[1::2][: len(breaks)]
        return len(self.text) <= form.size and (breaks == ends[: len(breaks)] or by_couplets)


def readings(typed: str) -> list[Template]:
    """The ways to read it, likeliest first."""
    text = re.sub("[“”\"'「」]|[上下][联聯]:|[横橫]批:", "", tidy(typed)).replace("□", BLANK).strip()
    text = re.sub(r"\s*\.{3,}[.。]*$", "", text)  # a closing … means "and so on"
    if stray := _STRAY.search(text.replace("?", BLANK)):
        raise PoetgenError(
            _("A template holds Chinese characters, blanks (_ ? □) and punctuation, not {stray}.", stray=stray[0])
        )
    found = []
    # Spaces may separate lines or only characters, and a question mark after a full line is punctuation.
    for question in (BLANK, "。"):
        for space in (",", ""):
            marked = re.sub(r"\s", space, text.replace("\n", ",")).replace("?", question)
            pieces = re.findall(f"[^{_BREAKS}]+", marked)
            breaks = list(accumulate(map(len, pieces)))
            closed = bool(re.search(f"[{_BREAKS}]$", marked))
            found.append(Template("".join(pieces), breaks if closed else breaks[:-1]))
    if not found[0].text:
        raise PoetgenError(_("The template has neither characters nor blanks."))
    return found


def first_fit(templates: list[Template], forms: Iterable[Form]) -> tuple[Template, list[Form]] | None:
    """The first reading that fits, and its forms: any that it fills, then any whose line it ends, then the rest."""
    forms = list(forms)
    for template in templates:
        size = len(template.text)
        if fitting := [form for form in forms if template.fits(form)]:
            return template, sorted(fitting, key=lambda form: (form.size != size, size not in form.starts))
    return None


def misfit_error(template: Template, form: Form | None) -> PoetgenError:
    shape = " ".join(map(str, template.lengths))
    if form:
        lengths = " ".join(map(str, form.lengths))
        return PoetgenError(
            _(
                "The template's lines have {shape} characters, but {form} has {lengths}.",
                shape=shape,
                form=form.title,
                lengths=lengths,
            )
        )
    return PoetgenError(
        _("No form begins with lines of {shape} characters. Count the blanks, or give --form.", shape=shape)
    )


def read_template(typed: str, form: Form) -> dict[int, str]:
    """The characters that it fixes in one given form."""
    templates = readings(typed)
    if found := first_fit(templates, [form]):
        return found[0].fixed()
    raise misfit_error(templates[0], form)
