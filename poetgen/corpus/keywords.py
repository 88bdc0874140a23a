"""Keywords of a poem, by jieba."""

import logging
import random
import warnings
from functools import cache
from typing import Any

from poetgen.paths import cache_dir

MAX_KEYWORDS = 4
_SINGLE_CHARACTER_SHARE = 0.2
_FUNCTION_WORDS = set("不无有一何未已自相更亦如似是为与于之在此可得来去上下中我君谁所以而其也又只莫且应能欲犹")


@cache
def segmenter() -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # jieba's imports are deprecated, which users cannot fix
        import jieba
    jieba.setLogLevel(logging.CRITICAL)
    cache_dir().mkdir(parents=True, exist_ok=True)
    jieba.dt.tmp_dir = str(cache_dir())
    return jieba.dt


def draw_keywords(text: str, count: int, rng: random.Random) -> list[str]:
    """Up to `count` of the poem's dictionary words and single characters, in no particular order."""
    words = [word for word in dict.fromkeys(segmenter().cut(text, HMM=False)) if word.isalpha()]
    words = [word for word in words if word[0] not in _FUNCTION_WORDS or rng.random() < 0.1]
    singles = [word for word in words if len(word) == 1]
    longer = [word for word in words if 1 < len(word) <= 4]
    chosen = []
    for _ in range(count):
        pool = singles if not longer or rng.random() < _SINGLE_CHARACTER_SHARE else longer
        if pool:
            chosen.append(pool.pop(rng.randrange(len(pool))))
    return chosen
