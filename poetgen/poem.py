"""A generated poem."""

from dataclasses import dataclass, field
from typing import Any

from poetgen.spec import Spec
from poetgen.text.script import simplify, simplify_given
from poetgen.text.traditional import to_traditional
from poetgen.verse.checker import check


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


def display(spec: Spec, text: str) -> str:
    """The text, or a prefix of it, in the script that was asked for. The user's characters stay theirs."""
    if not spec.typed and not spec.traditional:
        return text
    typed = "".join(spec.typed.get(position, "_") for position in range(spec.form.size))
    given = simplify_given(typed)
    if spec.traditional:
        text = "".join(map(to_traditional, spec.form.split(text)))
        given = typed if given != typed else "".join(c if c != simplify(c) else "_" for c in typed)
    return "".join(ours if theirs == "_" else theirs for ours, theirs in zip(text, given, strict=False))


def broken_rules(spec: Spec, text: str) -> list[str]:
    if not spec.fixed or spec.level == "none":
        return []
    verdict = check(spec.form.split(text), spec.level, spec.book, spec.form)
    faults = verdict.faults
    if spec.form.opposed:  # the second line mirrors the first, faults and all
        faults = [fault for fault in faults if spec.form.starts[fault.line - 1] + fault.position - 1 in spec.fixed]
    return [f"Your characters are kept, but break a rule: {f.rule} in line {f.line}. {f.message}" for f in faults]
