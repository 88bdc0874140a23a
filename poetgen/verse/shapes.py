"""The forms that follow from rules rather than from a table: 诗 of every length, and couplets."""

from dataclasses import replace
from functools import lru_cache

from poetgen.text.verse import couplet_marks
from poetgen.verse.form import Form
from poetgen.verse.rules import orders_of

SHORTEST_COUPLET, LONGEST_COUPLET = 4, 30  # characters in each of its two lines
BANNER = 4  # characters in a 横批
_NUMERALS = {5: ("五", "wu"), 7: ("七", "qi")}


def regulated(length: int, lines: int) -> Form:
    """Every couplet but the first and the last is parallel."""
    numeral, pinyin = _NUMERALS[length]
    aliases: tuple[str, ...]
    if lines == 4:
        name, aliases = f"{numeral}绝", (f"{pinyin}jue", f"{numeral}言绝句")
    elif lines == 6:
        name, aliases = f"{numeral}言小律", ()
    elif lines == 8:
        name, aliases = f"{numeral}律", (f"{pinyin}lv", f"{pinyin}lü", f"{numeral}言律诗")
    else:
        name, aliases = f"{numeral}排", (f"{pinyin}pai", f"{numeral}言排律")
    return Form(
        name,
        "regulated",
        (length,) * lines,
        couplet_marks(lines),
        aliases,
        kind=name if lines in (4, 8) else "排律",
        orders=orders_of(lines),
        rhymes=(0, 1) * (lines // 2),
        parallel=tuple((line, line + 1) for line in range(2, lines - 2, 2)),
        keeps_parallel=lines > 8,
    )


def cento(length: int, lines: int) -> Form:
    form = regulated(length, lines)
    return replace(form, name="集句", aliases=("jiju", "集句诗"), variant=form.name, real_lines=True)


def old_style(length: int, lines: int, tone: str) -> Form:
    numeral, pinyin = _NUMERALS[length]
    return Form(
        f"{numeral}古",
        "old-style",
        (length,) * lines,
        couplet_marks(lines),
        (f"{pinyin}gu", f"{numeral}言古诗", f"{numeral}言古风"),
        variant="平韵" if tone == "P" else "仄韵",
        kind="古体",
        tones=("." * (2 * length - 1) + tone) * (lines // 2),
        rhymes=(0, 1) * (lines // 2),
        free_rhyme=True,
    )


def six_character(first_rhymes: bool) -> Form:
    """Three feet a line, alternating in tone."""
    upper, lower = ".Z.P.Z", ".P.Z.P"
    return Form(
        "六绝",
        "six-character",
        (6,) * 4,
        couplet_marks(4),
        ("liujue", "六言绝句", "六言"),
        variant="首句入韵" if first_rhymes else "首句不入韵",
        kind="六绝",
        tones=(lower if first_rhymes else upper) + lower + upper + lower,
        rhymes=(int(first_rhymes), 1, 0, 1),
    )


def single_line(length: int) -> Form:
    """The model writes it as the opening of a 律诗."""
    kind = "五律" if length == 5 else "七律"
    return Form(f"line{length}", "line", (length,), "，", kind=kind, orders=orders_of(1), rhymes=(0,), bare=(0,))


def couplet(clauses: tuple[int, ...]) -> Form:
    """Its lines are the upper line's clauses, then the lower's."""
    count = len(clauses)
    pairs = tuple((clause, count + clause) for clause in range(count))
    return Form(
        "对联",
        "couplet",
        clauses * 2,
        "，。" if count == 1 else ("，" * (count - 1) + "。") * 2,
        ("duilian", "couplet", "楹联", "对子"),
        kind="对联",
        opposed=pairs,
        rhymes=(0,) * (2 * count),
        parallel=pairs,
        keeps_parallel=True,
    )


def verse_couplet(length: int) -> Form:
    """A 对联 of five or seven characters."""
    return replace(couplet((length,)), name=f"couplet{length}", aliases=())


def new_year_couplet(clauses: tuple[int, ...]) -> Form:
    """A 对联, and one more line for the 横批."""
    pair = couplet(clauses)
    return replace(
        pair,
        name="春联",
        aliases=("chunlian",),
        kind="春联",
        occasion="春节",
        lengths=(*pair.lengths, BANNER),
        marks=pair.marks + "。",
        rhymes=(*pair.rhymes, 0),
        bare=(len(pair.lengths),),
    )


def _opening_couplet(length: int) -> Form:
    """Two lines that both rhyme, which is how a poem may begin."""
    rhymed = replace(verse_couplet(length), variant="首联", writable=False, orders=("AB", "BA"), rhymes=(0, 1))
    return replace(rhymed, opposed=(), parallel=())


def _clauses(lengths: tuple[int, ...]) -> tuple[int, ...]:
    """Of each line, if these are a couplet's lengths."""
    half = lengths[: len(lengths) // 2]
    return half if half * 2 == lengths and SHORTEST_COUPLET <= sum(half) <= LONGEST_COUPLET else ()


@lru_cache(maxsize=512)
def with_shape(lengths: tuple[int, ...]) -> tuple[Form, ...]:
    """The forms above that have these lines, but for 集句. Among variants, the default comes first."""
    forms = []
    length, count = lengths[0], len(lengths)
    if set(lengths) in ({5}, {7}):
        if count == 1:
            forms.append(single_line(length))
        elif count == 2:
            forms += [verse_couplet(length), _opening_couplet(length)]
        elif count % 2 == 0:
            forms += [regulated(length, count), old_style(length, count, "Z"), old_style(length, count, "P")]
    if lengths == (6,) * 4:
        forms += [six_character(first_rhymes=False), six_character(first_rhymes=True)]
    if clauses := _clauses(lengths):
        forms.append(couplet(clauses))
    if lengths[-1] == BANNER and (clauses := _clauses(lengths[:-1])):
        forms.append(new_year_couplet(clauses))
    return tuple(forms)
