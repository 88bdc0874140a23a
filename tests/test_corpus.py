"""Titles, labels and the split."""

import pytest

from poetgen.corpus.cleaning import clean
from poetgen.corpus.duplicates import copies_of
from poetgen.corpus.entries import Entry
from poetgen.corpus.labels import OCCASIONS
from poetgen.corpus.loading import load_corpus
from poetgen.corpus.prepare import prepare
from poetgen.corpus.records import CleanPoem
from poetgen.corpus.title_labels import occasion_of_title
from poetgen.corpus.titles import clean_title, split_tunes
from poetgen.engines.prompt import Prompt, format_2_tokens, new_vocabulary
from tests.helpers import ROOT, SPRING_VIEW, STORK_TOWER


@pytest.mark.parametrize(
    ("title", "subject"),
    [
        ("闲中乐事二首 其二", "闲中乐事"),
        ("西湖十咏 断桥", "断桥"),
        ("咏史十首杨妃", "杨妃"),
        ("次韵春日", "春日"),
        ("游南池用杜韵", "游南池"),
        ("谒大忠祠分韵得絮字", "谒大忠祠"),
        ("辇下曲一百二首，有序其一", "辇下曲"),
        ("次前韵", ""),
        ("次北固山下", "次北固山下"),
    ],
)
def test_a_title_loses_its_clutter(title, subject):
    assert clean_title(title) == subject


@pytest.mark.parametrize(
    ("title", "occasion"),
    [
        ("贺新婚", "婚"),
        ("挽友人母", "悼念"),
        ("九日送客", "送别"),
        ("寿州道中", "羁旅"),
        ("上元日", "元宵"),
        ("毛诗", ""),
    ],
)
def test_a_title_names_its_occasion(title, occasion):
    assert occasion_of_title(title) == occasion and occasion in ("", *OCCASIONS)


def test_a_heading_is_split_into_tune_and_subject_with_or_without_a_separator():
    headings = ["木兰花·春晚", "木兰花慢·秋", "木兰花慢送人", "题画四首木兰花", "木兰花"]
    entries = split_tunes([Entry("春风，秋月。", "", heading, tune=heading) for heading in headings])
    assert [(entry.tune, entry.title) for entry in entries] == [
        *(("木兰花", "春晚"), ("木兰花慢", "秋"), ("木兰花慢", "送人"), ("木兰花", ""), ("木兰花", ""))
    ]


def test_an_edition_with_a_change_in_every_line_is_a_copy():
    edition = CleanPoem("红日依山尽，黄河入海中。要穷千里目，更上一层台。", "五绝")
    borrower = CleanPoem("白日依山尽，孤舟何处归。江村人去后，灯火掩柴扉。", "五绝")
    assert copies_of([clean(Entry(STORK_TOWER, ""))], [borrower, edition]) == {1}


def test_a_later_collection_displaces_nothing():
    corpus = prepare([Entry(STORK_TOWER, "")], [Entry(STORK_TOWER.replace("白", "红"), ""), Entry(SPRING_VIEW, "")])
    assert [(poem.text, poem.later) for poem in corpus.poems] == [(STORK_TOWER, False), (SPRING_VIEW, True)]


def test_a_users_corpus_is_split_in_the_stated_shares_whatever_it_holds():
    split = load_corpus([ROOT / "data/held_out_sample.txt"]).split
    assert (len(split.train), len(split.validation), len(split.test)) == (72, 8, 0)


def test_a_vocabulary_of_format_1_reads_a_prompt_without_the_tokens_that_it_lacks():
    old = new_vocabulary("春", [])
    new = old.extended(format_2_tokens())
    full, bare = Prompt("排律", (11,) * 2, "，。", occasion="春", mood="喜悦"), Prompt("杂", (11,) * 2, "，。")
    assert full.glue(old) == bare.glue(old)
    head = [new.tokens[token] for token in full.glue(new)[0]]
    assert head == ["<排律>", "<事:春>", "<情:喜悦>", "<结>", "<长:11>", "<行:1.9，>"]
