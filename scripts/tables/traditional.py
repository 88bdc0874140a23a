"""Learn which traditional form a simplified character takes in context, into data/script/traditional.tsv.

    python -m scripts.tables.traditional

It fits a logistic regression on the training split's originals, and then measures on the test split's.
"""

from collections import Counter, defaultdict

import numpy as np

from poetgen.corpus.download import fetch
from poetgen.corpus.loading import load_corpus
from poetgen.corpus.readers import read_entries
from poetgen.paths import DATA
from poetgen.text.script import HAN_RUN, simplify_verse
from poetgen.text.traditional import clues, to_traditional, usual_form

# A simplified character, then its traditional forms that are different words; after a form, in brackets, its mere
# variants. Model-labelled.
GROUPS = """
云雲云 里里裏(裡) 发發髮(髪) 后後后 干干乾幹(榦) 斗斗鬥(鬭鬬闘鬪鬦) 几幾几 余餘(馀)余 只只(祇秪衹祗)隻 谷谷穀(糓)
松松鬆 面面麵(麪麫) 复復複覆 尽盡儘 历歷(歴)曆 钟鐘鍾 冲衝沖(冲) 丑醜丑 范范範 征征徵(徴) 系繫(繋)係系 台臺台 叶葉叶
于於于 才才纔 制制製 志志誌 致致緻 表表錶 卷卷捲 舍舍捨 向向嚮曏 郁鬱(鬰欝)郁 御御禦 岳嶽(岳) 游遊(逰游) 咸咸鹹(醎)
仆僕仆 朴樸朴 获獲穫 坛壇罈 团團糰 汇匯彙 当當噹 党黨党 淀澱淀 丰豐(豊)丰 胡胡鬍 划劃划 姜姜薑 借借 困困睏 了了瞭
蒙蒙濛矇懞 辟闢辟 凄淒(凄悽) 千千韆 秋秋鞦 曲曲麴(麯) 苏蘇(甦) 涂塗涂 纤纖(纎)縴 须須鬚 吁吁籲 愿願愿 种種种 筑築筑
准準(凖)准 别別(别) 虫蟲 腊臘(臈) 帘簾帘 适適 胜勝 据據据 价價 家家傢 累累纍 宁寧(寜甯) 亲親 洒灑(洒) 术術朮 体體
万萬(万) 凶凶(兇) 药藥 折折摺 症症癥 朱朱硃 庄莊(荘庄) 着著(着) 并並(竝并併倂) 采采(採) 彩彩(綵) 闲閒(閑) 托託(托)
占占(佔) 周周(週) 回回(迴廻囘) 尝嘗(嚐甞) 板板 布布 出出 恶惡 合合 伙夥 饥飢(饑) 克克(剋尅) 夸誇夸 昆崑昆 蜡蠟蜡
弥彌瀰 签籤(籖簽) 确確 升升(昇陞) 叹歎(嘆) 佣傭 脏髒臟 扎扎 注注(註) 杰傑 荡蕩(盪) 烟煙(烟) 沈沈 痴癡 床床(牀)
群群(羣) 峰峰(峯) 为為(爲) 众眾(衆) 启啟(啓) 岩巖(岩巌嵒嵓) 迹跡(迹蹟) 雕雕(彫鵰) 欲欲(慾) 娘娘 参參 栗栗慄 藉藉
荐薦荐 蔑蔑 栖棲(栖) 摆擺 赞贊(讚賛) 念念 凌凌 吃喫(吃) 唇唇(脣) 秘祕(秘) 梁梁(樑) 愈愈 杯杯 暗暗 熏熏 璇璇
"""
PENALTY, STEPS, SMALLEST = 0.15, 150, 0.25


