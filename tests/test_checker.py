import json
from itertools import permutations

import pytest

from poetgen.paths import DATA
from poetgen.text.verse import parse_verse
from poetgen.verse.books import find_book
from poetgen.verse.checker import check
from poetgen.verse.forms import find_form, tunes
from poetgen.verse.parallelism import unanswered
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


TUNES = {
    "声声慢": "寻寻觅觅，冷冷清清，凄凄惨惨戚戚。乍暖还寒时候，最难将息。三杯两盏淡酒，怎敌他、晚来风急？"
    "雁过也，正伤心，却是旧时相识。满地黄花堆积。憔悴损，如今有谁堪摘？守着窗儿，独自怎生得黑？"
    "梧桐更兼细雨，到黄昏、点点滴滴。这次第，怎一个愁字了得！",
    "临江仙": "梦后楼台高锁，酒醒帘幕低垂。去年春恨却来时。落花人独立，微雨燕双飞。"
    "记得小蘋初见，两重心字罗衣。琵琶弦上说相思。当时明月在，曾照彩云归。",
    "念奴娇": "大江东去，浪淘尽，千古风流人物。故垒西边，人道是，三国周郎赤壁。乱石穿空，惊涛拍岸，卷起千堆雪。"
    "江山如画，一时多少豪杰。遥想公瑾当年，小乔初嫁了，雄姿英发。羽扇纶巾，谈笑间，樯橹灰飞烟灭。"
    "故国神游，多情应笑我，早生华发。人生如梦，一尊还酹江月。",
    "钗头凤": "红酥手，黄縢酒，满城春色宫墙柳。东风恶，欢情薄。一怀愁绪，几年离索。错错错。"
    "春如旧，人空瘦，泪痕红浥鲛绡透。桃花落，闲池阁。山盟虽在，锦书难托。莫、莫、莫！",
    "生查子": "去年元夜时，花市灯如昼。月上柳梢头，人约黄昏后。今年元夜时，月与灯依旧。不见去年人，泪湿春衫袖。",
    "渔歌子": "西塞山前白鹭飞，桃花流水鳜鱼肥。青箬笠，绿蓑衣，斜风细雨不须归。",
    "天净沙": "枯藤老树昏鸦，小桥流水人家，古道西风瘦马。夕阳西下，断肠人在天涯。",
}


@pytest.mark.parametrize("tune", TUNES)
def test_a_tune_is_named_from_the_text_and_keeps_the_writers_lines(tune):
    verdict = judge(TUNES[tune])
    assert (verdict.form, verdict.faults) == (tune, [])
    assert verdict.lines == list(parse_verse(TUNES[tune]).lines)


def test_a_variant_is_named_and_can_be_demanded(cli):
    verdict = judge(TUNES["临江仙"])
    assert verdict.variant and verdict.variant != find_form("临江仙").variant
    assert cli("check", TUNES["临江仙"], "--form", "临江仙").status == 0
    assert cli("check", TUNES["临江仙"], "--form", "临江仙", "--variant", "1").status == 1


def test_the_rhymes_that_song_poets_merged_are_standard_but_not_strict():
    text = "西塞山前白鹭鸣，桃花流水鳜鱼生。青箬笠，绿蓑轻，斜风细雨不须春。"
    assert judge(text).regular and judge(text).has_note("邻韵") and judge(text, "strict").has_fault("出韵")


@pytest.mark.parametrize("title", ["登鹳雀楼", "登高", "省试湘灵鼓瑟", "浣溪沙", "如梦令"])
def test_any_one_character_dropped_or_added_is_one_fault_on_its_line(title):
    whole = judge(REGULAR[title])
    for number, line in enumerate(whole.lines):
        for slipped in (line[1:], line[:-1], line + "山"):
            verdict = check([*whole.lines[:number], slipped, *whole.lines[number + 1 :]])
            assert (verdict.form, [fault[:2] for fault in verdict.faults]) == (whole.form, [("句式", number + 1)])


