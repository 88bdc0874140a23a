"""Forms as text."""

from poetgen.verse.forms import Form
from poetgen.verse.notation import TO_CHINESE, write_stanzas
from poetgen.verse.rules import ORDERS, line_patterns, pattern_name


def form_row(form: Form) -> str:
    padding = " " * max(1, 13 - len(form.name.encode("gb18030")))  # a Chinese character is two bytes and two columns
    return (
        f"{form.name}{padding}{form.size:3} characters, {len(form.lengths):2} lines  {' '.join(form.aliases)}".rstrip()
    )


def tune_yaml(form: Form) -> str:
    return "\n".join([f"name: {form.name}", "stanzas:", *(f"  - {stanza}" for stanza in write_stanzas(form))])


def form_text(form: Form) -> str:
    if form.tones:
        body = [stanza.replace("。", "。\n") for stanza in write_stanzas(form)]
        legend = "中 is either tone. Lines with the same digit rhyme, and = repeats the end of the line before."
        return "\n".join([form_row(form), "", *body, legend])
    length, body = form.lengths[0], []
    for order in ORDERS:
        types = order[: len(form.lengths)]
        if form.opposed and types[0].isupper():
            continue
        body.append(f"{types}  {pattern_name(types[0], length)}" if form.first_may_rhyme else types)
        for line_type in types:
            patterns = " or ".join(line_patterns(line_type, length, "strict")).translate(TO_CHINESE)
            body.append(f"  {patterns}{'  韵' * (line_type.isupper() and form.first_may_rhyme)}")
    return "\n".join([form_row(form), "", *body, "", "中 is either tone."])
