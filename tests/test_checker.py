import pytest

from poetgen.text.verse import parse_verse
from poetgen.verse.books import find_book
from poetgen.verse.checker import check
from poetgen.verse.forms import find_form, tunes
from tests.helpers import SPRING_VIEW, STORK_TOWER, WHITE_EMPEROR, process

QINGMING = "清明时节雨纷纷，路上行人欲断魂。借问酒家何处有，牧童遥指杏花村。"
REGULAR = {
    "登鹳雀楼": STORK_TOWER,
    "早发白帝城": WHITE_EMPEROR,
    "春望": SPRING_VIEW,
    "清明": QINGMING,
    "枫桥夜泊": "月落乌啼霜满天，江枫渔火对愁眠。姑苏城外寒山寺，夜半钟声到客船。",
    "登高": "风急天高猿啸哀，渚清沙白鸟飞回。无边落木萧萧下，不尽长江滚滚来。"
    "万里悲秋常作客，百年多病独登台。艰难苦恨繁霜鬓，潦倒新停浊酒杯。",
    "宿建德江": "移舟泊烟渚，日暮客愁新。野旷天低树，江清月近人。",
    "赋得古原草送别": "离离原上草，一岁一枯荣。野火烧不尽，春风吹又生。"
    "远芳侵古道，晴翠接荒城。又送王孙去，萋萋满别情。",
    "江南春": "千里莺啼绿映红，水村山郭酒旗风。南朝四百八十寺，多少楼台烟雨中。",
    "省试湘灵鼓瑟": "善鼓云和瑟，常闻帝子灵。冯夷空自舞，楚客不堪听。苦调凄金石，清音入杳冥。"
    "苍梧来怨慕，白芷动芳馨。流水传潇浦，悲风过洞庭。曲终人不见，江上数峰青。",
    "浣溪沙": "一曲新词酒一杯，去年天气旧亭台。夕阳西下几时回？无可奈何花落去，似曾相识燕归来。小园香径独徘徊。",
    "如梦令": "昨夜雨疏风骤，浓睡不消残酒。试问卷帘人，却道海棠依旧。知否，知否？应是绿肥红瘦。",
}
IRREGULAR = {
    "送元二使安西": ("渭城朝雨浥轻尘，客舍青青柳色新。劝君更尽一杯酒，西出阳关无故人。", {"失粘"}),
    "滁州西涧": ("独怜幽草涧边生，上有黄鹂深树鸣。春潮带雨晚来急，野渡无人舟自横。", {"失粘"}),
    "江雪": ("千山鸟飞绝，万径人踪灭。孤舟蓑笠翁，独钓寒江雪。", {"古体"}),
}


def judge(text, *options):
    return check(parse_verse(text).lines, *options)


@pytest.mark.parametrize("title", REGULAR)
def test_regular_poems(title):
    assert judge(REGULAR[title]).faults == []


@pytest.mark.parametrize("title", IRREGULAR)
def test_irregular_poems(title):
    text, rules = IRREGULAR[title]
    assert {fault.rule for fault in judge(text).faults} == rules


@pytest.mark.parametrize(
    "text",
    [
        "床前明月光，疑是地上霜。举头望明月，低头思故乡。",
        "昔人已乘黄鹤去，此地空余黄鹤楼。黄鹤一去不复返，白云千载空悠悠。"
        "晴川历历汉阳树，芳草萋萋鹦鹉洲。日暮乡关何处是，烟波江上使人愁。",
    ],
)
def test_faulty_tones(text):
    assert "平仄" in {fault.rule for fault in judge(text).faults}


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("黄河", "碧河", ("孤平", 2, 1)),
        ("一层", "高层", ("三平尾", 4, 3)),
        ("层楼", "层台", ("出韵", 4, 5)),
        ("层楼", "层流", ("重韵", 4, 5)),
        ("白日依山尽", "青山依白日", ("失对", 2, 2)),
        ("千里目", "千里云", ("平仄", 3, 5)),
    ],
)
def test_each_fault_has_its_name_and_place(old, new, fault):
    assert [found[:3] for found in judge(STORK_TOWER.replace(old, new)).faults] == [fault]


