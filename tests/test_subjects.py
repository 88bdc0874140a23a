"""Understanding a sentence, a title or a name, and keeping a poem to it."""

import subprocess
import sys

import numpy as np
import pytest

from poetgen import PoetgenError, Request
from poetgen.constraints.avoided import Avoided
from poetgen.corpus.labels import MOODS, OCCASIONS
from poetgen.resolving.resolve import resolve
from poetgen.subjects import tables
from poetgen.subjects.sentence import understand
from poetgen.subjects.subject import find_subject
from scripts.tables.subjects import score
from tests.helpers import ROOT, STRATEGIES, faults

each_strategy = pytest.mark.parametrize("strategy", STRATEGIES)


def spec_of(**options):
    return resolve(Request(**options))


def test_the_tables_agree_with_the_models_tokens_and_with_each_other():
    assert tuple(tables.occasions()) == OCCASIONS and tuple(tables.moods()) == MOODS
    assert {occasion for _, occasion, _ in (*tables.cues(), *tables.cue_patterns())} == set(OCCASIONS)
    assert {row[0] for row in tables.rows("drawn.txt", None)} <= set(OCCASIONS)
    sets = [name for entry in (*tables.occasions().values(), *tables.moods().values()) for name in entry.taboos]
    sets += [name for row in tables.rows("titles.tsv") for name in "".join(row[2:3]).split()]
    sets += [person.taboo for person in tables.people().values() if person.taboo]
    assert all(map(tables.taboo_set, sets))


def test_the_classifier_keeps_its_score_on_the_test_set():
    tally = score(list(tables.rows("sentences/test.tsv")))
    assert tally["occasion"] >= 0.75 * tally["sentences"] and tally["inverted"] <= 0.02 * tally["sentences"]


@pytest.mark.parametrize(
    ("sentence", "occasion", "title"),
    [
        ("朋友的饭店开业，祝生意兴隆", "开业", "贺酒楼开业"),
        ("祝父亲七十岁生日快乐，健康长寿", "寿", "寿父七十"),
        ("祝媽媽80大壽", "寿", "寿母八十"),
        ("替妈妈给爸爸写首生日诗", "寿", "寿父"),
        ("闺蜜25岁生日", "寿", "贺友人生日"),
        ("搬进新家，乔迁之喜", "乔迁", "贺乔迁"),
        ("We just moved into a new house", "乔迁", "贺乔迁"),
        ("Happy 70th birthday to my dad", "寿", "寿父七十"),
        ("同事喜得千金", "添丁", "贺得女"),
        ("朋友的母亲去世了", "悼念", "悼友人母"),
        ("送朋友去四川", "送别", "送友人之蜀"),
        ("结婚十周年，写给老婆", "伉俪", "赠内"),
        ("秋天去爬山", "秋", "秋日登高"),
        ("悼念老同学", "悼念", "悼友"),
        ("爷爷去世了，他生前最爱猫", "悼念", "悼祖父"),
        ("妈妈养的猫死了", "悼念", "悼猫"),
        ("祝妈妈身体健康，不要生病", "赞人", "赠母"),
        ("不要写得太伤感的毕业诗", "毕业", "毕业赠同窗"),
        ("给合作伙伴的中秋问候，正式些", "中秋", "中秋贺词"),
        ("久别重逢", "重逢", "喜逢故人"),
        ("我妹要出嫁了，当哥的又高兴又舍不得", "婚", "贺新婚"),
        ("谢谢刘医生给我妈做手术", "致谢", "谢医者"),
        ("陪了我十四年的狗没了", "悼念", "悼犬"),
        ("闺蜜在化疗，不要出现病字", "问病", "慰友人"),
        ("我想妈妈了", "亲恩", "思母"),
        ("医生治好了我妈，想谢谢他", "致谢", "谢医者"),
        ("奶奶八十了，给她祝寿", "寿", "寿祖母八十"),
        ("妈妈六十六岁生日", "寿", "寿母"),
        ("外婆去世了，讲给孩子听", "悼念", "挽词"),
        ("感谢跳下河救我儿子的人", "致谢", "谢救命恩"),
        ("感谢周医生给我父亲做的手术", "致谢", "谢医者"),
        ("送老赵回成都", "送别", "送友人"),
        ("悼念村医罗守义，享年七十六岁，全村的孩子都找他看过病", "悼念", "挽词"),
        ("My partner is marrying the girl he met on the ferry", "婚", "贺新婚"),
        ("a poem about bamboo", "咏物", "咏竹"),
    ],
)
def test_a_sentence_becomes_an_occasion_and_a_classical_title(sentence, occasion, title):
    subject = find_subject(about=sentence)
    assert (subject.occasion, subject.title) == (occasion, title) and title in subject.note


