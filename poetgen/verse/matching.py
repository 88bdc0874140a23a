"""How near a poem's lines are to a form's, and how strongly its sounds point to one tune among many."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from math import log

from poetgen.verse.form import Form
from poetgen.verse.verdict import Verdict

Lengths = tuple[int, ...]

# Log odds, against a poem in some other tune: (when the poem agrees, when it does not).
_FIRM_TONE, _USUAL_TONE, _RHYME = (0.6, -2.2), (0.5, -1.2), (1.5, -1.5)
_SAME_BREAK, _MISFIT, _WRONG_LENGTH = 0.8, -3.0, -7.0


def _bits(ends: Iterable[int]) -> int:
    return sum(1 << end for end in ends)


@lru_cache(maxsize=4096)
def _breaks(form: Form) -> tuple[int, int, int]:
    """As bits: all of its breaks, those that are more than a pause (、), and its rhymes."""
    ends = list(enumerate(form.starts[1:]))
    firm = [(line, end) for line, end in ends if form.marks[line] != "、"]
    rhymes = [end for line, end in firm if form.rhymes[line] and line not in form.optional_rhymes]
    return _bits(form.starts[1:]), _bits(end for _, end in firm), _bits(rhymes)


def misfit(form: Form, lengths: Lengths) -> float:
    """Editions of 词 differ on the pauses inside a sentence, but seldom on where the rhymes fall."""
    if len(lengths) == 1:  # typed without punctuation
        return 0.0
    theirs, (every, firm, rhymes) = _bits(accumulate(lengths)), _breaks(form)
    return (rhymes & ~theirs).bit_count() + (firm & ~theirs).bit_count() / 3 + (theirs & ~every).bit_count() / 2


def takes(form: Form, lengths: Lengths) -> bool:
    """Whether the lines can be the form's, with some marks left out or, in a tune, moved."""
    if sum(lengths) != form.size:
        return False
    if form.tune:
        return misfit(form, lengths) <= 1 + len(form.lengths) / 5
    return set(accumulate(lengths)) <= set(form.starts)


def wrong_lines(lengths: Lengths, right: Lengths) -> int:
    return sum(has != needs for has, needs in zip(lengths, right, strict=True))


def mended(form: Form, lengths: Lengths) -> Lengths | None:
    """The lengths that the writer probably meant, if a slip or two makes all the difference."""
    missing = form.size - sum(lengths)
    if form.tune and 0 < abs(missing) <= 2 and len(lengths) > 2:  # one slip, wherever the marks are
        options = (
            (*lengths[:at], has + missing, *lengths[at + 1 :]) for at, has in enumerate(lengths) if has > -missing
        )
        best = min(options, key=lambda option: misfit(form, option), default=None)
        if best and misfit(form, best) <= len(form.lengths) / 8:
            return best
    if len(lengths) == len(form.lengths) > 1:
        slips = [abs(has - needs) for has, needs in zip(lengths, form.lengths, strict=True) if has != needs]
        few = 2 * len(slips) <= len(lengths) and len(slips) <= max(2, len(lengths) // 4)
        if slips and few and (max(slips) <= 2 or (len(slips) == 1 and len(lengths) >= 4)):
            return form.lengths
    return None


def evidence(verdict: Verdict, form: Form, lengths: Lengths) -> float:
    """The log odds that the poem is in this tune. `lengths` are its lines', once mended."""
    score = log(1 + form.poems) + _MISFIT * misfit(form, lengths)
    score += _SAME_BREAK * (_bits(accumulate(lengths)) & _breaks(form)[0]).bit_count()
    for start, length, tones in zip(accumulate((0, *lengths)), lengths, verdict.tones, strict=False):
        if len(lengths) == 1:  # the verdict has cut it into lines
            tones = [each for line in verdict.tones for each in line]
        if len(tones) != length:
            score += _WRONG_LENGTH
            continue
        for wanted, (used, _) in zip(form.tones[start : start + length], tones, strict=True):
            if wanted != "." and len(used) == 1:
                score += (_FIRM_TONE if wanted.isupper() else _USUAL_TONE)[used != wanted.upper()]
    strays = sum(fault.rule == "出韵" for fault in verdict.faults)
    rhymed = len(verdict.rhymes) - len(set(form.rhymes) - {0})  # the first of a group agrees with anything
    return score + _RHYME[0] * (rhymed - strays) + _RHYME[1] * strays
