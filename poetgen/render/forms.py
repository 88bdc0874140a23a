"""Forms as text."""

from typing import Any

from poetgen.language import _, either, translate
from poetgen.verse.form import Form
from poetgen.verse.forms import variants
from poetgen.verse.notation import TO_CHINESE, write_stanzas
from poetgen.verse.rules import line_patterns, pattern_name
from poetgen.verse.sizing import other_sizes, with_clauses

_FIELDS = ("name", "aliases", "family", "lengths", "marks", "tones", "rhymes", "echoes", "stanza_ends", "variant")
_MORE_FIELDS = ("writable", "optional_rhymes", "entering", "rhyme_echoes", "parallel")
_SIGNS = {
    "中": _("中 is either tone."),
    "1": _("Lines with the same digit rhyme."),
    "!": _("! asks for a rhyme in the entering tone (入声)."),
    "?": _("? marks a rhyme that may be left out."),
    "=": _("= repeats the end of the line before."),
    "^": _("^ repeats the last character of the line before."),
    "&": _("& is parallel to the line before, and && to the one before that."),
}


def form_json(form: Form) -> dict[str, Any]:
    known = variants(form)
    fields = {field: getattr(form, field) for field in (*_FIELDS, *_MORE_FIELDS)}
    return fields | {"poems": _poems(form), "variants": [each.variant for each in known if each.variant]}


def _poems(form: Form) -> int:
    return sum(each.poems for each in variants(form))


def _padded(name: str) -> str:
    return name + " " * max(1, 15 - len(name.encode("gb18030")))  # a Chinese character is two bytes and two columns


def _use(poems: int) -> str:
    if poems == 1:
        return translate(_(", {poems:5,} poem", poems=poems))
    return translate(_(", {poems:5,} poems", poems=poems)) if poems else ""


def _size(form: Form) -> str:
    return translate(_("{size:3} characters, {lines:2} lines", size=form.size, lines=len(form.lengths)))


def form_row(form: Form) -> str:
    use = _use(_poems(form))
    cells = [
        f"{_padded(form.name)}{_size(form)}{use}",
        "" if form.writable else translate(_("(check only)")),
        " ".join(form.aliases),
    ]
    return "  ".join(filter(None, cells))


def tune_yaml(form: Form) -> str:
    return "\n".join([f"name: {form.name}", "stanzas:", *(f"  - {stanza}" for stanza in write_stanzas(form))])


def form_text(form: Form) -> str:
    if form.tones:
        body = "\n".join(stanza.replace("。", "。\n") for stanza in write_stanzas(form)).rstrip()
    elif form.opposed:
        body = _orders(form, ("aB", "bA"))
    else:
        body = _orders(form, form.orders)
    legend = [text for sign, text in _SIGNS.items() if sign in body]
    return "\n\n".join(
        filter(None, [form_row(form), body, "\n".join(map(translate, legend + _customs(form))), _variants(form)])
    )


def _orders(form: Form, orders: tuple[str, ...]) -> str:
    length, rows = form.lengths[0], []
    for types in orders:
        rows.append(f"{types}  {pattern_name(types[0], length)}" if form.first_may_rhyme else types)
        for line_type in types:
            patterns = translate(either(line_patterns(line_type, length, "strict"))).translate(TO_CHINESE)
            rows.append(f"  {patterns}  韵" if line_type.isupper() and form.first_may_rhyme else f"  {patterns}")
    return "\n".join(rows)


def _customs(form: Form) -> list[str]:
    said = []
    if form.opposed:
        said.append(_("The lines are parallel, oppose each other's tones, and repeat characters in the same places."))
    elif form.parallel and not form.tune:
        said.append(_("Every couplet but the first and the last is parallel (对仗)."))
    if form.closing_line < len(form.lengths) - 1:
        said.append(_("A 横批 of four characters follows."))
    if with_clauses(form, (4,)):
        said.append(_("--length or --template gives each line 4 to 30 characters, in clauses."))
    if form.real_lines:
        said.append(_("Every line is a real one, each from a different poem."))
    if other_sizes(form):
        said.append(_("--lines sets the number of lines."))
    return said


def _variants(form: Form) -> str:
    known, rows = variants(form), []
    for number, each in enumerate(known, 1):
        use = _use(each.poems)
        row = f"{'*' if each == form else ' '} {number:2}  {_padded(each.variant)}{_size(each)}{use}"
        rows.append(row if each.writable else f"{row}  " + translate(_("(check only)")))
    return "\n".join([translate(_("Variants, for --variant; * is shown above:")), *rows]) if len(known) > 1 else ""
