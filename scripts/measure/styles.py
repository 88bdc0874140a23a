"""Do held-out poems cost less under their own poet's style?

python -m scripts.measure.styles
"""

from poetgen import Poet
from poetgen.corpus.loading import load_corpus

POETS = "杜甫 李白 王维 白居易 李商隐 苏轼 陆游 杨万里".split()


def main() -> None:
    poet, split = Poet.load(), load_corpus().split
    print("poet, poems, and nats a character: no style, own style, the mean and the best of the other poets' styles")
    for name in POETS:
        poems = [poem for poem in (*split.test, *split.validation) if poem.author == name][:30]
        costs = {}
        for style in ("", *POETS):
            scores = poet.score(poems, style)
            costs[style] = sum(score.cost for score in scores) / sum(score.chars for score in scores)
        others = [costs[other] for other in POETS if other != name]
        figures = (costs[""], costs[name], sum(others) / len(others), min(others))
        print(name, len(poems), *(f"{figure:.2f}" for figure in figures), sep=" | ")


if __name__ == "__main__":
    main()
