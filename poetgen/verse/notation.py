"""How a tune is written down, in `tunes.tsv` and in users' YAML files. docs/verse.md explains the signs."""

import re
from pathlib import Path
from typing import NamedTuple

from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.text.reading import read_yaml
from poetgen.text.script import simplify
from poetgen.text.verse import tidy
from poetgen.verse.form import MAX_CHARACTERS, MAX_LINE, Form

_LINE = re.compile(r"([PZpz.]+)([1-9]?)(!?)(\??)([=^]?)(&{0,2})([，。、])")
_FROM_CHINESE = str.maketrans("平仄中,韵", "PZ.，1", " \t")
TO_CHINESE = str.maketrans("PZ.", "平仄中")


class _Line(NamedTuple):
    tones: str
    group: str
    entering: str
    optional: str
    echo: str
    parallel: str
    mark: str


def parse_tune(name: str, aliases: list[str], stanzas: list[str]) -> Form:
    lines: list[_Line] = []
    stanza_ends = []
    for stanza in stanzas:
        if rest := _LINE.sub("", stanza):
            raise PoetgenError(
                _("cannot read {rest}. Write each line as 中仄仄平平1。 (tones, rhyme group, mark).", rest=rest[:12])
            )
        lines += map(_Line._make, _LINE.findall(stanza))
        stanza_ends.append(len(lines))
    lengths = tuple(len(line.tones) for line in lines)
    if not lines or sum(lengths) > MAX_CHARACTERS or max(lengths) > MAX_LINE:
        raise PoetgenError(
            _(
                "a form has 1 to {limit} characters, and at most {longest} in a line.",
                limit=MAX_CHARACTERS,
                longest=MAX_LINE,
            )
        )
    _validate(lines)
    return Form(
        name,
        "tune",
        lengths,
        marks="".join(line.mark for line in lines),
        aliases=tuple(aliases),
        kind="词",
        tune=name,
        tones="".join(line.tones for line in lines),
        default_book="词林正韵",
        rhymes=tuple(int(line.group or 0) for line in lines),
        optional_rhymes=tuple(number for number, line in enumerate(lines) if line.optional),
        entering=tuple(sorted({int(line.group) for line in lines if line.entering})),
        echoes=tuple(number for number, line in enumerate(lines) if line.echo == "="),
        rhyme_echoes=tuple(number for number, line in enumerate(lines) if line.echo == "^"),
        parallel=tuple((number - len(line.parallel), number) for number, line in enumerate(lines) if line.parallel),
        keeps_parallel=True,
        stanza_ends=tuple(stanza_ends[:-1]),
        row_ends=tuple(stanza_ends[:-1]),
    )


def _validate(lines: list[_Line]) -> None:
    for number, line in enumerate(lines):
        before = lines[number - 1]
        if line.group and line.tones[-1] == ".":
            raise PoetgenError(_("line {line} rhymes, so it must end in 平 or 仄.", line=number + 1))
        if (line.entering or line.optional) and not line.group:
            raise PoetgenError(_("line {line} has ! or ?, which must follow a rhyme group's digit.", line=number + 1))
        too_long = line.echo == "=" and len(before.tones) < len(line.tones)
        if line.echo and (number == 0 or too_long or before.group != line.group):
            raise PoetgenError(
                _("line {line} can only echo a line as long or longer, with the same rhyme.", line=number + 1)
            )
        if len(line.parallel) > number:
            raise PoetgenError(_("line {line} has &, but no line before it to be parallel to.", line=number + 1))


def write_stanzas(form: Form) -> list[str]:
    """The form in the notation, with 平, 仄 and 中."""
    distance = {second: second - first for first, second in form.parallel}
    lines = []
    for number, tones in enumerate(form.split(form.tones.upper())):
        group = form.rhymes[number]
        signs = (
            (str(group), group > 0),
            ("!", group in form.entering and tones.endswith("Z")),
            ("?", number in form.optional_rhymes),
            ("=", number in form.echoes),
            ("^", number in form.rhyme_echoes),
            ("&" * distance.get(number, 0), True),
        )
        lines.append(tones.translate(TO_CHINESE) + "".join(sign for sign, on in signs if on) + form.marks[number])
    breaks = [0, *form.stanza_ends, len(lines)]
    return ["".join(lines[start:end]) for start, end in zip(breaks, breaks[1:], strict=False)]


def read_form(path: Path) -> Form:
    import msgspec  # here, since `check` must start without it

    class TuneFile(msgspec.Struct, forbid_unknown_fields=True):
        stanzas: str | list[str]
        name: str | int | float | None = None

    try:
        tune = msgspec.convert({str(key).lower(): value for key, value in read_yaml(path).items()}, TuneFile)
    except msgspec.ValidationError as error:
        raise PoetgenError(
            _("{path} needs `name:` and a list of `stanzas:`. `poetgen forms 忆江南 --yaml` is an example.", path=path)
        ) from error
    stanzas = [tune.stanzas] if isinstance(tune.stanzas, str) else tune.stanzas
    written = ["".join(simplify(tidy(stanza)).upper().split()).translate(_FROM_CHINESE) for stanza in stanzas]
    try:
        return parse_tune(simplify(str(tune.name or path.stem)), [], written)
    except PoetgenError as error:
        raise PoetgenError(_("{source}: {message}", source=path, message=error)) from error
