"""The occasions and moods that a prompt can name. Each is a token of the model, so none may be renamed."""

OCCASIONS = (
    *("寿", "婚", "添丁", "乔迁", "开业", "升学", "毕业", "升迁", "退休"),
    *("送别", "重逢", "致谢", "问病", "悼念", "思乡", "相思", "怀友", "亲恩", "伉俪", "师恩", "勉励", "赞人"),
    *("春节", "元宵", "清明", "端午", "七夕", "中秋", "重阳", "冬至"),
    *("春", "夏", "秋", "冬", "游览", "羁旅", "咏物", "怀古", "边塞", "田园", "闲居", "宴饮", "禅道", "题画", "感怀"),
)
# The occasions of a poem that is sent to somebody, who expects the customary words.
GREETINGS = frozenset("寿 婚 添丁 乔迁 开业 升学 毕业 升迁 退休 致谢 问病 悼念 亲恩 伉俪 师恩 勉励 赞人 春节".split())
MOODS = ("喜悦", "闲适", "深情", "豪迈", "忧伤")
PLAIN = "浅白"  # the style of the poems that read plainly, real or model-written
WRITTEN = "新作"  # that of the model-written poems alone
