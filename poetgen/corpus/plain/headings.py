"""The rows above a poem -> its title, author and dynasty."""

import re
from dataclasses import dataclass, field

from poetgen.text.script import HAN, HAN_RUN, simplify
from poetgen.verse.forms import named_form

_FIELDS = {
    "title": "题目 标题 诗题 诗名 题名 篇名 词题 词名 题 名称 title",
    "author": "作者 诗人 词人 著者 author poet by",
    "dynasty": "朝代 年代 时代 dynasty",
    "tune": "词牌 词牌名 曲牌 词调 tune",
    "text": "诗文 词文 正文 原文 内容 诗句 全文 全诗 上联 下联 上句 下句 出句 对句 "
    "上阕 下阕 上片 下片 content text poem",
    "about": "诗体 体裁 类型 类别 分类 形式 格律 韵 韵部 韵脚 押韵 出处 来源 标签 主题 编号 序号 日期 时间 卷",
    "banner": "横批 横额",
    "notes": "注 注释 注解 注音 释义 译文 翻译 今译 韵译 语译 白话 白话译文 诗意 大意 赏析 鉴赏 简析 评析 "
    "解析 点评 评语 说明 备注 按 按语 背景 创作背景 写作背景 简介 作者简介 题解 解题 序 小序 并序 "
    "序言 前言 后记 跋 译文及注释 词句注释",
}
_ROLES = {name: role for role, names in _FIELDS.items() for name in names.split()}
_LABEL = re.compile(rf"[【\[〖〔]\s*([{HAN}]{{1,5}})\s*[】\]〗〕]\s*:?|([{HAN}]{{1,5}}|[A-Za-z]{{2,8}})\s*(?::|$)")
_DATE = re.compile(r"\(?[\d〇○零一二三四五六七八九]{4}年(?:[\d一二三四五六七八九十]{1,3}[月日]){0,2}[春夏秋冬]?\)?")

_ERAS = "先秦|两汉|兩漢|[东東西][汉漢晋晉]|魏[晋晉]|南北朝|[南北][朝宋唐]|五代|[初盛中晚]唐|[近现現当當]{1,2}代"
_DYNASTY = f"(?:{_ERAS}|[汉漢魏晋晉隋唐宋辽遼金元明清][代朝]?)"
_NAME = f"[{HAN}]{{2,4}}"
_CREDITS = (  # compiled on first use: they are slow to compile, and a bare poem needs none
    rf"[(\[【〔〖]\s*(?P<dynasty>{_DYNASTY})\s*[)\]】〕〗][\s·]*(?P<author>{_NAME})?$",
    rf"(?<![{HAN}])(?P<author>{_NAME})\s*[(\[【〔〖/]\s*(?P<dynasty>{_DYNASTY})\s*[)\]】〕〗]?$",
    rf"(?<![{HAN}])(?P<dynasty>{_DYNASTY})[\s·•・.:/,|\"-]+(?P<author>{_NAME})$",
    rf"(?<![{HAN}])(?P<dynasty>{_ERAS}|[唐宋金元明清][代朝])(?P<author>[{HAN}]{{2,3}})?$",
    rf"^(?P<author>{_NAME})[\s·]+(?P<dynasty>[唐宋元明清])$",
    rf"(?:--+|—+|作者\s*:|文/)\s*(?P<author>{_NAME})$",
    r"^(?P<dynasty>[唐宋元明清])$",
)
_LAST_WORD = re.compile(rf"(?:[\s,;:|/\"-]+|[(\[])(?P<author>{_NAME})[)\]]?$")
_FIRST_WORD = re.compile(rf"(?P<author>{_NAME})\s*:\s*")
_QUOTED = re.compile(rf"^([^《]{{0,12}})[《「【](?!{_DYNASTY}】)(.+)[》」】]([^》」】]{{0,14}})$")
_SERIAL = re.compile(r"[(\[【]?[其之第]?[一二三四五六七八九十百]+首?[)\]】]?")
_COLLECTION = re.compile(
    "[二两兩三四五六七八九十百\\d]+(?:首|章|则|則|副)|[诗詩词詞][选選集抄钞鈔]|[选選全]集|^第?.{0,4}卷.{0,4}$"
)
_SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖萧田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔钟谭陆汪"
    "范金石廖贾夏韦傅方白邹孟熊秦邱丘江尹薛阎段雷侯龙史陶黎贺顾毛郝龚邵万钱严戴莫孔向汤常温康施文牛樊葛邢齐易乔伍庞颜倪庄聂"
    "章鲁岳翟殷詹申欧耿关俞左柳甘祝包尚符舒阮柯纪梅童凌毕裴霍岑骆元辛晏虞屈鲍庾嵇储祖皮司诸皇纳僧释寇晁戎权令尤揭萨厉查佚"
    "米京卓费慕席盛项郦惠洪管蒲楼危滕宗"
)
_OTHER_NAMES = tuple(
    "司马相 欧阳 纳兰 上官 皇甫 无名氏 贯休 齐己 皎然 寒山子 拾得 灵澈 志南 秋瑾 花蕊夫人 鱼玄机".split()
)
_EDGES = " \t:,;|/·-—\"'"


