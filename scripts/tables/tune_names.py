"""What the corpus does not say about the tunes: their other names, and the poems that define them. Model-labelled."""

# Each tune's usual name, then its others.
_NAMES = """
浣溪沙 浣溪纱 减字浣溪沙 浣沙溪|念奴娇 酹江月 百字令 壶中天 大江东去 百字谣 湘月 壶中天慢 无俗念
贺新郎 贺新凉 金缕曲 乳燕飞 貂裘换酒 金缕歌|蝶恋花 凤栖梧 鹊踏枝 明月生南浦 黄金缕|菩萨蛮 重叠金 菩萨鬘
望江南 江南好 梦江南 安阳好 双调望江南 望蓬莱|江城子 江神子|忆秦娥 秦楼月 蓬莱阁|南歌子 南柯子 望秦川 风蝶令
浪淘沙 浪淘沙令 卖花声|采桑子 丑奴儿 罗敷媚 罗敷歌 丑奴儿令|玉楼春 木兰花 木兰花令|相见欢 乌夜啼
鹧鸪天 思佳客 于中好|减字木兰花 减兰 减字木兰|卜算子 缺月挂疏桐 眉峰碧|如梦令 宴桃源 忆仙姿 古记
齐天乐 台城路 如此江山|摸鱼儿 摸鱼子 买陂塘 迈陂塘|唐多令 糖多令 南楼令|桃源忆故人 虞美人影
摊破浣溪沙 山花子 摊破浣溪纱 添字浣溪沙|阮郎归 醉桃源|醉落魄 一斛珠|诉衷情 诉衷情令|霜天晓角 霜天晓月
渔歌子 渔父 渔父词 渔歌|高阳台 庆春泽|桂枝香 疏帘淡月|临江仙 雁后归|满庭芳 潇湘夜雨 满庭霜|水龙吟 鼓笛慢
长相思 长相思令|忆王孙 豆叶黄|钗头凤 撷芳词 摘红英|八声甘州 甘州|雨霖铃 雨淋铃|踏莎行 踏云行|疏影 绿意 解佩环
暗香 红情|琐窗寒 锁窗寒 琐寒窗|何满子 河满子|六幺令 六么令|真珠帘 珍珠帘|瑶华 瑶花 瑶花慢|长亭怨慢 长亭怨
扫花游 扫地游 扫地花|转应曲 宫中调笑 古调笑 三台令|调笑令 调笑|十六字令 苍梧谣 归字谣|玉蝴蝶 玉胡蝶|多丽 绿头鸭
一落索 一络索 洛阳春|婆罗门引 望月婆罗门引|沁园春 洞庭春色|醉太平 四字令|眼儿媚 秋波媚|苏幕遮 鬓云松令
好事近 钓船笛|行香子 爇心香|破阵子 十拍子|庆清朝 庆清朝慢|西子妆 西子妆慢|满路花 促拍满路花|小重山 小重山令
苏武慢 选冠子 惜余春慢|庆春宫 庆宫春|江城梅花引 江梅引|新雁过妆楼 瑶台聚八仙|拜星月慢 拜星月|探芳信 探芳讯
祝英台近 祝英台 祝英台令|声声慢 胜胜慢|燕山亭 宴山亭|石州慢 石州引|夜飞鹊 夜飞鹊慢|隔浦莲近拍 隔浦莲
红林檎近 红林擒近|一丛花 一丛花令|人月圆 青衫湿|昭君怨 一痕沙|清平乐 忆萝月|春光好 愁倚阑令 愁倚阑 愁倚栏
离亭燕 离亭宴|国香慢 国香|鹦鹉曲 黑漆弩|清商怨 关河令|夜行船 明月棹孤舟|金人捧露盘 上西平|永遇乐 消息
荔枝香 荔枝香近|竹马儿 竹马子|凤箫吟 芳草|江城子慢 江神子慢|归自谣 归国谣|渡江云 渡江云三犯|探春慢 探春
"""
_GROUPS = [group.split() for row in _NAMES.strip().splitlines() for group in row.split("|")]
ALIASES = {name: others for name, *others in _GROUPS}
STANDARD = {other: name for name, others in ALIASES.items() for other in others}