def test_the_other_lines_are_judged_around_a_short_one():
    verdict = judge(SPRING_VIEW.replace("鸟惊心", "鸟心").replace("万金", "万钱"))
    assert [fault[:2] for fault in verdict.faults] == [("句式", 4), ("出韵", 6)]
    assert [fault.line for fault in judge(STORK_TOWER, "standard", None, find_form("七绝")).faults] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "text",
    [
        "关关雎鸠，在河之洲。窈窕淑女，君子好逑。",
        STORK_TOWER[:18],
        "前不见古人，后不见来者。念天地之悠悠，独怆然而涕下。",
    ],
)
def test_an_unknown_shape_is_called_unknown(text):
    verdict = judge(text)
    assert verdict.form is None and [fault.rule for fault in verdict.faults] == ["未知"]


def test_a_poem_with_gaps_is_checked_as_far_as_it_goes(cli):
    assert "regular as far as it goes" in cli("check", "白日依山尽，黄河□海□。欲穷千里目，更上一层□。").out
    (row,) = cli("check", "白日依山尽，黄河□海流。欲穷千里目，更上一层台。", "--json").rows
    assert [fault["rule"] for fault in row["faults"]] == ["出韵"] and row["notes"][0]["rule"] == "缺字"


def test_json_has_a_row_for_every_poem(cli, tmp_path):
    rows = [{"text": STORK_TOWER}, {"error": "no poem"}, {"text": "白日abc依山尽"}, {"text": WHITE_EMPEROR}]
    (tmp_path / "poems.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = cli("check", tmp_path / "poems.jsonl", "--json")
    assert [(row["regular"], "error" in row) for row in result.rows] == [(1, 0), (0, 1), (0, 1), (1, 0)]
    assert result.status == 2 and set(result.rows[0]) < set(result.rows[1])


def test_a_poem_of_a_thousand_couplets():
    verdict = judge(STORK_TOWER * 500)
    assert verdict.form == "五排" and {fault.rule for fault in verdict.faults} == {"重韵"}


@pytest.mark.parametrize(
    ("text", "book", "found"),
    [
        ("梦魂应到长安天", "中华新韵", [("三平尾", 1, 5)]),
        ("家和万事兴", "平水韵", []),
        ("秋风吹落叶，独自上高楼。想起家乡事，心中十分愁。", "平水韵", [("平仄", 4, 4)]),
    ],
)
def test_the_word_settles_the_tone(text, book, found):
    assert [fault[:3] for fault in judge(text, "standard", find_book(book)).faults] == found


@pytest.mark.parametrize(
    ("text", "form", "found"),
    [
        ("书山有路勤为径，学海无涯苦作舟", "couplet7", []),
        ("风声雨声读书声，声声入耳；家事国事天下事，事事关心", "对联", []),
        ("天增岁月人增寿，春满乾坤福满门。四季平安", "春联", []),
        ("春回大地，福满人间", "对联", []),
        ("春回大地，春满人间", "对联", [("重字", 2, 1)]),
        ("春回大地，花开人间", "对联", [("平仄", 2, 2)]),
        ("风吹柳岸风初定，月照花溪水自流", "couplet7", [("重字", 2, 5)]),
        ("春满乾坤福满门，天增岁月人增寿", "couplet7", [("落脚", 1, 7)]),
        ("春回大地，福满人间乐；日照神州，花开天下", "对联", None),
        ("柳叶鸣蜩绿暗，荷花落日红酣。三十六陂春水，白头想见江南。", "六绝", []),
        ("柳叶鸣蜩绿暗，荷花落日红酣。三十六陂春水，白头想见江东。", "六绝", [("出韵", 4, 6)]),
    ],
)
def test_couplets_and_six_character_verse(text, form, found):
    verdict = judge(text)
    assert verdict.form == form
    assert verdict.has_fault("句式") if found is None else [fault[:3] for fault in verdict.faults] == found


def test_two_rhymed_lines_open_a_poem_but_are_no_couplet():
    assert judge(WHITE_EMPEROR[:16]).regular
    assert not judge(WHITE_EMPEROR[:16], "standard", None, find_form("对联")).regular


def test_parallelism_is_a_note_that_names_the_pairs():
    verdict = judge("书山有路勤为径，我想明天去上班")
    (note,) = verdict.notes
    assert verdict.regular and note.rule == "对仗" and "山/想" in note.message
    assert not any(judge(REGULAR[title]).has_note("对仗") for title in ("春望", "登高", "早发白帝城"))
    swapped = judge(SPRING_VIEW.replace("烽火连三月", "不道今何在"))
    assert [note.line for note in swapped.notes if note.rule == "对仗"] == [6]


def test_real_couplets_pass_and_chance_pairs_do_not():
    rows = (DATA / "held_out_sample.txt").read_text(encoding="utf-8").splitlines()
    octaves = [lines for row in rows if len(lines := parse_verse(row).lines) == 8]
    real = [lines[at : at + 2] for lines in octaves for at in (2, 4)]
    chance = [(a, b) for (a, _), (_, b) in permutations(real, 2) if len(a) == len(b)]
    assert sum(not unanswered(*pair) for pair in real) > 0.85 * len(real)
    assert sum(bool(unanswered(*pair)) for pair in chance) > 0.8 * len(chance)


def test_repeated_characters_are_noted_but_reduplication_is_not():
    assert [note[:3] for note in judge(STORK_TOWER.replace("千里", "山里")).notes] == [("重字", 3, 3)]
    assert not judge(REGULAR["登高"]).has_note("重字")


def test_licences_and_old_style_verse_have_their_names():
    broken, old = judge(IRREGULAR["送元二使安西"][0]), judge(IRREGULAR["江雪"][0])
    assert (broken.form, broken.variant, old.form, old.variant) == ("七绝", "折腰体", "五古", "古绝")
    assert "邻韵" in judge("白日依山尽，黄河入海东。欲穷千里目，更上一层峰。").faults[0].message


def test_old_style_verse_is_judged_by_its_own_rules_on_request():
    def found(text, level="standard"):
        return [fault[:2] for fault in judge(text, level, None, find_form("五古")).faults]

    snow = IRREGULAR["江雪"][0]
    assert found(snow) == found(snow + "床前明月光，疑是地上霜。举头望明月，低头思故乡。") == []
    assert found(snow.replace("江雪", "江水")) == [("出韵", 4)]
    assert found(snow.replace("江雪", "江月")) == [] and found(snow.replace("江雪", "江月"), "strict") == [("出韵", 4)]


@pytest.mark.parametrize("form", [None, "五律"])
def test_a_slip_is_found_in_a_poem_with_no_marks_at_all(form):
    text = "".join(parse_verse(SPRING_VIEW).lines).replace("连", "")
    verdict = check([text], form=form and find_form(form))
    assert verdict.form == "五律" and [(fault.rule, fault.line) for fault in verdict.faults] == [("句式", 5)]


def test_a_couplet_of_many_clauses_may_have_one_that_does_not_answer():
    assert check("风声 雨声 读书声 声声入耳 家事 国事 天下事 事事关心".split()).form == "对联"
    assert check("轻轻的我走了 正如我轻轻的来 我轻轻的招手 作别西天的云彩".split()).has_fault("未知")


def test_a_form_may_be_pasted_or_typed_with_a_chinese_keyboard(tmp_path):
    path = tmp_path / "form.yaml"
    path.write_text("```yaml\nname：小令\nstanzas:\xa0\n\u3000- 平仄仄，仄平平1。\n```\n", encoding="utf-8")
    form = find_form(str(path))
    assert (form.name, form.tones) == ("小令", "PZZZPP")
