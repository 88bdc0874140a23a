"""The derived tunes: their names, their customs, and the poems that everyone knows."""

import pytest

from poetgen.text.script import HAN_RUN
from poetgen.verse.checker import check
from poetgen.verse.forms import all_variants, find_form, tunes, variants

WELL_KNOWN = {
    (
        "声声慢",
        "李清照体",
    ): "寻寻觅觅，冷冷清清，凄凄惨惨戚戚。乍暖还寒时候，最难将息。三杯两盏淡酒，怎敌他、晚来风急。雁过也，正伤心，"
    "却是旧时相识。满地黄花堆积。憔悴损，如今有谁堪摘。守着窗儿，独自怎生得黑。梧桐更兼细雨，到黄昏、点点滴滴。这次第，"
    "怎一个愁字了得。",
    (
        "一剪梅",
        "李清照体",
    ): "红藕香残玉簟秋。轻解罗裳，独上兰舟。云中谁寄锦书来，雁字回时，月满西楼。花自飘零水自流。一种相思，"
    "两处闲愁。此情无计可消除，才下眉头，却上心头。",
    (
        "临江仙",
        "晏几道体",
    ): "梦后楼台高锁，酒醒帘幕低垂。去年春恨却来时。落花人独立，微雨燕双飞。记得小蘋初见，两重心字罗衣。"
    "琵琶弦上说相思。当时明月在，曾照彩云归。",
    (
        "念奴娇",
        "苏轼体",
    ): "大江东去，浪淘尽，千古风流人物。故垒西边，人道是，三国周郎赤壁。乱石穿空，惊涛拍岸，卷起千堆雪。江山如画，"
    "一时多少豪杰。遥想公瑾当年，小乔初嫁了，雄姿英发。羽扇纶巾，谈笑间，樯橹灰飞烟灭。故国神游，多情应笑我，早生华发。"
    "人生如梦，一尊还酹江月。",
    (
        "钗头凤",
        "60字",
    ): "红酥手，黄縢酒，满城春色宫墙柳。东风恶，欢情薄。一怀愁绪，几年离索。错、错、错。春如旧，人空瘦，"
    "泪痕红浥鲛绡透。桃花落，闲池阁。山盟虽在，锦书难托。莫、莫、莫。",
    ("渔歌子", "平韵"): "西塞山前白鹭飞，桃花流水鳜鱼肥。青箬笠，绿蓑衣，斜风细雨不须归。",
    ("天净沙", "叶韵"): "枯藤老树昏鸦，小桥流水人家，古道西风瘦马。夕阳西下，断肠人在天涯。",
}
# Every name that has been released, with the size of its default variant.
RELEASED = """
27:忆江南 31:忆王孙:豆叶黄 33:如梦令:宴桃源:忆仙姿:古记 36:长相思:长相思令:相见欢:乌夜啼 38:调笑令
40:生查子:昭君怨 41:点绛唇 42:浣溪沙:浣溪纱:减字浣溪沙 43:霜天晓角:霜天晓月
44:菩萨蛮:重叠金:菩萨鬘:减字木兰花:减兰:减字木兰:卜算子:缺月挂疏桐:采桑子:丑奴儿:罗敷媚:罗敷歌:诉衷情:诉衷情令
45:好事近:谒金门 46:清平乐:忆秦娥:秦楼月:更漏子 47:阮郎归:醉桃源
48:朝中措:眼儿媚:桃源忆故人:虞美人影:武陵春:摊破浣溪沙:山花子 49:柳梢青 50:西江月:导引:少年游
52:南歌子:南柯子:望秦川:醉花阴 54:浪淘沙:浪淘沙令:卖花声:望江南:江南好:梦江南:安阳好:杏花天:恋绣衾
55:鹧鸪天:思佳客 56:玉楼春:木兰花:木兰花令:虞美人:南乡子:鹊桥仙:瑞鹧鸪 57:醉落魄:一斛珠 58:踏莎行:小重山
60:蝶恋花:凤栖梧:鹊踏枝:临江仙:雁后归:一剪梅:唐多令:糖多令:南楼令 62:渔家傲:定风波:苏幕遮 66:行香子
67:感皇恩:青玉案 68:天仙子 70:江城子:江神子 71:千秋岁 76:风入松 77:祝英台近 82:蓦山溪 93:满江红
95:水调歌头:满庭芳:潇湘夜雨 96:汉宫春:烛影摇红 97:醉蓬莱:八声甘州:声声慢
100:念奴娇:酹江月:百字令:壶中天:大江东去:百字谣:湘月 101:木兰花慢 102:水龙吟:鼓笛慢:齐天乐:台城路:瑞鹤仙
103:喜迁莺 104:永遇乐 114:沁园春 116:贺新郎:贺新凉:金缕曲:乳燕飞:摸鱼儿:摸鱼子
"""


@pytest.mark.parametrize(("tune", "variant"), WELL_KNOWN)
def test_a_well_known_poem_is_regular_in_its_variant(tune, variant):
    verdict = check(HAN_RUN.findall(WELL_KNOWN[tune, variant]))
    assert (verdict.form, verdict.variant, verdict.faults) == (tune, variant, [])


def test_there_are_many_tunes_to_write_in_and_the_famous_are_among_them():
    names = {tune.name for tune in tunes()}
    assert len(names) >= 180
    assert names >= set(
        "钗头凤 雨霖铃 破阵子 渔歌子 望海潮 扬州慢 桂枝香 天净沙 暗香 疏影 洞仙歌 凤凰台上忆吹箫".split()
    )


def test_released_names_keep_their_shapes():
    for size, *names in (row.split(":") for row in RELEASED.split()):
        assert {name: (find_form(name).size, find_form(name).writable) for name in names} == dict.fromkeys(
            names, (int(size), True)
        )


def test_a_name_means_one_tune_and_a_label_one_variant():
    defaults = {form.name: form for form in reversed(all_variants())}.values()
    names = [name for form in defaults for name in (form.name, *form.aliases)]
    assert len(set(names)) == len(names) and all(map(HAN_RUN.fullmatch, names))
    assert len({form.title for form in all_variants()}) == len(all_variants())


def test_customs_are_kept():
    assert all(find_form(name).entering for name in ("满江红", "念奴娇", "忆秦娥", "雨霖铃"))
    assert not any(find_form(name).entering for name in ("蝶恋花", "卜算子", "水龙吟"))
    assert [len(find_form(name).echoes) for name in ("如梦令", "忆秦娥", "钗头凤", "浣溪沙")] == [1, 2, 4, 0]
    assert (3, 4) in find_form("浣溪沙").parallel and (0, 1) in find_form("西江月").parallel
    assert [len(find_form(name).stanza_ends) for name in ("如梦令", "浣溪沙", "兰陵王", "莺啼序")] == [0, 1, 2, 3]


def test_level_and_oblique_rhymes_of_one_length_are_two_variants():
    for name in ("声声慢", "满江红", "忆秦娥"):
        forms = [form for form in variants(find_form(name)) if form.size == find_form(name).size]
        assert {form.tones[-1] for form in forms} == {"P", "Z"}
