"""A generated poem."""

from dataclasses import dataclass, field
from typing import Any

from poetgen.requests.brief import Brief
from poetgen.text.script import simplify, simplify_given
from poetgen.text.traditional import to_traditional
from poetgen.verse.checker import check
from poetgen.verse.forms import Form


@dataclass
class Poem:
    lines: list[str]  # without punctuation
    form: str
    strategy: str
    seed: int
    cost: float  # -Σ ln p over the characters, under the full softmax
    token_ids: list[int]  # all that the model read
    scored: list[int]  # the indices in token_ids of the poem's characters
    text: str  # punctuated, and laid out in rows
    notes: list[str] = field(default_factory=list)  # rules that the user's own characters break
    details: dict[str, Any] = field(default_factory=dict)  # the strategy's own figures: key, penalty, group, weight

    def __str__(self) -> str:
        return self.text

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "details"} | self.details


def lay_out(form: Form, lines: list[str]) -> str:
    """A row for each sentence, or for each stanza of a 词."""
    text = ""
    for number, (line, mark) in enumerate(zip(lines, form.marks, strict=False), 1):
        row_ends = number in form.stanza_ends if form.family == "tune" else mark == "。"
        text += line + mark * (form.family != "line") + "\n" * row_ends
    return text.rstrip()


def display(brief: Brief, text: str) -> str:
    """The text, or a prefix of it, in the script that was asked for. The user's characters stay theirs."""
    if not brief.typed and not brief.traditional:
        return text
    typed = "".join(brief.typed.get(position, "_") for position in range(brief.demands.form.size))
    given = simplify_given(typed)
    if brief.traditional:
        text = "".join(map(to_traditional, brief.demands.form.split(text)))
        given = typed if given != typed else "".join(c if c != simplify(c) else "_" for c in typed)
    return "".join(ours if theirs == "_" else theirs for ours, theirs in zip(text, given, strict=False))


def broken_rules(brief: Brief, text: str) -> list[str]:
    demands = brief.demands
    if not demands.fixed or demands.level == "none":
        return []
    verdict = check(demands.form.split(text), demands.level, demands.book, demands.form)
    faults = verdict.faults
    if demands.form.family == "couplet":  # the second line mirrors the first, faults and all
        faults = [
            fault for fault in faults if demands.form.starts[fault.line - 1] + fault.position - 1 in demands.fixed
        ]
    return [f"Your characters are kept, but break a rule: {f.rule} in line {f.line}. {f.message}" for f in faults]
