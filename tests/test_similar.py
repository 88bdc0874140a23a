"""`similar` and 集句, over a small library."""

import json

import numpy as np
import pytest

from poetgen import Poet
from poetgen.constraints.cento import Cento
from poetgen.corpus.library import library_path, write_library
from poetgen.parts import registered
from poetgen.request import Request
from poetgen.resolving.resolve import resolve
from poetgen.search.strategy import Strategy
from poetgen.text.script import HAN_RUN, simplify
from poetgen.verse.checker import check
from tests.tiny import save_tiny_models

POEMS = """
李白|靜夜思|牀前看月光，疑是地上霜。舉頭望山月，低頭思故鄉。
某甲|偶成|窗前明月色，照我读残书。
李白|早發白帝城|朝辭白帝彩雲間，千里江陵一日還。兩岸猿聲啼不住，輕舟已過萬重山。
王昌龄|出塞|秦时明月汉时关，万里长征人未还。但使龙城飞将在，不教胡马度阴山。
王之涣|凉州词|黄河远上白云间，一片孤城万仞山。羌笛何须怨杨柳，春风不度玉门关。
王安石|泊船瓜洲|京口瓜洲一水间，钟山只隔数重山。春风又绿江南岸，明月何时照我还。
杜牧|山行|远上寒山石径斜，白云生处有人家。停车坐爱枫林晚，霜叶红于二月花。
杜牧|泊秦淮|烟笼寒水月笼沙，夜泊秦淮近酒家。商女不知亡国恨，隔江犹唱后庭花。
刘禹锡|乌衣巷|朱雀桥边野草花，乌衣巷口夕阳斜。旧时王谢堂前燕，飞入寻常百姓家。
韩翃|寒食|春城无处不飞花，寒食东风御柳斜。日暮汉宫传蜡烛，轻烟散入五侯家。
刘方平|月夜|更深月色半人家，北斗阑干南斗斜。今夜偏知春气暖，虫声新透绿窗纱。
元稹|菊花|秋丛绕舍似陶家，遍绕篱边日渐斜。不是花中偏爱菊，此花开尽更无花。
王维|九月九日忆山东兄弟|独在异乡为异客，每逢佳节倍思亲。遥知兄弟登高处，遍插茱萸少一人。
杜甫|绝句|两个黄鹂鸣翠柳，一行白鹭上青天。窗含西岭千秋雪，门泊东吴万里船。
张继|枫桥夜泊|月落乌啼霜满天，江枫渔火对愁眠。姑苏城外寒山寺，夜半钟声到客船。
杜牧|清明|清明时节雨纷纷，路上行人欲断魂。借问酒家何处有，牧童遥指杏花村。
某乙|戏集|借问酒家何处有，春风不度玉门关。
某丙|残句|千里□山一日还，孤舟何处泊。
"""


@pytest.fixture(scope="module")
def tiny_poet(tmp_path_factory):
    """One that knows every character of the library."""
    save_tiny_models(folder := tmp_path_factory.mktemp("tiny"), "".join(HAN_RUN.findall(simplify(POEMS))))
    return Poet.load(folder / "causal", parallel_model=folder / "parallel")


@pytest.fixture(autouse=True)
def library(tmp_path, monkeypatch):
    monkeypatch.setenv("POETGEN_CACHE", str(tmp_path))
    rows = [row.split("|") for row in POEMS.split()]
    records = [{"author": author, "title": title, "paragraphs": [text]} for author, title, text in rows]
    (file := tmp_path / "poet.tang.0.json").write_text(json.dumps(records), encoding="utf-8")
    write_library(library_path(), [file])


@pytest.mark.parametrize("typed", ["床前明月光", "牀前明月光。", "床 前 明 月 光", "床前月明光", "看月光"])
def test_a_misremembered_line_finds_its_original(cli, typed):
    first = cli("similar", typed, "--json").rows[0]
    assert (first["line"], first["author"], first["title"]) == ("床前看月光", "李白", "静夜思")