@dataclass
class Heading:
    title: str = ""
    author: str = ""
    dynasty: str = ""
    tune: str = ""
    banner: str = ""  # a 春联's 横批, which is read as its last line
    serial: str = ""  # 其二
    notes: list[str] = field(default_factory=list)


def split_label(text: str) -> tuple[str, str, str]:
    """作者:李白 -> author, 作者:, 李白. Without a label the role is empty."""
    if _DATE.fullmatch(text):
        return "about", "", text
    found = _LABEL.match(text)
    role = _ROLES.get(simplify((found[1] or found[2]).lower())) if found else None
    if not found or not role or (role != "notes" and role != "text" and not HAN_RUN.search(text[found.end() :])):
        return "", "", text
    return role, found[0], text[found.end() :].strip()


def is_name(text: str) -> bool:
    plain = simplify(text) if 2 <= len(text) <= 4 and HAN_RUN.fullmatch(text) else "-"
    return (len(plain) < 4 and plain[0] in _SURNAMES) or plain.startswith(_OTHER_NAMES)


def is_collection(text: str) -> bool:
    """Whether a title promises several poems."""
    return bool(_COLLECTION.search(text[:200])) and "其" not in text


def ends_in_name(text: str) -> bool:
    word = _LAST_WORD.search(text[-20:])
    return bool(word and is_name(word["author"]))


def names_form(text: str) -> bool:
    words = HAN_RUN.findall(text)
    return 0 < len(words) <= 3 and bool(named_form(words[0]))


def is_serial(text: str) -> bool:
    return bool(_SERIAL.fullmatch(text))


def is_surely_heading(text: str) -> bool:
    """Whether a row that ends in no mark has something that verse never has."""
    if len(text) > 200:
        return False
    words = HAN_RUN.findall(text)
    if (
        text.endswith("》")
        or text.startswith(("《", "【"))
        or "·" in text
        or _SERIAL.fullmatch(text)
        or any(re.search(credit, text) for credit in _CREDITS)
    ):
        return True
    return 1 < len(words) <= 3 and is_serial(words[-1])


def read_heading(rows: list[tuple[str, str, bool]]) -> tuple[Heading, list[int]]:
    """Rows are a role, a text, and whether a blank row is above. Also returns which rows are not this poem's."""
    heading = Heading()
    titles: list[tuple[int, str]] = []
    serials = []
    for index, (role, text, _) in enumerate(rows):
        if role == "about":
            heading.notes.append(text)
        elif role in ("tune", "dynasty", "banner"):
            _fill(heading, role, text)
        elif role == "author":
            _fill(heading, "author", _take_credit(text, heading))
        elif title := _take_credit(text, heading):
            if is_serial(title):
                serials.append(title)
            else:
                titles.append((index, title))
    if not heading.author and len(titles) > 1:
        (_, above), (index, below) = titles[-2:]
        role, _, apart = rows[index]
        if is_name(above) and not is_name(below):
            heading.author = titles.pop(-2)[1]
        elif role != "title" and (is_name(below) or _may_be_name(below, above, apart)):
            heading.author = titles.pop()[1]
    if titles:
        heading.title = titles.pop()[1]
    if not heading.author:
        if (word := _LAST_WORD.search(heading.title)) and is_name(word["author"]):
            heading.title, heading.author = heading.title[: word.start()].strip(_EDGES), word["author"]
        elif (word := _FIRST_WORD.match(heading.title)) and is_name(word["author"]):
            heading.title, heading.author = heading.title[word.end() :], word["author"]
    heading.serial = " ".join(serials)
    return heading, [index for index, _ in titles]


def _may_be_name(text: str, above: str, apart: bool) -> bool:
    return len(text) <= 4 and not apart and not is_collection(above) and not named_form(text)


def _fill(heading: Heading, name: str, text: str) -> None:
    if getattr(heading, name):
        heading.notes.append(text)
    else:
        setattr(heading, name, text.strip(_EDGES))


def _take_credit(text: str, heading: Heading) -> str:
    """Move the author and dynasty of a row to the heading, and return the rest."""
    text = text.strip(' \t,;:|"')
    if quoted := _QUOTED.match(text):
        before, after = quoted[1].strip(_EDGES), quoted[3].strip(_EDGES)
        credit = _take_credit(before or after, heading)
        if credit and not (before and after) and not _SERIAL.fullmatch(credit) and re.fullmatch(_NAME, credit):
            _fill(heading, "author", credit)
            credit = ""
        return " ".join(filter(None, [credit, quoted[2], after] if before else [quoted[2], credit]))
    for pattern in _CREDITS:
        if found := re.search(pattern, text):
            for name, value in found.groupdict().items():
                if value:
                    _fill(heading, name, value)
            if found[0].startswith(("作者", "文/")):
                heading.notes.append(HAN_RUN.findall(found[0])[0])
            return text[: found.start()].strip(_EDGES)
    return text.strip(_EDGES)
