"""Plain text is divided into the right poems, and none of it goes missing."""

import random
from collections import Counter

import pytest

from poetgen.corpus.readers import parse_entries
from poetgen.text.script import HAN_RUN
from poetgen.text.verse import parse_verse, strip_notes
from tests import layouts
from tests.helpers import ROOT, SPRING_VIEW, STORK_TOWER, WHITE_EMPEROR

JUEJU5, JUEJU7, LVSHI5 = "5555", "7777", "55555555"
# For each file: its poems' titles, authors and line lengths, and the rows that are reported.
FILES = {
    "short_line.txt": (["55545555"], []),
    "titles_without_marks.txt": ([f"登鹳雀楼 {JUEJU5}", f"相思 {JUEJU5}"], []),
    "ci_without_marks.txt": ([JUEJU5, "卜算子 55755575"], []),
    "marks_then_none.txt": ([JUEJU5], []),
    "preface_as_csv.txt": ([JUEJU5] * 2, ["1-2"]),
    "no_blank_row.txt": ([JUEJU7] * 2, []),
    "poem_a_row.txt": ([JUEJU7] * 2, []),
    "two_stanzas.txt": ([LVSHI5], []),
    "four_lines_a_row.txt": ([f"感遇 {LVSHI5}", f"月下独酌 {'5' * 12}"], []),
    "couplet_list.txt": (["77"] * 4, []),
    "pinyin_above.txt": ([f"登鹳雀楼 {JUEJU5}"], []),
    "markdown.txt": ([JUEJU5], []),
    "spaced.txt": ([JUEJU5], []),
    "colon_in_verse.txt": ([JUEJU5], []),
    "heading_like_verse.txt": ([f"枫桥夜泊 张继 {JUEJU7}"], []),
    "translation.txt": ([f"登鹳雀楼 {JUEJU5}"], ["4-8"]),
    "footnote.txt": ([f"登鹳雀楼 王之涣 {JUEJU5}"], ["4"]),
    "long_inline_title.txt": ([f"雪中访友人不遇归途见梅花数枝因成一绝寄之兼呈诸君 {JUEJU5}", f"相思 {JUEJU5}"], []),
    "labelled.txt": ([f"登鸛雀樓 王之渙 {JUEJU5}", f"相思 王維 {JUEJU5}"], []),
    "stanza_circle.txt": (["李之儀 55755576"], []),
    "wrapped_ci.txt": (["满江红 岳飞 4343447735333333677353", "雨霖铃 柳永 4446346534773563448345"], []),
    "nested.json": ([f"相思 {JUEJU5}"], []),
    "para.json": ([f"相思 {JUEJU5}"], []),
    "batch_with_error.jsonl": ([JUEJU5, "error"], []),
}
FIRST, SECOND = STORK_TOWER[:12], STORK_TOWER[12:]
FARMERS = ["春种一粒粟，秋收万颗子。\n四海无闲田，农夫犹饿死。", "锄禾日当午，汗滴禾下土。\n谁知盘中餐，粒粒皆辛苦。"]
TEXTS = {
    f"唐诗三百首\n\n卷一\n\n登鹳雀楼\n王之涣〔唐代〕\n\n{STORK_TOWER}": ([f"登鹳雀楼 王之涣 {JUEJU5}"], ["1-3"]),
    f"{STORK_TOWER}——王之涣《登鹳雀楼》\n{WHITE_EMPEROR}\n——唐·李白": (
        [f"登鹳雀楼 王之涣 {JUEJU5}", f"李白 {JUEJU7}"],
        [],
    ),
    f"悯农二首\n李绅\n其一\n{FARMERS[0]}\n其二\n{FARMERS[1]}": (
        [f"悯农二首 其一 李绅 {JUEJU5}", f"悯农二首 其二 李绅 {JUEJU5}"],
        [],
    ),
    f"悯农二首\n{FARMERS[0]}\n{FARMERS[1]}": ([f"悯农二首 {JUEJU5}", JUEJU5], []),
    f"好的！下面是一首五言绝句：\n\n**《登楼》**\n\n{STORK_TOWER}\n\n希望你喜欢这首诗！": (
        [f"登楼 {JUEJU5}"],
        ["1", "7"],
    ),
    f"{FIRST}\n夕阳依傍着西山慢慢地沉没，滔滔的黄河朝着东海汹涌奔流。\n{SECOND}": ([JUEJU5], ["2"]),
    f"{FIRST}\n仄仄平平仄，平平仄仄平。\n{SECOND}": ([JUEJU5], ["2"]),
    f'"登楼","唐","王之涣","{FIRST}\n{SECOND}"': ([f"登楼 王之涣 {JUEJU5}"], []),
    f"010杜甫：春望\n{SPRING_VIEW}": ([f"春望 杜甫 {LVSHI5}"], []),
    f"{STORK_TOWER}\t登楼\t王之涣": ([f"登楼 王之涣 {JUEJU5}"], []),
    f"| 题目 | 内容 |\n|---|---|\n| 登楼 | {FIRST}<br>{SECOND} |": ([f"登楼 {JUEJU5}"], []),
    f'{{"登楼": "{STORK_TOWER}"}}': ([f"登楼 {JUEJU5}"], []),
    "白日/依山/尽，黄河/入海/流。\n欲穷/千里/目，更上/一层/楼。": ([JUEJU5], []),
    "白日依山尽，黄河入\n海流。欲穷千里目，\n更上一层楼。": ([JUEJU5], []),
    "白日依山尽黄河入海流\n欲穷千里目更上一层楼": ([JUEJU5], []),
    "白日依山尽\n黄河□海流\n□□□□□\n更上一层楼": ([JUEJU5], []),
    "横批：万象更新\n上联：天增岁月人增寿\n下联：春满乾坤福满门": (["774"], []),
    "天增岁月人增寿\n春满乾坤福满门\n万象更新": (["774"], []),
    "天增岁月人增寿，春满乾坤福满门。\n海纳百川，有容乃大；壁立千仞，无欲则刚。": (["77", "4444"], []),
    "今天天气真是好，我和朋友去爬山。\n山上风景美如画，大家玩的很开心。": ([JUEJU7], []),
    f"【原文】\n{FIRST}\n{SECOND}\n【注解】：\n1、依：依傍。\n\n《春望》\n{SPRING_VIEW}": (
        [JUEJU5, f"春望 {LVSHI5}"],
        ["4-5"],
    ),
    f"寄友:{WHITE_EMPEROR}\n题西林寺壁:{STORK_TOWER}": ([f"寄友 {JUEJU7}", f"题西林寺壁 {JUEJU5}"], []),
    "春望\n\n" + SPRING_VIEW.replace("，", "\n").replace("。", "\n\n"): ([f"春望 {LVSHI5}"], []),
    "上联,下联\n天增岁月人增寿,春满乾坤福满门\n书山有路勤为径,学海无涯苦作舟": (["77", "77"], []),
    "相思,红豆生南国,春来发几枝,愿君多采撷,此物最相思": ([f"相思 {JUEJU5}"], []),
    "如梦令\n序：雨后作。\n昨夜雨疏风骤，浓睡不消残酒。试问卷帘人，却道海棠依旧。知否，知否，应是绿肥红瘦。": (
        ["如梦令 6656226"],
        ["2"],
    ),
    "上联：天增岁月人增寿 下联：春满乾坤福满门 横批：万象更新": (["774"], []),
    "【上联】天增岁月人增寿【下联】春满乾坤福满门【横批】万象更新": (["774"], []),
    "上联 天增岁月人增寿\n下联 春满乾坤福满门\n横批 万象更新": (["774"], []),
    "1、天增岁月人增寿，春满乾坤福满门。横批：万象更新\n2、爆竹声中辞旧岁 梅花香里报新春（横批：辞旧迎新）": (
        ["774"] * 2,
        [],
    ),
    f"{STORK_TOWER} {WHITE_EMPEROR}": ([JUEJU5, JUEJU7], []),
    f"登楼\n王之涣\n2024年10月1日\n{STORK_TOWER}": ([f"登楼 王之涣 {JUEJU5}"], []),
    "白日依山尽……黄河入海流……欲穷千里目……更上一层楼……": ([JUEJU5], []),
    "人生若只如初见，何事秋风悲画扇。等闲变却故人心，却道故人心易变。\n"
    "骊山语罢清宵半，泪雨霖铃终不怨。何如薄幸锦衣郎，比翼连枝当日愿。": ([JUEJU7 * 2], []),
    "学而时习之，不亦说乎？": (["54"], []),
    "\n\n".join([STORK_TOWER, STORK_TOWER.replace("流", "秋").replace("楼", "舟"), STORK_TOWER]): ([JUEJU5] * 3, []),
}


