"""Judging a couplet (对联): its endings, its opposed tones and its repeats."""

from functools import cache

from poetgen.language import _
from poetgen.text.verse import GAP
from poetgen.verse.check_regulated import judge_pair
from poetgen.verse.form import Form
from poetgen.verse.parallelism import FUNCTION_WORDS
from poetgen.verse.verdict import Verdict

_OTHER = {"P": "Z", "Z": "P"}


def judge_couplet(verdict: Verdict, form: Form, level: str) -> None:
    upper, lower = form.opposed[-1]
    swapped = (verdict.tones[upper][-1][1], verdict.tones[lower][-1][1]) == ("P", "Z")
    if swapped:
        message = _("The upper line must end oblique (仄) and the lower level (平); exchange the two.")
        verdict.faults.append(verdict.finding("落脚", form.end(upper), message))
    if len(form.opposed) == 1 and form.lengths[0] in (5, 7):
        judge_pair(verdict, level, swapped)
    else:
        _judge_clauses(verdict, form, "PZ" if swapped else "ZP")
    for line in range(lower + 1, len(form.lengths)):  # a 横批 is free
        verdict.compare(line, "." * form.lengths[line])
    _judge_repeats(verdict, form)


@cache
def _divisions(length: int, threes: int = 2) -> list[tuple[int, ...]]:
    """The ways to divide a clause into feet of two and a few of three, as the columns at which the feet end."""
    if length <= 3:
        return [(length - 1,)] if length < 3 or threes else []
    last_feet = [(2, threes), (3, threes - 1)] if threes and length > 4 else [(2, threes)]
    return [(*before, length - 1) for foot, left in last_feet for before in _divisions(length - foot, left)]


def _judge_clauses(verdict: Verdict, form: Form, endings: str) -> None:
    """The checker cannot hear where the feet fall, so it takes the division with the fewest faults."""
    patterns = [["."] * length for length in form.lengths[: 2 * len(form.opposed)]]
    for upper, lower in form.opposed:
        above, below = ([listed for _, listed in verdict.tones[line]] for line in (upper, lower))
        alike = {column for column, tones in enumerate(above) if len(tones) == 1 and tones == below[column]}
        for column in min(_divisions(len(above)), key=lambda feet: len(alike.intersection(feet))):
            patterns[lower][column] = _OTHER.get(above[column], ".")
    for line, tone in zip(form.opposed[-1], endings, strict=True):
        patterns[line][-1] = tone
    for line, pattern in enumerate(patterns):
        verdict.compare(line, "".join(pattern))


def _judge_repeats(verdict: Verdict, form: Form) -> None:
    half, text = form.starts[len(form.opposed)], verdict.text
    upper, lower = text[:half], text[half : 2 * half]
    free = FUNCTION_WORDS + GAP
    for index in range(half):
        for own, other, offset in ((upper, lower, half), (lower, upper, 0)):
            first = own.index(own[index])
            if own[index] not in free and other[first] != other[index] and GAP not in (other[first], other[index]):
                repeated, answer = verdict.written(half - offset + index), verdict.written(offset + first)
                message = _(
                    "The other line repeats {repeated} here, so this one must repeat {answer}.",
                    repeated=repeated,
                    answer=answer,
                )
                verdict.faults.append(verdict.finding("重字", offset + index, message))
        if lower[index] in upper and lower[index] not in free:
            message = _(
                "{character} is in both lines; only function words may be.", character=verdict.written(half + index)
            )
            verdict.faults.append(verdict.finding("重字", half + index, message))