@pytest.mark.parametrize(
    ("options", "mood", "banned", "free"),
    [
        ({"about": "朋友的饭店开业，祝生意兴隆"}, "喜悦", "死 伤 泪 别 贫", "酒"),
        ({"about": "祝父亲七十岁生日快乐，健康长寿"}, "喜悦", "母 萱 升天 病 八十", "七十 古稀 翁"),
        ({"about": "祝母亲生日快乐"}, "喜悦", "父 椿 翁 七十", "萱"),
        ({"about": "儿子十岁生日"}, "喜悦", "白发 翁", "春"),
        ({"title": "贺新婚"}, "喜悦", "恨 蹉跎 孤 离", "鸳鸯"),
        ({"title": "挽友人母"}, "忧伤", "称觞 喜 寿星 父", "泪 母"),
        ({"occasion": "wedding"}, "喜悦", "泪", "花烛"),
        ({"about": "秋天一点也不悲伤，天高气爽"}, None, "怅 悲 愁", "秋"),
        ({"about": "没有下雪的冬天"}, None, "雪", "冬"),
        ({"about": "写秋天，不要有菊花"}, None, "菊 黄花", "秋"),
        ({"about": "写春天，别提桃花和柳树，要有燕子"}, None, "桃 柳", "燕"),
        ({"about": "写江南，不要出现“烟”字"}, None, "烟", "江"),
        ({"about": "想你了，但不要直接说相思"}, None, "相思", "君"),
        ({"about": "写秋夜，别老是提月亮"}, None, "月", "秋"),
        ({"about": "端午节纪念屈原"}, "深情", "中秋", "江"),
        ({"about": "a winter night without snow"}, None, "雪", "夜"),
        ({"about": "不要忘了故乡的月亮"}, None, "龟公", "月 故乡"),
        ({"title": "山寺", "avoid": ["雲, 鐘聲", "moon"]}, "", "云 钟声 月", "山"),
        ({"strategy": "beam"}, "", "龟公 屎", "死 愁"),
    ],
)
def test_what_a_request_rules_out(options, mood, banned, free):
    spec = spec_of(**options)
    assert set(banned.split()) <= spec.avoid and spec.avoid.isdisjoint(free.split())
    assert mood in (None, spec.mood) and not spec.keywords
    assert not any(word in spec.title + "".join(spec.hints) for word in banned.split())


@pytest.mark.parametrize(
    ("sentence", "sad"),
    [
        ("秋天一点也不悲伤", False),
        ("今天很不开心", True),
        ("写一首悲伤的诗", True),
        ("笑死我了", False),
        ("祝你生日快乐，忘掉烦恼", False),
        ("I am not sad at all", False),
    ],
)
def test_a_negation_turns_the_mood(sentence, sad):
    assert (understand(sentence).mood == "忧伤") == sad


@pytest.mark.parametrize(
    ("sentence", "form"),
    [
        ("写一首五言绝句，赞美梅花", "五绝"),
        ("来首七律，咏梅", "七律"),
        ("填一首如梦令，写梅花", "如梦令"),
        ("高山流水，知音就他一个", "七绝"),
        ("写副春联", "春联"),
        ("我对你的长相思", "七绝"),
    ],
)
def test_a_sentence_can_ask_for_a_form(sentence, form):
    spec = spec_of(about=sentence)
    assert spec.form.name == form and "言" not in spec.title
    assert spec_of(about=sentence, form="五律").form.name == "五律"