def read(text):
    remarks = []
    return list(parse_entries(text, "file", remarks=remarks)), remarks


def outline(text):
    entries, remarks = read(text)
    poems = []
    for entry in entries:
        lines = () if entry.error else parse_verse(entry.text, keep_gaps=True).lines
        shape = "".join(str(len(line)) for line in lines) or "error"
        poems.append(" ".join(filter(None, [entry.title, entry.author, shape])))
    return poems, [remark.source.removeprefix("file:") for remark in remarks]


def characters(*texts):
    return Counter("".join(HAN_RUN.findall("".join(texts))))


def missing(text, entries, remarks):
    kept = (field for entry in entries for field in entry._replace(source=""))
    # A dynasty is recorded as 唐, however it was written.
    return characters(text.replace("唐代", "唐")) - characters(*kept, *(remark.text for remark in remarks))


@pytest.mark.parametrize("name", FILES)
def test_files(name):
    assert outline((ROOT / "tests/inputs" / name).read_text(encoding="utf-8")) == FILES[name]


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
def test_texts(text):
    assert outline(text) == TEXTS[text]


def test_poems_come_back_from_any_layout_and_no_character_is_lost():
    rng = random.Random(0)
    poems = layouts.poems(rng)
    right = total = 0
    for _ in range(600):
        layout, chosen = layouts.Layout.random(rng), rng.sample(poems, rng.choice([1, 2, 3, 5, 8]))
        text = layout.write(chosen)
        entries, remarks = read(text)
        assert not missing(text, entries, remarks), text
        found = [(HAN_RUN.findall(strip_notes(entry.text)), entry.title, entry.author) for entry in entries]
        right += sum(layout.expected(poem) in found for poem in chosen)
        total += len(chosen)
    assert right >= 0.99 * total


