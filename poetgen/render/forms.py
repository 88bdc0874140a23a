"""Forms as text."""

from poetgen.verse.forms import Form
from poetgen.verse.rules import ORDERS, line_patterns, pattern_name

_SYMBOLS = str.maketrans("PZ.", "平仄中")


def form_row(form: Form) -> str:
    padding = " " * max(1, 13 - len(form.name.encode("gb18030")))  # a Chinese character is two bytes and two columns
    return (
        f"{form.name}{padding}{form.size:3} characters, {len(form.lengths):2} lines  {' '.join(form.aliases)}".rstrip()
    )


def _stanzas(form: Form) -> list[str]:
    lines = [
        f"{tones.translate(_SYMBOLS)}{form.rhymes[line] or ''}{'=' * (line in form.echoes)}{form.marks[line]}"
        for line, tones in enumerate(form.split(form.tones.upper()))
    ]
    breaks = [0, *form.stanza_ends, len(lines)]
    return ["".join(lines[start:end]) for start, end in zip(breaks, breaks[1:], strict=False)]


def tune_yaml(form: Form) -> str:
    return "\n".join([f"name: {form.name}", "stanzas:", *(f"  - {stanza}" for stanza in _stanzas(form))])


def form_text(form: Form) -> str:
    if form.family == "tune":
        body = [stanza.replace("。", "。\n") for stanza in _stanzas(form)]
        legend = "中 is either tone. Lines with the same digit rhyme, and = repeats the end of the line before."
        return "\n".join([form_row(form), "", *body, legend])
    length, body = form.lengths[0], []
    for order in ORDERS:
        types = order[: len(form.lengths)]
        if form.family == "couplet" and types[0].isupper():
            continue
        body.append(f"{types}  {pattern_name(types[0], length)}" if form.family == "regulated" else types)
        for line_type in types:
            patterns = " or ".join(line_patterns(line_type, length, "strict")).translate(_SYMBOLS)
            body.append(f"  {patterns}{'  韵' * (line_type.isupper() and form.family == 'regulated')}")
    return "\n".join([form_row(form), "", *body, "", "中 is either tone."])