def test_the_well_known_poem_comes_first_with_its_couplet(cli):
    rows = cli("similar", "借问酒家何处有", "-n", 2).out.splitlines()
    assert rows[0] == "100%  借问酒家何处有，牧童遥指杏花村。  唐·杜牧《清明》 ★" and "某乙" in rows[1]


@pytest.mark.parametrize("typed", ["床前明月光，疑是地上霜。举头望明月，低头思故乡。", "床前明月光疑是地上霜"])
def test_several_lines_find_their_poem(cli, typed):
    poem, *rest = cli("similar", typed, "--json").rows
    assert (poem["kind"], poem["title"]) == ("poem", "静夜思")
    assert "疑是地上霜" in [row["line"] for row in rest if row["kind"] == "line"]


def test_nothing_near_and_bad_input(cli):
    assert cli("similar", "键盘鼠标显示器").status == 1
    assert [cli("similar", text).status for text in ("hello", '"*', "山" * 241)] == [2, 2, 2]
    assert cli("similar", '月" OR *').status == 0


def test_a_damaged_library_is_named(cli):
    library_path().write_bytes(b"not a database" * 100)
    outcome = cli("similar", "床前明月光")
    assert outcome.status == 2 and "Delete it" in outcome.err


def assert_is_cento(poem):
    assert [source["line"] for source in poem["sources"]] == poem["lines"]
    assert len({source["title"] for source in poem["sources"]}) == 4
    assert all(f"{each['author']}|" in POEMS for each in poem["sources"])
    assert check(poem["lines"], "strict").regular


@pytest.mark.parametrize("strategy", registered(Strategy))
def test_every_strategy_writes_a_regular_cento(tiny_cli, strategy):
    outcome = tiny_cli("generate", "--form", "集句", "--strategy", strategy, "--seed", 1, "--json")
    assert outcome.status == 0, outcome.err
    assert_is_cento(outcome.rows[0])


@pytest.mark.parametrize(
    ("options", "wanted"),
    [(["-k", "蜡烛"], "蜡烛"), (["--template", "朱雀桥边"], "朱雀桥边野草花"), (["--acrostic", "春夜"], "，夜")],
)
def test_a_cento_meets_the_request(tiny_cli, options, wanted):
    (poem,) = tiny_cli("generate", "--form", "集句", *options, "--strategy", "greedy", "--json").rows
    assert_is_cento(poem)
    assert wanted in poem["text"]


def test_no_path_through_the_trie_is_a_dead_end(tiny_poet):
    trie = Cento().build(resolve(Request(form="集句", keywords=("酒家",))), tiny_poet.alphabet)
    tokens = np.zeros((1, 0), int)
    for _ in range(28):
        mask = trie.allowed(tokens)
        assert mask.any(1).all()
        rows, following = np.nonzero(mask)
        tokens = np.column_stack([tokens[rows], following])
    poems = [[line.text for line in trie.sources(row)] for row in tokens.tolist()]
    assert len(poems) > 3 and all("酒家" in "".join(lines) and check(lines, "strict").regular for lines in poems)


def test_an_impossible_cento_says_why(tiny_cli):
    assert "No real line of 7 characters has 电脑" in tiny_cli("generate", "--form", "集句", "-k", "电脑").err
    assert "for line 1" in tiny_cli("generate", "--form", "集句", "--template", "我想明天").err


def test_check_names_the_sources_and_faults_the_rest(tiny_cli):
    written = tiny_cli("generate", "--form", "集句", "--seed", 2).out
    outcome = tiny_cli("check", written, "--form", "集句", "--json")
    assert outcome.status == 0 and [note["rule"] for note in outcome.rows[0]["notes"]].count("出处") == 4
    borrowed = "远上寒山石径斜，白云生处有人家。旧时王谢堂前燕，隔江犹唱后园花。"
    faults = tiny_cli("check", borrowed, "--form", "集句", "--json").rows[0]["faults"]
    found = {fault["line"]: fault["message"] for fault in faults if fault["rule"] == "集句"}
    assert list(found) == [2, 4] and "as line 1 is" in found[2] and "隔江犹唱后庭花" in found[4]
