"""Find the form that a poem is in, or is nearest to, and judge it."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from poetgen.language import _
from poetgen.verse.books import Book, find_book
from poetgen.verse.form import Form
from poetgen.verse.forms import BUILT_IN, REGULATED, all_variants, variants
from poetgen.verse.judging import judge, judge_around, unjudged
from poetgen.verse.matching import Lengths, evidence, mended, misfit, takes, wrong_lines
from poetgen.verse.shapes import BANNER, with_shape
from poetgen.verse.verdict import Finding, Verdict

_CONVINCING = 0.28  # of evidence for a tune, for each character of the poem
_COMMON = 5  # poems; a variant with fewer may itself be a slip of the corpus
_MOST_SLIPPED = 4  # characters
_VERSE_PAIRS = ((5, 5), (7, 7))


class _Trial(NamedTuple):
    verdict: Verdict
    form: Form
    lengths: Lengths  # of the poem's lines, once mended

    @property
    def evidence(self) -> float:
        return evidence(self.verdict, self.form, self.lengths)

    @property
    def blame(self) -> float:
        """Of two variants, the one with less is the poem's."""
        customs = sum(note.rule in ("入声", "叠句") for note in self.verdict.notes)
        return len(self.verdict.faults) + misfit(self.form, self.lengths) / 2 + customs / 4