def read_groups() -> dict[str, dict[str, str]]:
    """Simplified character -> any original -> its standard form."""
    groups = {}
    for simple, *rest in GROUPS.split():
        forms: dict[str, str] = {}
        inside, standard = False, ""
        for character in rest:
            if character in "()":
                inside = character == "("
            else:
                standard = standard if inside else character
                forms[character] = standard
        groups[simple] = forms
    return groups


def fit(examples: list[tuple[list[str], str]], forms: list[str]) -> dict[str, dict[str, float]]:
    """Form -> clue -> weight, relative to the first form."""
    seen = Counter(clue for found, _ in examples for clue in found)
    names = ["", *(clue for clue, count in seen.items() if count >= (1 if clue[0] in "*<>" else 6))]
    number = {clue: index for index, clue in enumerate(names)}
    features = np.array([[number.get(clue, 0) for clue in found] for found, _ in examples])
    truth = np.array([[form == label for form in forms[1:]] for _, label in examples])
    weights, squares = np.zeros((len(names), len(forms) - 1)), 1e-6
    for _ in range(STEPS):  # AdaGrad
        odds = np.exp(weights[features].sum(1))
        error = (odds / (1 + odds.sum(1, keepdims=True)) - truth).repeat(features.shape[1], 0)
        gradient = (
            np.stack([np.bincount(features.ravel(), column, len(names)) for column in error.T], 1) + PENALTY * weights
        )
        squares = squares + gradient**2
        weights -= gradient / np.sqrt(squares)
        weights[0] = 0
    return {
        form: {clue: weight for clue, weight in zip(names, column, strict=True) if abs(weight) >= SMALLEST}
        for form, column in zip(forms[1:], weights.T, strict=True)
    }


def main() -> None:
    groups = read_groups()
    split = load_corpus().split
    test = {line for poem in split.test for line in poem.lines}
    held_out = test | {line for poem in split.validation for line in poem.lines}
    ambiguous = {simple for simple, forms in groups.items() if len(set(forms.values())) > 1}
    examples = defaultdict(list)
    originals = {}
    for file in fetch(lambda *_: None):
        if file.name.startswith("poet."):
            text = "\n".join(entry.text for entry in read_entries(file, encoding="utf-8"))
            for run in HAN_RUN.finditer(simplify_verse(text)):
                line, original = run[0], text[run.start() : run.end()]
                if line in test:
                    originals[line] = original
                if line not in held_out:
                    for simple in ambiguous.intersection(line):
                        if form := groups[simple].get(original[index := line.index(simple)]):
                            examples[simple].append((list(clues(line, index)), form))

    rows = [
        "# simplified, a traditional form, and clue:weight pairs in its favour (< before, > after, « » next but one)"
    ]
    for simple, group in groups.items():
        counts = Counter(form for _, form in examples[simple])
        forms = [form for form, count in counts.most_common() if count >= 5] or [next(iter(group.values()))]
        if len(forms) > 1 or forms[0] != usual_form(simple):
            rows.append(f"{simple}\t{forms[0]}")
        if len(forms) > 1:
            for form, weights in fit([example for example in examples[simple] if example[1] in forms], forms).items():
                rows.append(
                    f"{simple}\t{form}\t" + " ".join(f"{clue}:{weight:.1f}" for clue, weight in weights.items())
                )
    (DATA / "script" / "traditional.tsv").write_text("\n".join(rows) + "\n", encoding="utf-8")

    total = sum(map(len, originals))
    hard, wrong = 0, Counter[str]()
    for line, original in originals.items():
        for simple, ours, theirs in zip(line, to_traditional(line), original, strict=True):
            if simple in ambiguous and theirs in groups[simple]:
                hard += 1
                wrong[theirs + ours] += groups[simple][theirs] != ours
    print(f"{total:,} test characters: {1 - wrong.total() / total:.3%} right up to variant forms")
    print(
        f"{hard:,} with several forms: {1 - wrong.total() / hard:.2%} right; commonest errors {wrong.most_common(12)}"
    )


if __name__ == "__main__":
    main()
