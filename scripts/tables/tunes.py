"""Derive the tunes (词牌) from the corpus, into data/prosody/tunes.tsv. Build the books first.

python -m scripts.tables.tunes
"""

from collections import Counter, defaultdict
from difflib import SequenceMatcher
from itertools import accumulate, combinations

from poetgen.corpus.loading import load_corpus
from poetgen.corpus.records import CI, CleanPoem
from poetgen.paths import DATA
from poetgen.verse.books import find_book

MIN_POEMS = 25
FIRM, CUSTOMARY = 0.97, 0.86  # share of poems with the same tone at a position
RHYMING = 0.5  # share of poems in which two lines rhyme; about 0.12 by chance
ECHO = 0.6

# Other names that the corpus does not tie to their tune. Model-labelled.
ALIASES = {
    "浣溪沙": "浣溪纱 减字浣溪沙", "念奴娇": "酹江月 百字令 壶中天 大江东去 百字谣", "贺新郎": "贺新凉 金缕曲 乳燕飞",
    "蝶恋花": "凤栖梧 鹊踏枝", "菩萨蛮": "重叠金 菩萨鬘", "望江南": "江南好 梦江南", "江城子": "江神子",
    "忆秦娥": "秦楼月", "南歌子": "南柯子", "浪淘沙": "浪淘沙令 卖花声", "采桑子": "丑奴儿 罗敷媚",
    "玉楼春": "木兰花 木兰花令", "相见欢": "乌夜啼", "鹧鸪天": "思佳客", "减字木兰花": "减兰 减字木兰",
    "卜算子": "缺月挂疏桐", "如梦令": "宴桃源 忆仙姿", "齐天乐": "台城路", "摸鱼儿": "摸鱼子", "唐多令": "糖多令",
    "桃源忆故人": "虞美人影", "摊破浣溪沙": "山花子", "阮郎归": "醉桃源", "醉落魄": "一斛珠", "诉衷情": "诉衷情令",
    "霜天晓角": "霜天晓月", "渔歌子": "渔父 渔父词", "高阳台": "庆春泽", "桂枝香": "疏帘淡月",
}  # fmt: skip
# Characters before each stanza break, where the halves are too unlike for `stanza_ends` to find it. Model-labelled.
STANZA_BREAKS: dict[str, tuple[int, ...]] = {"调笑令": ()}
# Tunes best known in one stanza, which the Song corpus has only doubled.
HALVES = {"忆江南": "望江南"}

BOOK = find_book("词林正韵")


def group_by_tune(poems: list[CleanPoem]) -> dict[str, list[CleanPoem]]:
    """The corpus writes another name as 别名・正名."""
    standard = {alias: name for name, aliases in ALIASES.items() for alias in aliases.split()} | HALVES
    groups: dict[str, list[CleanPoem]] = defaultdict(list)
    for poem in poems:
        name = poem.tune.split("・")[-1]
        groups[standard.get(name, name)].append(poem)
    return groups


def corpus_aliases(name: str, poems: list[CleanPoem]) -> list[str]:
    """A name that extends the tune's own (摊破…, …慢) is a related tune, not an alias."""
    counts = Counter(alias for poem in poems for alias in poem.tune.split("・")[:-1])
    related = [alias for alias in counts if len(set(alias) & set(name)) > 1 and alias != f"{name}令"]
    return [alias for alias, count in counts.most_common() if count >= 3 and alias not in related]


def rhyme_groups(poems: list[CleanPoem]) -> list[int]:
    ends = [[{reading.rhyme for reading in BOOK.readings(line[-1])} for line in poem.lines] for poem in poems]
    count = len(ends[0])
    leader = list(range(count))
    for first, second in combinations(range(count), 2):
        if leader[second] == second and sum(bool(of[first] & of[second]) for of in ends) >= RHYMING * len(poems):
            leader[second] = leader[first]
    closing = [sum(poem.marks[line] == "。" for poem in poems) >= len(poems) / 2 for line in range(count)]
    leaders = [line if closed else -1 for line, closed in zip(leader, closing, strict=True)]
    shared = [line for line in dict.fromkeys(leaders) if line >= 0 and leaders.count(line) > 1]
    return [shared.index(line) + 1 if line in shared else 0 for line in leaders]


def line_tones(lines: list[str], rhymes: bool) -> str:
    pattern = ""
    for column in zip(*(BOOK.tones_in_line(line) for line in lines), strict=True):
        votes = Counter(used for used, _ in column if len(used) == 1)
        tone, count = votes.most_common(1)[0] if votes else (".", 0)
        share = count / (votes.total() + 0.5)  # a small sample is never quite sure
        pattern += tone if share >= FIRM else tone.lower() if share >= CUSTOMARY else "."
    return pattern[:-1] + tone if rhymes else pattern


def stanza_ends(name: str, lengths: tuple[int, ...], groups: list[int]) -> list[int]:
    """The break after a rhyme that makes the two halves most alike, in length and in their lines."""
    ends = list(accumulate(lengths))
    if name in STANZA_BREAKS:
        return [ends.index(size) + 1 for size in STANZA_BREAKS[name]]

    def likeness(split: int) -> float:
        halves = lengths[:split], lengths[split:]
        return SequenceMatcher(None, *halves).ratio() - 3 * abs(sum(halves[0]) - sum(halves[1])) / ends[-1]

    splits = [line + 1 for line in range(len(lengths) - 1) if groups[line]]
    return [max(splits, key=likeness)] if ends[-1] >= 36 else []


def derive(name: str, poems: list[CleanPoem]) -> list[str]:
    lengths = tuple(map(len, poems[0].lines))
    groups = rhyme_groups(poems)
    written = []
    for line, group in enumerate(groups):
        tones = line_tones([poem.lines[line] for poem in poems], bool(group))
        echoes = line and sum(poem.lines[line - 1].endswith(poem.lines[line]) for poem in poems) >= ECHO * len(poems)
        mark = Counter(poem.marks[line] for poem in poems).most_common(1)[0][0]
        written.append(f"{tones}{group or ''}{'=' if echoes else ''}{mark}")
    breaks = [0, *stanza_ends(name, lengths, groups), len(lengths)]
    return ["".join(written[start:end]) for start, end in zip(breaks, breaks[1:], strict=False)]


def main() -> None:
    usual = {}
    for name, poems in group_by_tune([poem for poem in load_corpus().poems if poem.kind == CI]).items():
        shape, count = Counter(tuple(map(len, poem.lines)) for poem in poems).most_common(1)[0]
        if count >= MIN_POEMS:
            usual[name] = [poem for poem in poems if tuple(map(len, poem.lines)) == shape]
    taken = {*usual, *HALVES, *" ".join(ALIASES.values()).split()}
    lines = ["# name, aliases, then each stanza; docs/verse.md explains the notation"]
    for name, poems in sorted(usual.items(), key=lambda item: -len(item[1])):
        found = [alias for alias in corpus_aliases(name, poems) if alias not in taken]
        taken.update(found)
        stanzas = derive(name, poems)
        lines.append("\t".join([name, " ".join(ALIASES.get(name, "").split() + found), *stanzas]))
        lines += [f"{half}\t\t{stanzas[0]}" for half, whole in HALVES.items() if whole == name]
    (DATA / "prosody" / "tunes.tsv").write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(f"{len(lines) - 1} tunes")


if __name__ == "__main__":
    main()
