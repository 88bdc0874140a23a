"""The corpus's real words, into data/subjects: words.tsv for acrostics, and nouns.txt for titles.

python -m scripts.tables.words
"""

from collections import Counter, defaultdict
from pathlib import Path

import jieba

from poetgen.corpus.loading import load_corpus
from poetgen.subjects.tables import FOLDER

FEWEST_LINES = 3
CLOSE_PAIR = 0.02  # of the phrases that begin with its first character: such a pair is a word, listed or not
FEWEST_TITLES = 8
NOUN_TAGS = ("n", "ns", "nr", "nz")
# Attested, but in today's speech they are not what a sentence is about.
EVERYDAY = """
时候 东西 事情 地方 心情 主题 感觉 朋友 诗人 古诗 小诗
诗词 大家 意思 意境 风格 内容 题目 生活 世界 文字 名字 问题 工作 有点 有感
 有人 一首 作诗 赋诗 题诗 写诗 人生 精神 关系 时节 气息 文章 先生 高兴
同学 天下 天气 上人 大人 成人 小时 日子 学生 公司 道理 无题 东南 西北
""".split()


def main() -> None:
    rows = (row.split() for row in Path(jieba.__file__).with_name("dict.txt").read_text("utf-8").splitlines())
    tags = {word: tag for word, _, tag in rows if len(word) == 2}
    poems = load_corpus().split.train
    lines = (line for poem in poems for line in poem.lines if len(line) in (5, 7))
    phrases = Counter(line[start : start + 2] for line in lines for start in range(0, len(line) - 3, 2))
    firsts: Counter[str] = Counter()
    for pair, count in phrases.items():
        firsts[pair[0]] += count

    seconds = defaultdict(str)
    for pair, count in phrases.most_common():
        close = count >= 3 * FEWEST_LINES and count >= CLOSE_PAIR * firsts[pair[0]]
        if count >= FEWEST_LINES and (pair in tags or close):
            seconds[pair[0]] += pair[1]
    table = [f"{first}\t{others}" for first, others in sorted(seconds.items())]
    header = "# a character, and those that make a word with it at the start of a phrase, the commonest first"
    (FOLDER / "words.tsv").write_text("\n".join([header, *table]) + "\n", encoding="utf-8")

    titles = {poem.title for poem in poems if len(poem.title) <= 5}
    in_titles = Counter(title[start : start + 2] for title in titles for start in range(len(title) - 1))
    nouns = sorted(
        word
        for word, count in in_titles.items()
        if (count >= FEWEST_TITLES or word in titles and phrases[word] >= 20)
        and tags.get(word) in NOUN_TAGS
        and word not in EVERYDAY
    )
    table = [" ".join(nouns[start : start + 40]) for start in range(0, len(nouns), 40)]
    header = "# nouns of two characters that the corpus's titles use"
    (FOLDER / "nouns.txt").write_text("\n".join([header, *table]) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
