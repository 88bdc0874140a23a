"""A form's tones as an automaton over lines.

Each line has a few options. An option may follow one of the line before if its `source` is that one's `target`.
A 五绝 begins like this, where a state names the type of line that must come next:

    line 1                line 2
    a  .ZPPZ  -> B        B  PP.ZP  -> b
    A  .ZZPP  -> B        B  .PPZP  -> b
    b  .PPZZ  -> A        A  .ZZPP  -> a
"""

from collections.abc import Iterable
from typing import NamedTuple

from poetgen.verse.form import Form
from poetgen.verse.rules import line_patterns, rescue_patterns

_RESCUE = "rescue"


class Option(NamedTuple):
    tones: str
    source: str
    target: str


Meter = list[list[Option]]


def from_patterns(form: Form, patterns: Iterable[str]) -> Meter:
    """Whole-poem patterns: the k-th option of each line leads only to the k-th of the next."""
    paths = [[Option(tones, str(k), str(k)) for tones in form.split(each)] for k, each in enumerate(patterns)]
    return [list(options) for options in zip(*paths, strict=True)]


def meter_of(form: Form, level: str, order: str | None = None, rescue: bool = False) -> Meter:
    """`order` keeps the orders that begin with the same type of line. `rescue` adds 拗救 across a couplet."""
    if level == "none" or not form.orders:
        return from_patterns(form, [form.tune_tones(level) if form.tones and level != "none" else "." * form.size])
    orders = [types for types in form.orders if not order or types[0] == order[0]]
    meter: Meter = []
    for line, length in enumerate(form.lengths):
        options = []
        for types in dict.fromkeys(types[line : line + 2] for types in orders):
            options += [Option(tones, types[0], types[1:]) for tones in line_patterns(types[0], length, level)]
            if types == "aB" and rescue:
                options.append(Option(rescue_patterns(length)[0], "a", _RESCUE))
            if types[0] == "B" and line and any(before.target == _RESCUE for before in meter[-1]):
                options.append(Option(rescue_patterns(length)[1], _RESCUE, types[1:]))
        meter.append(options)
    return meter
