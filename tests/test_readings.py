"""The word settles a reading, in every book."""

import pytest

from poetgen.verse.books import BOOKS, find_book
from poetgen.verse.checker import check

CLASSICAL, MANDARIN = ("平水韵", "词林正韵"), ("中华新韵", "中华通韵")
LEVEL = "长安:长 长江:长 十分:分 复兴:兴 重阳:重 三更:更 相思:相 人间:间 心中:中 扁舟:扁 投降:降 新正:正 呼号:号"
OBLIQUE = "生长:长 校长:长 本分:分 诗兴:兴 高兴:兴 珍重:重 宰相:相 灾难:难 大将:将 宝藏:藏 称心:称 冠军:冠 呜咽:咽"


def tones_of(book, line, character):
    return find_book(book).tones_in_line(line)[line.index(character)]


@pytest.mark.parametrize("book", BOOKS)
def test_a_word_rules_out_the_other_tone(book):
    for words, tone in ((LEVEL, "P"), (OBLIQUE, "Z")):
        found = {entry: tones_of(book, *entry.split(":")) for entry in words.split()}
        assert found == dict.fromkeys(found, (tone, tone))


@pytest.mark.parametrize("book", BOOKS)
def test_the_lines_that_were_misjudged(book):
    assert tones_of(book, "梦魂应到长安天", "长") == ("P", "P")
    assert not check(["梦魂应到长安天"], book=find_book(book)).regular
    assert tones_of(book, "家和万事兴", "兴") == tones_of(book, "春回百业兴", "兴") == ("P", "P")
    verdict = check(["秋风吹落叶", "独自上高楼", "想起家乡事", "心中十分愁"], book=find_book(book))
    assert 4 in [fault.line for fault in verdict.faults]


def test_characters_that_poets_use_freely_stay_free():
    assert {tones_of("平水韵", word, word[1])[1] for word in ("相看", "经过", "坐听", "难忘", "怅望")} == {"PZ"}


@pytest.mark.parametrize("book", MANDARIN)
def test_mandarin_has_words_of_its_own(book):
    words = {"白发": "Z", "出发": "P", "歌曲": "Z", "弯曲": "P", "相看": "Z", "经过": "Z", "船只": "P"}
    assert {word: tones_of(book, word, word[1])[1] for word in words} == words


def test_a_word_settles_the_rhyme_class():
    def classes(book, line):
        return [reading.rhyme for reading in find_book(book).end_readings(line)]

    assert [classes(book, "征人泪两行") for book in BOOKS] == [["阳"], ["第二部"], ["十唐"], ["十三昂"]]
    assert [classes(book, "春风送远行") for book in BOOKS] == [["庚"], ["第十一部"], ["十一庚"], ["十四英"]]
    assert find_book("平水韵").word_rhymes()["两行"] == {"阳"}


@pytest.mark.parametrize("book", BOOKS)
def test_the_masks_never_rely_on_a_tone_that_the_checker_rules_out(book):
    for side, words in enumerate(find_book(book).word_tones()):
        assert len(words) > 1000
        assert [word for word, tone in words.items() if tone not in find_book(book).tones_in_line(word)[side][1]] == []


@pytest.mark.parametrize("book", CLASSICAL)
def test_an_entering_character_is_never_level(book):
    characters = "桌媳珏碟憋戳挖搁摔袱铂柒擦迹"
    assert {find_book(book).tones(character) for character in characters} == {("Z", "Z")}
    assert all(map(find_book(book).is_entering, characters)) and not find_book(book).is_entering("梦")


def test_split_classes_and_rare_oblique_readings():
    def parts(character):
        return [reading.rhyme for reading in find_book("词林正韵").readings(character) if reading.used]

    expected = {"徊": "第三部", "外": "第三部", "来": "第五部", "食": "第十七部", "德": "第十七部", "近": "第六部"}
    assert {character: parts(character) for character in expected} == {c: [part] for c, part in expected.items()}