class _Poem:
    def __init__(self, lines: Sequence[str], level: str, book: Book | None) -> None:
        self.lines, self.level, self.book = lines, level, book
        self.lengths = tuple(map(len, lines))

    def exactly(self, forms: Iterable[Form]) -> list[_Trial]:
        fitting = (form for form in forms if takes(form, self.lengths))
        return [_Trial(judge(self.lines, form, self.level, self.book), form, self.lengths) for form in fitting]

    def nearly(self, forms: Iterable[Form]) -> list[_Trial]:
        return [self.around(form, lengths) for form in forms if (lengths := mended(form, self.lengths))]

    def uncut(self, forms: Iterable[Form]) -> list[_Trial]:
        """With no marks and a character too few or too many, the slip is wherever the other lines come out regular."""
        trials = []
        for form in forms:
            extra = self.lengths[0] - form.size
            if len(self.lines) > 1 or abs(extra) != 1 or form not in REGULATED:
                continue
            for slipped in range(len(form.lengths)):
                cuts = [start + (extra if line > slipped else 0) for line, start in enumerate(form.starts)]
                lines = [self.lines[0][start:end] for start, end in pairwise(cuts)]
                trials.append(_Poem(lines, self.level, self.book).around(form, form.lengths))
        return [trial for trial in trials if len(trial.verdict.faults) <= 2 and not trial.verdict.has_fault("古体")]

    def around(self, form: Form, lengths: Lengths) -> _Trial:
        return _Trial(judge_around(self.lines, lengths, form, self.level, self.book), form, lengths)

    def shapes_near(self) -> list[Form]:
        """The forms with as many lines, all of one length or in two like halves."""
        count, lengths = len(self.lengths), self.lengths
        halves = [lengths[: count // 2] * 2, lengths[count // 2 : count // 2 * 2] * 2]
        shapes = [(length,) * count for length in (5, 7, 6)] + [half + (BANNER,) * (count % 2) for half in halves]
        return [form for shape in dict.fromkeys(shapes) for form in with_shape(shape)]

    def refused(self, fault: Finding, form: Form | None = None) -> Verdict:
        verdict = unjudged(self.lines, self.book or find_book(form.default_book if form else "平水韵"))
        verdict.faults.append(fault)
        return verdict


def check(
    lines: Sequence[str],
    level: str = "standard",
    book: Book | None = None,
    form: Form | None = None,
    hint: Form | None = None,
    any_variant: bool = True,
) -> Verdict:
    """Against `form`, or else against the form that fits best, which is `hint` if its shape does.

    `form` stands for all its variants and lengths, unless `any_variant` is False.
    """
    poem = _Poem(lines, level, book)
    if form:
        forms = _namesakes(poem, form) if any_variant else [form]
        return _against(poem, forms, form)
    if hint and (trials := poem.exactly(_namesakes(poem, hint))):
        return _best(trials).verdict
    trial = _recognise(poem)
    if hint and not (trial and trial.verdict.regular) and (trials := poem.nearly(_namesakes(poem, hint))):
        trial = _best(trials)
    if not trial and (trials := poem.uncut(REGULATED)):
        trial = _best(trials)
    if not trial:
        message = _(
            "The shape is unknown: no form or listed tune has lines of {lengths} characters.",
            lengths=_listed(poem.lengths),
        )
        if set(poem.lengths) in ({5}, {7}):
            message = _(
                "The shape is unknown: 诗 has an even number of lines, and this has {count:,}. Is one missing?",
                count=len(lines),
            )
        return poem.refused(Finding("未知", 1, 1, message))
    return _as_old_style(trial) if trial.verdict.has_fault("古体") else trial.verdict


def _listed(lengths: Lengths) -> str:
    return " ".join(map(str, lengths[:50])) + (" …" if len(lengths) > 50 else "")


def _namesakes(poem: _Poem, form: Form) -> list[Form]:
    if form.tune:
        return variants(form)
    size = sum(poem.lengths)
    unmarked = [each for length in (5, 7) if size % length == 0 for each in with_shape((length,) * (size // length))]
    halved = with_shape((size // 2,) * 2) if len(poem.lengths) == 1 else ()
    shaped = [*with_shape(poem.lengths), *poem.shapes_near(), *unmarked, *halved]
    return list(dict.fromkeys([*(each for each in shaped if each.name == form.name), *variants(form)]))


def _best(trials: list[_Trial]) -> _Trial:
    return min(trials, key=lambda trial: trial.blame)


def _against(poem: _Poem, forms: list[Form], named: Form) -> Verdict:
    if trials := poem.exactly(forms) or poem.nearly(forms) or poem.uncut(forms):
        return _best(trials).verdict
    if as_many := [form for form in forms if len(form.lengths) == len(poem.lengths)]:
        form = min(as_many, key=lambda form: wrong_lines(poem.lengths, form.lengths))
        return poem.around(form, form.lengths).verdict
    if as_long := [form for form in forms if form.tune and form.size == sum(poem.lengths)]:
        return min((judge(poem.lines, form, poem.level, poem.book) for form in as_long), key=lambda v: len(v.faults))
    pairs = enumerate(zip(poem.lengths, named.lengths, strict=False), 1)
    line = next((number for number, (has, needs) in pairs if has != needs), min(len(poem.lines), len(named.lengths)))
    message = _(
        "Its lines have {lengths} characters; {name} has {wanted}.",
        lengths=_listed(poem.lengths),
        name=named.name,
        wanted=_listed(named.lengths),
    )
    return poem.refused(Finding("句式", line, 1, message), named)


def _recognise(poem: _Poem) -> _Trial | None:
    shaped = with_shape(poem.lengths)
    shi = poem.exactly(_shi(shaped) or _shi(BUILT_IN))
    nearest = _best(shi) if shi else None
    if nearest and nearest.verdict.regular and nearest.form in BUILT_IN:
        return nearest
    couplets = poem.exactly(form for form in shaped if form.opposed)
    if len(poem.lines) == 2 and (shi or couplets):
        return _best(shi + couplets)
    if nearest and nearest.form in REGULATED and nearest.lengths == nearest.form.lengths:
        return _instead_of_regulated(poem, nearest, couplets)
    slips = [] if nearest else [each for each in poem.nearly(_shi(poem.shapes_near())) if _is_slip(poem, each)]
    slip = _best(slips) if slips else None
    if slip and slip.form in REGULATED and len(slip.verdict.faults) == 1:
        return slip

    rival = nearest or slip
    size = sum(poem.lengths)
    tune = _likeliest(poem, [form for form in all_variants() if abs(form.size - size) <= _MOST_SLIPPED])
    if tune and _is_convincing(tune) and (not rival or _beats(tune, rival)):
        return tune
    for couplet in couplets:
        if _is_couplet(couplet) and (not nearest or couplet.verdict.regular):
            return couplet
    if not nearest and tune and tune.form.lengths == poem.lengths:  # a learner's attempt, with many faults
        return tune
    return rival or next((each for each in couplets if _looks_paired(each)), None) or _nearest_couplet(poem)


def _instead_of_regulated(poem: _Poem, shi: _Trial, couplets: list[_Trial]) -> _Trial:
    """A faulty 七律 is not a better 词 just because a tune has its shape and looser tones."""
    if len(poem.lines) == 8 and (shi.verdict.has_fault("古体") or len(shi.verdict.faults) > 3):
        trials = poem.exactly(_oblique_tunes(poem.lengths))
        tune = _choose(trials) if trials else None
        if tune and len(tune.verdict.faults) <= 1 and _is_convincing(tune):
            return tune
    return next((trial for trial in couplets if trial.verdict.regular and _is_couplet(trial)), shi)


@lru_cache(maxsize=2)
def _oblique_tunes(lengths: Lengths) -> list[Form]:
    return [form for form in all_variants() if form.lengths == lengths and _rhymes_oblique(form)]


def _rhymes_oblique(form: Form) -> bool:
    return any(form.rhyme_tone(line) == "Z" for line, group in enumerate(form.rhymes) if group)


def _shi(forms: Iterable[Form]) -> list[Form]:
    """Old-style verse is what is left when these fail."""
    plain = (form for form in forms if not form.free_rhyme and not form.real_lines)
    return [form for form in plain if not form.opposed or form.lengths in _VERSE_PAIRS]


def _likeliest(poem: _Poem, tunes: Sequence[Form]) -> _Trial | None:
    """A slip may be likelier than a rare variant."""
    trials = poem.exactly(tunes)
    if not any(trial.form.poems >= _COMMON and trial.verdict.regular for trial in trials):
        trials += poem.nearly(tunes)
    return _choose(trials) if trials else None


def _choose(trials: list[_Trial]) -> _Trial:
    """The evidence chooses the tune, and the faults its variant."""
    ranked = sorted(trials, key=lambda trial: -trial.evidence)
    first = ranked[0]
    return _best([trial for trial in ranked if (trial.form.name, trial.lengths) == (first.form.name, first.lengths)])


def _is_convincing(tune: _Trial) -> bool:
    return tune.evidence >= _CONVINCING * tune.form.size


def _beats(tune: _Trial, shi: _Trial) -> bool:
    faults = len(tune.verdict.faults) - (tune.verdict.has_fault("句式") and shi.verdict.has_fault("句式"))
    if shi.lengths != shi.form.lengths or shi.form not in BUILT_IN:  # marks are missing, or the form is a rare one
        return shi.verdict.has_fault("古体") or len(tune.verdict.faults) <= len(shi.verdict.faults)
    if shi.verdict.has_fault("句式") and not tune.verdict.has_fault("句式"):
        return True
    if len(shi.lengths) <= 4:  # an old-style quatrain is far commoner than any tune of its shape
        return not shi.form.orders and faults == 0
    return _rhymes_oblique(tune.form) and faults <= 1 and (shi.verdict.has_fault("古体") or len(shi.verdict.faults) > 3)


def _is_couplet(trial: _Trial) -> bool:
    unanswered = sum(note.rule == "对仗" for note in trial.verdict.notes)
    return 3 * unanswered < len(trial.form.opposed) and len(trial.verdict.faults) <= 1 + trial.form.size // 16


def _looks_paired(trial: _Trial) -> bool:
    """Two or three unequal clauses, twice over, are seldom anything else."""
    size = trial.form.size
    is_short = len(trial.form.opposed) <= 3 and size <= 32
    return is_short and len(set(trial.lengths)) > 1 and 4 * len(trial.verdict.faults) <= size


def _nearest_couplet(poem: _Poem) -> _Trial | None:
    """One clause has the wrong length. Lines that are all alike are rather a poem that lacks one."""
    trials = poem.nearly(form for form in poem.shapes_near() if form.opposed) if len(set(poem.lengths)) > 1 else []
    trials = [trial for trial in trials if _is_couplet(trial) and wrong_lines(poem.lengths, trial.lengths) == 1]
    return _best(trials) if trials else None


def _is_slip(poem: _Poem, trial: _Trial) -> bool:
    """Where much of the shape differs, the rest must look like the form."""
    wrong = wrong_lines(poem.lengths, trial.lengths)
    if wrong == 1 or 6 * wrong <= len(poem.lengths):
        return True
    enough_left = len(poem.lengths) > 4 or sum(poem.lengths) == trial.form.size  # a mark may be misplaced
    return enough_left and len(trial.verdict.faults) <= wrong + 1 and not trial.verdict.has_fault("古体")


def _as_old_style(trial: _Trial) -> Verdict:
    verdict = trial.verdict
    fault = next(fault for fault in verdict.faults if fault.rule == "古体")
    variant = "仄韵" if fault.line == 2 else "平韵"
    verdict.judged_as = next(form for form in with_shape(trial.form.lengths) if form.variant == variant)
    verdict.variant = "古绝" if len(verdict.lines) == 4 else None
    return verdict
