"""A generated poem."""

import re
from dataclasses import dataclass, field
from typing import Any

from poetgen.language import _
from poetgen.spec import Spec
from poetgen.subjects.titles import naming_word
from poetgen.text.script import simplify
from poetgen.text.traditional import to_traditional
from poetgen.verse.form import Form
from poetgen.verse.judging import judge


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
    variant: str | None = None  # of the form
    title: str = ""  # the user's, or a fitting one
    occasion: str = ""
    mood: str = ""
    notes: list[str] = field(default_factory=list)  # rules that the user's own characters break
    sources: list[dict[str, str]] = field(default_factory=list)  # of each line of a 集句
    details: dict[str, Any] = field(default_factory=dict)  # the strategy's own figures: key, penalty, group, weight

    def __str__(self) -> str:
        return self.text

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "details"} | self.details


def display(spec: Spec, text: str) -> str:
    """The text, or a prefix of it, in the script that was asked for. The user's characters stay as typed."""
    own = dict(spec.typed)
    for target, source in spec.form.echoed_positions().items():
        if source in own:
            own.setdefault(target, own[source])
    for start, line in zip(spec.form.starts, spec.form.split(text), strict=False):
        for word, typed in spec.typed_keywords.items():
            for found in re.finditer(word, line):
                own = dict(enumerate(typed, start + found.start())) | own
    if spec.traditional:
        text = "".join(map(to_traditional, spec.form.split(text)))
    return "".join(own.get(position, character) for position, character in enumerate(text))


def poem_title(spec: Spec, text: str) -> str:
    """`text` is in the model's script."""
    if spec.shown_title:
        return spec.shown_title
    start = naming_word(spec.form.split(text))
    return display(spec, text)[start : start + 2]


def heading(form: Form, title: str, traditional: bool) -> str:
    """What stands above a poem: for a 词, the tune and then the title."""
    tune = to_traditional(form.tune) if traditional else form.tune
    return f"{tune}·{title}" if tune and not simplify(title).startswith(form.tune) else title


def broken_rules(spec: Spec, text: str) -> list[str]:
    if not spec.fixed or spec.level == "none":
        return []
    verdict = judge(spec.form.split(text), spec.form, spec.level, spec.book)
    faults = verdict.faults
    if spec.form.opposed:  # the second line mirrors the first, faults and all
        faults = [fault for fault in faults if spec.form.starts[fault.line - 1] + fault.position - 1 in spec.fixed]
    return [
        _(
            "Your characters are kept, but break a rule: {rule} in line {line}. {message}",
            rule=f.rule,
            line=f.line,
            message=f.message,
        )
        for f in faults
    ]