@pytest.mark.parametrize("sentence", ["hello", "？！", "12345", "量子纠缠", "😀", "不要", "啊" * 2000])
def test_no_sentence_is_refused(sentence):
    spec = spec_of(about=sentence)
    assert spec.title and spec.occasion != "悼念"


def test_options_take_synonyms_and_beat_the_sentence():
    for typed in ("壽", "生日", "Birthday", "过生日"):
        assert spec_of(occasion=typed).occasion == "寿"
    assert [spec_of(mood=typed).mood for typed in ("SAD", "開心", "豪放")] == ["忧伤", "喜悦", "豪迈"]
    spec = spec_of(about="给父亲", occasion="悼念")
    assert (spec.title, spec.mood) == ("悼父", "忧伤")
    for bad in (
        {"occasion": "weding"},
        {"occasion": "没有这种"},
        {"mood": "不开心"},
        {"avoid": "xyzzy"},
        {"avoid": "123"},
    ):
        with pytest.raises(PoetgenError, match=f"--{next(iter(bad))}"):
            spec_of(**bad)


def test_understanding_loads_neither_torch_nor_jieba():
    code = "import sys; from poetgen.subjects.subject import find_subject as f; f('想家'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT).stdout.split()
    assert "poetgen.subjects.sentence" in loaded and not {"torch", "jieba"} & set(loaded)


@each_strategy
def test_every_strategy_avoids_what_it_would_have_written(tiny_poet, strategy):
    options = {"title": "山寺", "strategy": strategy, "seed": 0}
    (first,) = tiny_poet.generate(**options)
    avoid = [first.lines[0][:2], first.lines[1][2:5], *first.lines[2], first.lines[3][-1]]
    (second,) = tiny_poet.generate(avoid=avoid, **options)
    assert not any(word in second.text for word in avoid) and faults(second) == []


@each_strategy
def test_a_long_congratulation_is_finished_without_a_taboo(tiny_poet, strategy):
    options = {"about": "祝父亲七十大寿", "form": "七律", "rhyme": "江", "acrostic": "王大山", "keyword": "青松"}
    (poem,) = tiny_poet.generate(strategy=strategy, seed=0, **options)
    assert not [word for word in spec_of(**options).avoid if word in poem.text] and faults(poem) == []