def test_no_character_is_lost_from_a_jumble():
    rng = random.Random(0)
    texts = [path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("tests/inputs/*.txt"))]
    rows = [row for text in (*texts, *TEXTS) if not text.startswith(("{", "|", "上联,")) for row in text.split("\n")]
    for _ in range(500):
        chosen = [
            row[rng.randrange(3) :] if rng.random() < 0.2 else row for row in rng.choices(rows, k=rng.randint(1, 9))
        ]
        text = "".join(row + rng.choice(["\n", "\n", "\n\n", " "]) for row in chosen)
        assert not missing(text, *read(text)), text


@pytest.mark.parametrize("between", ["\n", " "])
def test_a_line_of_the_wrong_length_stays_in_its_poem(between):
    rng = random.Random(0)
    for poem in (ROOT / "data/held_out_sample.txt").read_text(encoding="utf-8").split():
        lines = HAN_RUN.findall(poem)
        for index, line in enumerate(lines):
            at = rng.randrange(len(line))
            typed = [*lines[:index], line[:at] + line[at + 1 :], *lines[index + 1 :]]
            entries, _ = read(between.join(typed))
            assert [HAN_RUN.findall(entry.text) for entry in entries] == [typed]


def test_a_mistyped_poem_is_parted_from_its_neighbour_or_the_doubt_is_reported():
    rng = random.Random(0)
    poems = [HAN_RUN.findall(poem) for poem in (ROOT / "data/held_out_sample.txt").read_text(encoding="utf-8").split()]
    for lines in poems:
        for index in (0, 1, 3):
            typed = [*lines[:index], lines[index][1:], *lines[index + 1 :]]
            other = rng.choice([poem for poem in poems if poem is not lines and len(poem[0]) == len(lines[0])])
            pair = rng.sample([typed, other], 2)
            entries, remarks = read("\n\n".join(map("\n".join, pair)))
            assert [HAN_RUN.findall(entry.text) for entry in entries] == pair or remarks


def test_two_divisions_as_good_are_reported_with_their_rows():
    entries, (remark,) = read("\n".join(FARMERS))
    assert len(entries) == 2 and "two ways" in remark.reason and remark.source == "file:1-4"


def test_a_very_long_poem_stays_whole():
    (entry,), remarks = read(f"{FIRST}\n{SECOND}\n" * 500)
    assert len(parse_verse(entry.text).lines) == 2000 and not remarks
