"""Real poems, laid out at random in the ways that people type them."""

import re
from typing import NamedTuple

from tests.helpers import ROOT

TYPED = """
将进酒|李白|君不见黄河之水天上来，奔流到海不复回。君不见高堂明镜悲白发，朝如青丝暮成雪。人生得意须尽欢，莫使金樽空对月。天生我材必有用，千金散尽还复来。烹羊宰牛且为乐，会须一饮三百杯。
游子吟|孟郊|慈母手中线，游子身上衣。临行密密缝，意恐迟迟归。谁言寸草心，报得三春晖。
望岳|杜甫|岱宗夫如何，齐鲁青未了。造化钟神秀，阴阳割昏晓。荡胸生曾云，决眦入归鸟。会当凌绝顶，一览众山小。
江雪|柳宗元|千山鸟飞绝，万径人踪灭。孤舟蓑笠翁，独钓寒江雪。
饮酒|陶渊明|结庐在人境，而无车马喧。问君何能尔，心远地自偏。采菊东篱下，悠然见南山。山气日夕佳，飞鸟相与还。此中有真意，欲辨已忘言。
观沧海|曹操|东临碣石，以观沧海。水何澹澹，山岛竦峙。树木丛生，百草丰茂。秋风萧瑟，洪波涌起。日月之行，若出其中。星汉灿烂，若出其里。
黄鹤楼|崔颢|昔人已乘黄鹤去，此地空余黄鹤楼。黄鹤一去不复返，白云千载空悠悠。晴川历历汉阳树，芳草萋萋鹦鹉洲。日暮乡关何处是，烟波江上使人愁。
如梦令|李清照|昨夜雨疏风骤，浓睡不消残酒。试问卷帘人，却道海棠依旧。知否，知否，应是绿肥红瘦。
虞美人|李煜|春花秋月何时了，往事知多少。小楼昨夜又东风，故国不堪回首月明中。/雕栏玉砌应犹在，只是朱颜改。问君能有几多愁，恰似一江春水向东流。
浣溪沙|晏殊|一曲新词酒一杯，去年天气旧亭台。夕阳西下几时回。/无可奈何花落去，似曾相识燕归来。小园香径独徘徊。
菩萨蛮|韦庄|人人尽说江南好，游人只合江南老。春水碧于天，画船听雨眠。/垆边人似月，皓腕凝霜雪。未老莫还乡，还乡须断肠。
忆江南|白居易|江南好，风景旧曾谙。日出江花红胜火，春来江水绿如蓝。能不忆江南。
水调歌头|苏轼|明月几时有，把酒问青天。不知天上宫阙，今夕是何年。我欲乘风归去，又恐琼楼玉宇，高处不胜寒。起舞弄清影，何似在人间。/转朱阁，低绮户，照无眠。不应有恨，何事长向别时圆。人有悲欢离合，月有阴晴圆缺，此事古难全。但愿人长久，千里共婵娟。
"""
TITLES = "秋夜 山中 送友人 江上晚望 登岳阳城楼 题西林寺壁间 春日寄江南故人 雪中访友人不遇归途见梅".split()
AUTHORS = "王维 杜牧 刘禹锡 欧阳修 贯休 陆游 温庭筠".split()
HEADINGS = [
    "",
    "",
    "{t}\n",
    "{t}\n{a}\n",
    "{t}\n\n",
    "《{t}》\n[唐] {a}\n",
    "{n}. {t}　{a}\n",
    "{n:03}{t}--{a}\n",
    "## {t}\n\n*宋·{a}*\n\n",
    "题目：{t}\n作者：{a}\n",
    "{t}（唐）{a}\n",
    "{n}\n",
]
MARKS = [("，", "。"), ("，", "。"), (", ", ". "), (" ", " "), ("，", "")]
NOTES = [
    "",
    "",
    "",
    "\n注释\n鹳雀楼：楼名，在今山西。",
    "\n①作者是盛唐人，长于绝句。",
    "\n\n【赏析】\n这首诗写的是诗人登高所见。",
]


class Poem(NamedTuple):
    title: str
    author: str
    text: str  # / parts the stanzas

    @property
    def lines(self):
        return re.findall(r"\w+", self.text)


def poems(rng):
    held_out = (ROOT / "data/held_out_sample.txt").read_text(encoding="utf-8").split()
    typed = [Poem(*row.split("|")) for row in TYPED.split()]
    return typed + [Poem(rng.choice(TITLES), rng.choice(AUTHORS), text) for text in held_out]


class Layout(NamedTuple):
    heading: str
    marks: tuple[str, str]
    rows: str
    between: str
    indent: str
    spaced: bool
    pinyin: bool
    note: str
    inline_note: bool

    @classmethod
    def random(cls, rng):
        return cls(
            heading=rng.choice(HEADINGS),
            marks=rng.choice(MARKS),
            rows=rng.choice(["line", "sentence", "sentence", "stanza", "poem", "double", "wrapped"]),
            between=rng.choice(["\n", "\n\n", "\n\n", "\n\n\n", "\n\n---\n\n"]),
            indent=rng.choice(["", "", "　　", "\t", "> "]),
            spaced=rng.random() < 0.1,
            pinyin=rng.random() < 0.1,
            note=rng.choice(NOTES),
            inline_note=rng.random() < 0.15,
        )

    def write(self, chosen):
        return self.between.join(self._poem(number, poem) for number, poem in enumerate(chosen, 1)) + "\n"

    def expected(self, poem):
        return poem.lines, poem.title if "{t}" in self.heading else "", poem.author if "{a}" in self.heading else ""

    def _poem(self, number, poem):
        rows = self._rows(poem.text)
        if self.spaced:
            rows = [" ".join(row) for row in rows]
        if self.inline_note and rows[-1]:
            rows[-1] += "（一作“近”）"
        rows = [row and self.indent + row for row in rows]
        if self.pinyin:
            rows = [row and f"bái rì yī shān jìn\n{row}" for row in rows]
        return self.heading.format(t=poem.title, a=poem.author, n=number) + "\n".join(rows) + self.note

    def _rows(self, text):
        if self.rows == "wrapped":
            return re.findall(".{1,19}", text.replace("/", ""))
        breaks = {
            "line": text.replace("/", "\n").replace("，", "，\n").replace("。", "。\n"),
            "sentence": text.replace("/", "\n").replace("。", "。\n"),
            "double": text.replace("/", "").replace("。", "。\n\n"),
            "stanza": text.replace("/", "\n"),
            "poem": text.replace("/", ""),
        }
        comma, stop = self.marks
        rows = breaks[self.rows].strip().split("\n")
        return [row.replace("，", comma).replace("。", stop or "，").strip(" " if stop else "，") for row in rows]
