import hashlib
import random

import pytest

from poetgen.corpus.prepare import Corpus, Split
from poetgen.corpus.records import CI, COUPLET, OTHER, CleanPoem
from poetgen.corpus.written import ACROSTICS, written_poems
from poetgen.engines.prompt import new_vocabulary
from poetgen.training.batches import BatchStream, Cursor
from poetgen.training.epochs import epoch_poems
from poetgen.training.examples import draw_prompt
from poetgen.training.preset import Preset
from tests.helpers import SPRING_VIEW, STORK_TOWER


def numbered(lines, first=0):
    """Five-character lines, no two alike."""
    return "".join(chr(0x4E00 + first + number) * 5 + "，。"[number % 2] for number in range(lines))


REGULATED = CleanPoem(SPRING_VIEW, "五律", "春望", "杜甫", "唐")
SHORT, LONG = CleanPoem(numbered(6), OTHER), CleanPoem(numbered(30, 100), OTHER, "长歌")


def extras(held_out=STORK_TOWER, split="test", **levers):
    corpus = Corpus(other_shapes=[SHORT, LONG])
    corpus.split = Split([REGULATED], [], [])
    getattr(corpus.split, split).append(CleanPoem(held_out, "五绝"))
    poems = epoch_poems(corpus, Preset(**{"couplets": 0.0, **levers}), random.Random(0))
    poems.remove(REGULATED)
    return poems


def test_an_epoch_with_no_lever_is_the_training_split():
    assert extras() == []
    assert extras(tang_weight=3.0) == [REGULATED] * 2


@pytest.mark.parametrize("lever", ["later_weight", "ci_weight"])
def test_a_weight_repeats_its_own_poems_alone(lever):
    later, tune = REGULATED._replace(later=True), REGULATED._replace(kind=CI)
    corpus = Corpus()
    corpus.split = Split([REGULATED, later, tune], [], [])
    poems = epoch_poems(corpus, Preset(couplets=0.0, **{lever: 3.0}), random.Random(0))
    assert [poems.count(poem) for poem in (REGULATED, later, tune)] == (
        [1, 1, 3] if lever == "ci_weight" else [1, 3, 1]
    )


def test_a_written_acrostic_is_never_seen_without_its_heads():
    poem = next(poem for poem in written_poems() if poem.author == ACROSTICS)
    for seed in range(20):
        ahead = draw_prompt(poem, new_vocabulary([], []), Preset(), random.Random(seed)).ahead
        assert [("".join(poem.lines)[at], given) for at, given in ahead] == [(line[0],) * 2 for line in poem.lines]


def test_a_regulated_poem_lends_a_middle_couplet_or_a_half():
    (couplet,), (half,) = extras(couplets=1.0), extras(quatrains=1.0)
    assert couplet.kind == COUPLET and couplet.text in (SPRING_VIEW[12:24], SPRING_VIEW[24:36])
    assert half.kind == "五绝" and half.text in (SPRING_VIEW[:24], SPRING_VIEW[24:])
    assert (half.title, half.author) == ("", "杜甫")


def test_a_short_poem_of_another_shape_comes_whole_and_a_long_one_in_passages():
    assert extras(other_shapes=1.0) == [SHORT._replace(kind="古体")]
    passages = sorted(extras(passages=1.0))
    assert "".join(passage.text for passage in passages) == LONG.text
    assert [(len(passage.lines), passage.title) for passage in passages] == [(12, "长歌"), (12, ""), (6, "")]


@pytest.mark.parametrize("split", ["validation", "test"])
@pytest.mark.parametrize("lever", ["couplets", "quatrains", "other_shapes", "passages"])
def test_no_extra_text_shares_a_line_with_a_held_out_poem(lever, split):
    held_out = f"感时花溅泪，烽火连三月。{SHORT.lines[3]}，{LONG.lines[20]}。"
    assert extras(split=split, **{lever: 1.0})
    assert not extras(held_out, split, **{lever: 1.0})


def test_a_checkpoint_of_format_1_goes_on_with_the_batches_it_would_have_had():
    """The digest is from the release that introduced the format, and must not be updated."""
    poems = [CleanPoem(numbered(8, 8 * n), "五律", "无题", "", "唐宋"[n % 2]) for n in range(40)]
    corpus = Corpus(poems, [CleanPoem(numbered(6 + 4 * n, 400 + 50 * n), OTHER) for n in range(10)])
    vocabulary = new_vocabulary(map(chr, range(0x4E00, 0x5200)), ["唐", "宋"])
    stream = BatchStream(corpus, vocabulary, Preset(tang_weight=1.5, other_shapes=0.5), 0, Cursor(), None)
    assert hashlib.sha256(repr([stream.take() for _ in range(6)]).encode()).hexdigest()[:16] == "275cc0c648826808"