def test_the_mask_stops_exactly_the_tokens_that_complete_a_word(tiny_poet):
    spec = spec_of(template="__山__，江____。", avoid=["青山", "山水", "江上月", "明月", "风"], strategy="beam")
    alphabet, rng = tiny_poet.alphabet, np.random.default_rng(0)
    mask, pool = Avoided(spec, alphabet), "青山水江上月明风花"
    for position in set(range(10)) - set(spec.fixed):
        for _ in range(20):
            prefix = "".join(spec.fixed.get(at) or rng.choice(list(pool)) for at in range(position))
            (allowed,) = mask.allowed(np.array([[alphabet.ids[each] for each in prefix]], np.int64))
            rest = "".join(spec.fixed.get(at, "_") for at in range(position + 1, 10))
            for character in pool:
                line, column = spec.form.split(prefix + character + rest)[position // 5], position % 5
                spans = (line[start:end] for start in range(column + 1) for end in range(column + 1, 6))
                assert allowed[alphabet.ids[character]] == spec.avoid.isdisjoint(spans)


def test_the_users_own_words_are_exempt(tiny_poet):
    (poem,) = tiny_poet.generate(occasion="婚", keyword="生死", template="不离", avoid="生", strategy="greedy")
    assert "生死" in poem.text and poem.text.startswith("不离")


@pytest.mark.parametrize("script", ["simplified", "traditional"])
@pytest.mark.parametrize("name", ["余光中", "于谦", "岳飞", "姜文", "陳乾長壽", "张發"])
def test_an_acrostic_stays_as_typed(tiny_poet, name, script):
    (poem,) = tiny_poet.generate(acrostic=name, script=script, strategy="greedy")
    assert "".join(line[0] for line in poem.lines).startswith(name)


@pytest.mark.parametrize("script", ["simplified", "traditional"])
def test_keywords_templates_and_titles_stay_as_typed(tiny_poet, script):
    options = {"keywords": ["髮", "万里"], "template": "皇后雲", "title": "贈后羿"}
    (poem,) = tiny_poet.generate(script=script, strategy="greedy", **options)
    assert poem.text.startswith("皇后雲") and "髮" in poem.text and "万里" in poem.text and poem.title == "贈后羿"


@pytest.mark.parametrize(
    ("options", "occasion", "heads"),
    [
        ({"acrostic": "李明"}, "赞人", "李明吉祥"),
        ({"acrostic": "王小明", "occasion": "生日"}, "寿", "王小明寿"),
        ({"acrostic": "李明", "about": "悼念老同学"}, "悼念", "李明千古"),
        ({"about": "给我的朋友王梅写一首藏头诗"}, "赞人", "王梅吉祥"),
        ({"about": "同事結婚，用“百年好合”藏頭"}, "婚", "百年好合"),
        ({"acrostic": "生日快乐"}, "寿", "生日快乐"),
        ({"acrostic": "陳乾長壽"}, "寿", "陈乾长寿"),
        ({"acrostic": "江南"}, "", "江南"),
        ({"acrostic": "李明", "form": "七律"}, "赞人", "李明"),
    ],
)
def test_a_name_is_blessed_and_completed(options, occasion, heads):
    spec = spec_of(**options)
    assert (spec.occasion, "".join(spec.fixed.values())) == (occasion, heads)


@each_strategy
def test_an_acrostics_characters_begin_words(tiny_poet, strategy):
    (poem,) = tiny_poet.generate(acrostic="高明", strategy=strategy, seed=0)
    assert all(line[1] in tables.real_words()[line[0]] for line in poem.lines[:2]) and faults(poem) == []


def test_only_the_default_strategy_draws_a_subject_and_only_when_there_is_none():
    titles = [spec_of(seed=seed).title for seed in range(20)]
    assert all(titles) and len(set(titles)) > 15 and spec_of(seed=3).title == titles[3]
    assert not any(spec_of(**given).title for given in ({"strategy": "beam"}, {"keyword": "雪"}, {"template": "孤舟"}))
    assert not any("秋" in spec_of(seed=seed, avoid="秋").title for seed in range(40))


def test_every_poem_has_a_title_in_json_and_on_a_terminal_but_not_in_a_pipe(tiny_cli, monkeypatch):
    (row,) = tiny_cli("generate", "--about", "朋友结婚", "--strategy", "greedy", "--json").rows
    assert (row["title"], row["occasion"], row["mood"]) == ("贺新婚", "婚", "喜悦")
    (row,) = tiny_cli("generate", "--strategy", "greedy", "--json").rows
    assert len(row["title"]) == 2 and row["title"] in row["text"]
    arguments = ("generate", "--title", "春晚", "--form", "浣溪沙", "--strategy", "greedy")
    piped = tiny_cli(*arguments).out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert tiny_cli(*arguments).out == f"浣溪沙·春晚\n{piped}"


@pytest.mark.parametrize(
    ("sentence", "barred", "free"),
    [
        ("爷爷摔伤了，盼他早日康复", "师 娘 汝 安眠", "愿翁"),
        ("感谢我的老师", "阿母 慈颜 长大 先师", "师 桃李"),
        ("祝妈妈生日快乐", "师 汝", "娘 慈颜 生辰"),
        ("悼念去世的外婆", "康健 生日 愿奉", "慈颜"),
        ("送儿子去外地上大学", "手足 阿弟 良朋 佳人", "汝"),
        ("我哥在高原守边防，写写他们那儿", "骨 魂", "雪"),
        ("祝哥哥生日快乐", "良朋 夫君 弟", "手足 阿兄"),
        ("结婚十周年，送给老婆", "好友 手足", "卿 夫妻"),
    ],
)
def test_a_greeting_addresses_nobody_but_its_own_person(sentence, barred, free):
    taboos = find_subject(about=sentence).taboos
    assert set(barred.split()) <= taboos and taboos.isdisjoint(free.split())