def test_a_neighbouring_first_rhyme_is_standard_but_not_strict():
    assert "邻韵" in [note.rule for note in judge(QINGMING).notes]
    assert [fault[:2] for fault in judge(QINGMING, "strict").faults] == [("出韵", 1)]


@pytest.mark.parametrize("level", ["standard", "strict"])
def test_a_rescue_is_accepted_and_named(level):
    verdict = judge("野火烧不尽，春风吹又生", level)
    assert verdict.regular and "拗救" in [note.rule for note in verdict.notes]


def test_two_toned_characters_follow_their_word_and_their_book():
    old, new = find_book("平水韵"), find_book("新韵")
    assert old.tones_in_line("长江")[0][0] == "P" and old.tones_in_line("生长")[1][0] == "Z"
    assert old.tones_in_line("三更")[1][0] == "P" and old.tones_in_line("更上")[0][0] == "Z"
    assert [book.tones(character)[0] for book in (old, new) for character in "白竹"] == ["Z", "Z", "P", "P"]


def test_rare_readings_are_not_used_and_holes_are_filled():
    book = find_book("平水韵")
    assert {book.tones(character)[0] for character in "中如三空深衣啼樽沉炉堤"} == {"P"}
    assert {book.tones(character)[0] for character in "梦迹扫懒遍"} == {"Z"}
    assert {book.tones(character)[0] for character in "看过听"} == {"PZ"}
    assert [reading.rhyme for reading in book.readings("啼")] == ["齐"]


def test_a_verdict_that_rests_on_a_rare_reading_says_so():
    verdict = judge(STORK_TOWER.replace("白日", "白中"))
    assert verdict.regular and ("罕读", 1, 2) in [note[:3] for note in verdict.notes]


def test_traditional_input_keeps_its_distinctions():
    book = find_book("平水韵")
    assert [reading.rhyme for reading in book.readings("只", "隻")] == ["陌"]
    assert "纸" in [reading.rhyme for reading in book.readings("只")]
    assert judge("白日依山盡，黃河入海流。欲窮千里目，更上一層樓。").regular
    poems = (f"白{character}依山盡，黃河入海流。" for character in "髮發")
    assert [judge(poem, "standard", find_book("新韵")).regular for poem in poems] == [True, False]


def test_an_unknown_character_is_marked_and_passes():
    verdict = judge(STORK_TOWER.replace("依", "𠀀"))
    assert verdict.regular and verdict.notes[0][:3] == ("未收", 1, 3)


def test_forms_are_recognised():
    titles = ("登高", "省试湘灵鼓瑟", "浣溪沙")
    assert [judge(REGULAR[title]).form for title in titles] == ["七律", "五排", "浣溪沙"]
    assert len(tunes()) >= 60 and find_form("酹江月") is find_form("念奴嬌")
    assert len(find_form("菩萨蛮").rhyme_groups("词林正韵")) == 4


def test_the_command_reports_and_exits(cli):
    good, bad = cli("check", STORK_TOWER), cli("check", IRREGULAR["送元二使安西"][0], "--json")
    assert good.status == 0 and "仄仄平平仄" in good.out and "韵 尤" in good.out
    assert bad.status == 1
    assert [(fault["rule"], fault["line"], fault["position"]) for fault in bad.rows[0]["faults"]] == [("失粘", 3, 2)]


def test_standard_input():
    result = process("check", "-", "--json", input=f"{STORK_TOWER}\n{WHITE_EMPEROR}\n".encode("gb18030"))
    assert result.returncode == 0 and len(result.stdout.splitlines()) == 2


def test_rhymes_and_forms(cli, tmp_path):
    rows = cli("rhymes", "东", "--json").rows
    assert [(row["tone"], row["class"]) for row in rows] == [
        ("平", "东"),
        ("平", "第一部"),
        ("平", "十一庚"),
        ("平", "十五雍"),
    ]
    assert "风" in rows[0]["rhymes"]
    assert "浣溪沙" in cli("forms").out and "仄起不入韵" in cli("forms", "wujue").out
    (tmp_path / "own.yaml").write_text(cli("forms", "忆秦娥", "--yaml").out, encoding="utf-8")
    own, shipped = find_form(str(tmp_path / "own.yaml")), find_form("忆秦娥")
    assert (own.tones, own.rhymes, own.echoes) == (shipped.tones.upper(), shipped.rhymes, shipped.echoes)