# The corpus writes another name as 别名・正名, but files these under a tune that they only resemble.
DISTINCT = {"青门引", "喜朝天", "庆春宫", "庆宫春", "琵琶仙", "早梅芳", "芳草渡", "怨王孙", "水调歌", "雨中花"}
# Headings that name no tune, and quatrains that 诗 has a better claim to.
NOT_TUNES = """
失调名 自度曲 双调 黄钟 乐语 大 人娇 水调 水调歌 竹枝 柳枝 杨柳枝 采莲曲 小秦王 采莲子 三五七言 十二月乐词
调笑转踏 薄媚 采莲舞 渔夫舞 太清舞 剑舞 阳关曲 八拍蛮 欸乃曲 清平调 南徐好 兑阁十词 □□□ 小品 法曲
金错刀二首 雪明鹊夜 绿尽舞风轻 菱花怨 拨棹歌其四
""".split()
# A tune that goes by another name when it has just one stanza.
HALVES = {"望江南": "忆江南"}
LONGEST_HALF = 30

# The poets whose poems the printed books take as patterns, the earliest first.
MASTERS = """
李白 白居易 温庭筠 韦庄 冯延巳 李璟 李煜 柳永 张先 晏殊 欧阳修 范仲淹 宋祁 王安石 晏几道 苏轼 周邦彦 秦观
黄庭坚 贺铸 晁补之 万俟咏 赵佶 李清照 张元干 张孝祥 岳飞 陆游 辛弃疾 姜夔 史达祖 刘克庄 吴文英 蒋捷 周密
王沂孙 张炎
""".split()
# Well-known poems, by tune, author and opening. Each gets a variant that it fits. With *, that is the tune's default.
EXEMPLARS = """
钗头凤 陆游 红酥手*|钗头凤 唐婉 世情薄|声声慢 李清照 寻寻觅觅|一剪梅 李清照 红藕香残
临江仙 晏几道 梦后楼台|念奴娇 苏轼 大江东去|雨霖铃 柳永 寒蝉凄切对长亭晚骤雨初歇都门帐饮无绪留
破阵子 辛弃疾 醉里挑灯*|望海潮 柳永 东南形胜*|扬州慢 姜夔 淮左名都*|桂枝香 王安石 登临送目*
满江红 岳飞 怒发冲冠|满江红 姜夔 仙姥来时|水调歌头 苏轼 明月几时有|水龙吟 苏轼 似花还似
水龙吟 辛弃疾 楚天千里|八声甘州 柳永 对潇潇|永遇乐 辛弃疾 千古江山|青玉案 辛弃疾 东风夜放
武陵春 李清照 风住尘香|凤凰台上忆吹箫 李清照 香冷金猊被翻红浪起来慵*|暗香 姜夔 旧时月色*
疏影 姜夔 苔枝缀玉*|兰陵王 周邦彦 柳阴直*|六州歌头 贺铸 少年侠气|洞仙歌 苏轼 冰肌玉骨*
卜算子 李之仪 我住长江头|西河 周邦彦 佳丽地*|御街行 范仲淹 纷纷堕叶|少年游 柳永 长安古道
莺啼序 吴文英 残寒正欺*|天净沙 白朴 庭前落尽|天净沙 马致远 枯藤老树*|渔歌子 张志和 西塞山前*
雨霖铃 柳永 寒蝉凄切对长亭晚骤雨初歇都门帐饮无绪方*|忆少年 晁补之 无穷官柳*
"""
# Poems that `strict` follows in every tone that it fixes, as the pattern of their variant.
PATTERNS = """
满庭芳 周邦彦 风老莺雏|木兰花慢 柳永 拆桐花|青玉案 贺铸 凌波不过|风入松 吴文英 画船帘密
少年游 晏殊 芙蓉花发|感皇恩 毛滂 绿水小河亭|声声慢 吴文英 檀栾金碧|太常引 辛弃疾 一轮秋影
千秋岁 秦观 水边沙外|霜天晓角 林逋 冰清霜洁|醉花阴 毛滂 檀板一声|南浦 张炎 波暖绿|天香 贺铸 烟络横林
杏花天 朱敦儒 残春庭院|真珠帘 陆游 山村水馆|探春慢 姜夔 衰草愁烟|醉春风 赵德仁 陌上清明
征招 赵以夫 玉壶冻裂|金人捧露盘 高观国 念瑶姬|六幺令 柳永 淡烟残照|秋蕊香 晏殊 梅蕊雪残
金菊对芙蓉 康与之 梧叶飘黄|尉迟杯 周邦彦 隋堤路|薄幸 贺铸 艳真多态|留春令 晏几道 画屏天畔
江城梅花引 程垓 娟娟霜月|东坡引 曹冠 凉飙生玉宇|苏武慢 蔡伸 雁落平沙|七娘子 毛滂 山屏雾帐
惜秋华 吴文英 思渺西风|瑞鹧鸪 贺铸 月痕依约|木兰花慢 程垓 倩娇莺|御街行 柳永 燔柴烟断|一落索 秦观 杨花终日
"""
# Those that the corpus has only among its 诗, in another edition, or not at all.
MISSING = (
    "天净沙 庭前落尽梧桐。水边开彻芙蓉。解与诗人意同。辞柯霜叶，飞来就我题红。",
    "天净沙 枯藤老树昏鸦。小桥流水人家。古道西风瘦马。夕阳西下。断肠人在天涯。",
    "渔歌子 西塞山前白鹭飞。桃花流水鳜鱼肥。青箬笠，绿蓑衣。斜风细雨不须归。",
    "雨霖铃 寒蝉凄切。对长亭晚，骤雨初歇。都门帐饮无绪，方留恋处，兰舟催发。执手相看泪眼，竟无语凝噎。念去去"
    "、千里烟波，暮霭沉沉楚天阔。多情自古伤离别。更那堪、冷落清秋节。今宵酒醒何处，杨柳岸、晓风残月。此去经年"
    "，应是良辰、好景虚设。便纵有、千种风情，更与何人说。",
    "凤凰台上忆吹箫 香冷金猊，被翻红浪，起来慵自梳头。任宝奁尘满，日上帘钩。生怕离怀别苦，多少事、欲说还休。"
    "新来瘦，非干病酒，不是悲秋。休休。这回去也，千万遍阳关，也则难留。念武陵人远，烟锁秦楼。惟有楼前流水，应"
    "念我、终日凝眸。凝眸处，从今又添，一段新愁。",
    "念奴娇 大江东去，浪淘尽、千古风流人物。故垒西边，人道是、三国周郎赤壁。乱石穿空，惊涛拍岸，卷起千堆雪。"
    "江山如画，一时多少豪杰。遥想公瑾当年，小乔初嫁了，雄姿英发。羽扇纶巾，谈笑间、樯橹灰飞烟灭。故国神游，多"
    "情应笑我，早生华发。人生如梦，一尊还酹江月。",
)
# The size and rhyme tone of the default variant, where the commonest among Song poems is not the usual one.
DEFAULTS = {"太常引": (49, "P")}
# Where the stanzas end, in characters, for a tune and size that does not have the two stanzas that the corpus shows.
STANZA_ENDS: dict[tuple[str, int], tuple[int, ...]] = {
    ("调笑令", 38): (), ("何满子", 36): (), ("何满子", 37): (), ("抛球乐", 40): (), ("江城子", 36): (),
    ("江城子", 37): (), ("兰陵王", 130): (48, 90), ("莺啼序", 240): (49, 100, 171), ("瑞龙吟", 133): (27, 54),
    ("西河", 105): (33, 69),
}  # fmt: skip
# By custom these rhyme in the entering tone, though fewer of the corpus's poems do than the script asks.
ENTERING_BY_CUSTOM = {"满江红", "念奴娇", "忆秦娥"}


def standard_name(heading: str) -> tuple[str, bool]:
    """The tune's usual name, and whether the heading gives it or only another name."""
    first, *rest = heading.split("・")
    name = first if first in DISTINCT or not rest else rest[-1]
    name = "望江南" if name == "忆江南" else name
    return STANDARD.get(name, name), bool(rest) or name not in STANDARD


def listed_poems(listing: str) -> list[tuple[str, str, str, bool]]:
    entries = [entry.split() for row in listing.strip().splitlines() for entry in row.split("|")]
    return [(tune, author, opening.rstrip("*"), opening.endswith("*")) for tune, author, opening in entries]
