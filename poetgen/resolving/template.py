"""Templates and acrostics: characters that the user fixes at positions of a form."""

import re
from collections.abc import Iterable
from itertools import accumulate

from poetgen.errors import PoetgenError
from poetgen.text.script import HAN
from poetgen.text.verse import tidy
from poetgen.verse.forms import REGULATED, Form, tunes

ACROSTIC_PLACES = ("head", "end", "diagonal")
_BREAKS = r",.。、;:!|/—"
_STRAY = re.compile(rf"[^{HAN}_\s{_BREAKS}]")
_PREFERRED = tuple(REGULATED[index] for index in (1, 0, 3, 2))  # 七绝 first


def _readings(template: str) -> list[tuple[str, list[int]]]:
    """Ways to read it, likeliest first: its characters and blanks, and where its lines break."""
    text = re.sub("[“”\"'「」]", "", tidy(template)).replace("□", "_").strip()
    text = re.sub(r"\s*\.{3,}[.。]*$", "", text)  # a closing … means "and so on"
    if stray := _STRAY.search(text.replace("?", "_")):
        raise PoetgenError(f"A template holds Chinese characters, blanks (_ ? □) and punctuation, not {stray[0]}.")
    readings = []
    # Spaces may separate lines or only characters, and a question mark after a full line is punctuation.
    for question in ("_", "。"):
        for space in (",", ""):
            marked = re.sub(r"\s", space, text.replace("\n", ",")).replace("?", question)
            pieces = re.findall(f"[^{_BREAKS}]+", marked)
            breaks = list(accumulate(map(len, pieces)))
            closed = bool(re.search(f"[{_BREAKS}]$", marked))
            readings.append(("".join(pieces), breaks if closed else breaks[:-1]))
    return readings


def _fits(form: Form, size: int, breaks: list[int]) -> bool:
    """With two breaks or more, none may be skipped, but for the short pauses (、) of a 词."""
    ends = [end for end, mark in zip(form.starts[1:], form.marks, strict=True) if mark != "、" or end in breaks]
    return size <= form.size and (
        breaks == ends[: len(breaks)] or (not form.tune and breaks == ends[1::2][: len(breaks)])
    )


def read_template(template: str, form: Form | None, lines_needed: int = 0) -> tuple[Form, dict[int, str]]:
    """The form, inferred if None, and the fixed characters. A short template is a beginning."""
    readings = _readings(template)
    if not readings[0][0]:
        raise PoetgenError("The template has neither characters nor blanks.")

    def first_fit(forms: Iterable[Form]) -> tuple[Form, dict[int, str]] | None:
        for text, breaks in readings:
            fitting = [each for each in forms if _fits(each, len(text), breaks) and len(each.lengths) >= lines_needed]
            if fitting:
                best = min(fitting, key=lambda each: (each.size != len(text), len(text) not in each.starts))
                return best, {position: character for position, character in enumerate(text) if character != "_"}
        return None

    if found := (first_fit([form]) if form else first_fit(_PREFERRED) or first_fit(tunes())):
        return found
    text, breaks = readings[0]
    shape = " ".join(
        str(end - start) for start, end in zip([0, *breaks], [*breaks, len(text)], strict=True) if end > start
    )
    if form:
        raise PoetgenError(
            f"The template's lines have {shape} characters, but {form.name} has {' '.join(map(str, form.lengths))}."
        )
    raise PoetgenError(f"No form begins with lines of {shape} characters. Count the blanks, or give --form.")


def place_acrostic(characters: str, place: str, form: Form) -> dict[int, str]:
    if len(characters) > len(form.lengths):
        raise PoetgenError(
            f"The acrostic has {len(characters)} characters, but {form.name} has only {len(form.lengths)} lines."
        )
    column = {"head": lambda line: 0, "end": lambda line: -1, "diagonal": lambda line: line}[place]
    return {
        form.starts[line] + column(line) % form.lengths[line]: character for line, character in enumerate(characters)
    }
