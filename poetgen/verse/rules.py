"""The rule tables of regulated verse (近体诗), shared by the checker and the masks.

P is level (平), Z is oblique (仄), and `.` is either. Capital line types end level, and rhyme.
"""

from poetgen.errors import PoetgenError
from poetgen.language import _

LEVELS = ("strict", "standard", "none")

_STRICT = {"a": (".ZPPZ",), "B": ("PP.ZP", ".PPZP"), "b": (".PPZZ", "PPZPZ"), "A": (".ZZPP",)}
_STANDARD = {"a": (".ZZPZ",), "b": ("PPZZZ",)}
_FRONT = {"a": ".P", "A": ".P", "b": ".Z", "B": ".Z"}

RESCUE = (".Z.ZZ", ".PPZP")  # 拗救 across a couplet: an a line, and the B line that makes up for it
LONE_LEVEL = "ZPZZP"  # 孤平
ORDERS = ("aBbAaBbA", "ABbAaBbA", "bAaBbAaB", "BAaBbAaB")
NEIGHBOURS = ("东冬", "江阳", "支微齐佳灰", "鱼虞", "真文元寒删先", "萧肴豪", "歌麻", "庚青蒸", "侵覃盐咸")
# The parts of 词林正韵 whose endings had merged in Song speech, so that poets often rhymed them together.
MERGED_PARTS = (
    ("第六部", "第十一部", "第十三部"),
    ("第七部", "第十四部"),
    ("第十五部", "第十六部"),
    ("第十七部", "第十八部", "第十九部"),
)


def orders_of(lines: int) -> tuple[str, ...]:
    """The four orders, cut or continued to that many lines. After the first line, the types go round in fours."""
    return tuple((order[0] + order[1:5] * (lines // 4 + 1))[:lines] for order in ORDERS)


def widen(pattern: str, line_type: str, length: int) -> str:
    """A five-character pattern, for a line of five or seven."""
    return _FRONT[line_type] + pattern if length == 7 else pattern


def line_patterns(line_type: str, length: int, level: str) -> tuple[str, ...]:
    patterns = _STRICT[line_type] + (_STANDARD.get(line_type, ()) if level == "standard" else ())
    return tuple(widen(pattern, line_type, length) for pattern in patterns)


def rescue_patterns(length: int) -> tuple[str, str]:
    return widen(RESCUE[0], "a", length), widen(RESCUE[1], "B", length)


def pattern_name(first_type: str, length: int) -> str:
    """A poem's pattern is named for its second character and for whether its first line rhymes."""
    opening = "平" if line_patterns(first_type, length, "strict")[0][1] == "P" else "仄"
    return f"{opening}起{'入韵' if first_type.isupper() else '不入韵'}"


def find_order(name: str, length: int) -> str:
    """By its line types (a, aBbA), or by its name (仄起不入韵, 仄起首句不入韵, 仄起仄收)."""
    plain = (
        name.replace("首句", "").replace("式", "").replace("押", "入").replace("平收", "入韵").replace("仄收", "不入韵")
    )
    for order in ORDERS:
        if plain in (order[0], order[:4], order, pattern_name(order[0], length)):
            return order
    choices = ", ".join(f"{order[:4]} ({pattern_name(order[0], length)})" for order in ORDERS)
    raise PoetgenError(_("There is no pattern {name}. Use one of: {choices}.", name=name, choices=choices))


def are_neighbours(first: str, second: str) -> bool:
    """Only 平水韵 has neighbouring classes; the other books' names never match."""
    return any(first in list(group) and second in list(group) for group in NEIGHBOURS)


def can_be_word(column: int, length: int, line_length: int) -> bool:
    """A line falls into pairs and a closing three (2 + 2 + 3). A word begins a pair, or ends the line."""
    end = column + length
    return (
        column >= 0 and end <= line_length and (length == 1 or column % 2 == 0 or (length <= 3 and end == line_length))
    )
