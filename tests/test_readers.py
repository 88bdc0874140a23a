"""Files as people save them give the clean file's poems."""

import json
import zipfile

import pytest

from poetgen import PoetgenError
from poetgen.corpus.loading import load_corpus
from poetgen.text.reading import stream_rows
from tests.helpers import ROOT, SPRING_VIEW, STORK_TOWER, WHITE_EMPEROR

POEMS = [STORK_TOWER, WHITE_EMPEROR, SPRING_VIEW]
TRADITIONAL = """白日依山盡，黃河入海流。欲窮千里目，更上一層樓。
朝辭白帝彩雲間，千里江陵一日還。兩岸猿聲啼不住，輕舟已過萬重山。
國破山河在，城春草木深。感時花濺淚，恨別鳥驚心。烽火連三月，家書抵萬金。白頭搔更短，渾欲不勝簪。
"""
ROWS = "\n".join(POEMS)
COUPLETS = [poem.replace("。", "。\n") for poem in POEMS]
BARE = [poem.replace("，", "\n").replace("。", "\n") for poem in POEMS]
FILES = {
    "couplets": "\n".join(COUPLETS),
    "bare lines": "\n".join(BARE),
    "bare lines under titles": "\n".join(f"五个字题目\n李白\n{poem}" for poem in BARE),
    "headings": "\n".join(f"{n}.\n《春日，寄友》\n[唐] 杜甫\n{poem}" for n, poem in enumerate(COUPLETS, 1)),
    "headings and no blank rows": "".join(f"题目\n作者：杜甫\n{poem}" for poem in COUPLETS),
    "headings apart": "\n".join(f"题目\n\n{poem}" for poem in COUPLETS),
    "a title above rows": f"唐诗三首\n{ROWS}",
    "numbered": "\n".join(f"{n}、{poem}" for n, poem in enumerate(POEMS, 1)),
    "inline titles": "\n".join(f"《题目》{poem}" for poem in POEMS),
    "indented crlf": "\n".join(COUPLETS).replace("\n", "\r\n\u3000\u3000"),
    "half width": ROWS.replace("，", ", ").replace("。", "."),
    "spaces": ROWS.replace("，", " ").replace("。", " "),
    "no punctuation": ROWS.replace("，", "").replace("。", ""),
    "questions": ROWS.replace("楼。", "楼？").replace("目，", "目?"),
    "notes": ROWS.replace("尽", "尽（一作“近”）").replace("流", "流[1]").replace("山", "山①"),
    "invisible": ROWS.replace("山", "\u200b山\ufeff"),
    "from a pdf": ROWS.translate(str.maketrans("白日山黄里更", "⽩⽇⼭⻩\uf9e9\uf901")),
    "a lvshi in two rows": "\n\n".join([*POEMS[:2], SPRING_VIEW.replace("心。", "心。\n")]),
    "traditional": TRADITIONAL,
    "csv": '"题目","朝代","作者","内容"\n' + "".join(f'"题","唐","某","{poem}"\n' for poem in POEMS),
    "csv from a spreadsheet": "唐诗;;\n;;\nTitle;Content;\n" + "".join(f'题;"{poem}";\n;;\n' for poem in COUPLETS),
    "csv with loose commas": "title,text\n" + "".join(f"题,{poem.replace('，', ',')}\n" for poem in POEMS),
    "tsv without a header": "".join(f"题目\t作者\t{poem}\n" for poem in POEMS),
    "chinese-poetry": json.dumps([{"title": "题", "paragraphs": poem.split()} for poem in COUPLETS], indent=1),
    "ccpc": "\n".join(json.dumps({"content": "|".join(poem.split()), "dynasty": "Tang"}) for poem in BARE),
    "fspc": "\n\n".join(json.dumps({"poem": "|".join(poem.split()), "setiments": {"holistic": "3"}}) for poem in BARE),
}


def read(tmp_path, content, encoding="utf-8", **options):
    path = tmp_path / "poems.dat"
    path.write_bytes(content.encode(encoding))
    return load_corpus([path], **options)


@pytest.mark.parametrize("name", FILES)
def test_layouts(tmp_path, name):
    corpus = read(tmp_path, FILES[name])
    assert [poem.text for poem in corpus.poems] == POEMS and not corpus.dropped


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030", "big5"])
def test_encodings(tmp_path, encoding):
    assert [poem.text for poem in read(tmp_path, TRADITIONAL.replace("\n", "\r\n"), encoding).poems] == POEMS


def test_an_encoding_can_be_named(tmp_path):
    (tmp_path / "poems.txt").write_bytes(ROWS.encode("utf-32-le"))
    assert len(load_corpus([tmp_path], encoding="utf-32-le").poems) == 3


def test_a_double_spaced_poem_and_a_ci_in_stanzas(tmp_path):
    ci = "浣溪沙\n一曲新词酒一杯，去年天气旧亭台。夕阳西下几时回？\n\n无可奈何花落去，似曾相识燕归来。小园香径独徘徊。"
    poems = read(tmp_path, COUPLETS[2].replace("\n", "\n\n") + ci).poems
    assert [(poem.kind, poem.tune, len(poem.lines)) for poem in poems] == [("五律", "", 8), ("词", "浣溪沙", 6)]


@pytest.mark.parametrize("damage", ["江上□□月", "山?水自流", "山？水自流", "{木欒}水自东流", "山水（缺一字）自流"])
def test_damaged_text_is_dropped_and_counted(tmp_path, damage):
    corpus = read(tmp_path, f"{WHITE_EMPEROR}\n{STORK_TOWER.replace('黄河入海流', damage)}\n")
    assert [poem.text for poem in corpus.poems] == [WHITE_EMPEROR]
    assert (corpus.dropped["lost characters"].count, corpus.dropped["lost characters"].source) == (1, "poems.dat:2")


def test_versions_of_one_poem_cannot_straddle_the_split(tmp_path):
    corpus = read(tmp_path, f"{STORK_TOWER}\n{TRADITIONAL.split()[0]}\n{STORK_TOWER.replace('更', '又')}")
    assert len(corpus.poems) == 1
    assert {reason: each.count for reason, each in corpus.dropped.items()} == {"a duplicate": 1, "a near-duplicate": 1}


def test_variants_are_folded(tmp_path):
    (poem,) = read(tmp_path, "髙鶑隠疎髪，猨劒徧粧鬰。白日依山盡，黃河入海流。").poems
    assert poem.lines[:2] == ["高莺隐疏发", "猿剑遍妆郁"]


def test_labels(tmp_path):
    assert {poem.label for poem in read(tmp_path, FILES["fspc"], label_column="sentiment").poems} == {"3"}
    with pytest.raises(PoetgenError, match="poems.dat:2 has no column mood"):
        read(tmp_path, FILES["csv"], label_column="mood")


def test_broken_json_names_its_row(tmp_path):
    with pytest.raises(PoetgenError, match="line 4"):
        read(tmp_path, FILES["ccpc"] + '\n{"content": ')


def test_inspect_keeps_markup_as_text(cli, tmp_path):
    path = tmp_path / "[bold]a.txt"
    path.write_text(f"{ROWS}\n[/bold]白日依山尽，黄河□海流。欲穷千里目，更上一层楼。", encoding="utf-8")
    result = cli("data", "inspect", path)
    assert "Kept 3 poems" in result.out and "[bold]a.txt:4" in result.out


def test_a_folder_may_hold_other_things(tmp_path):
    (tmp_path / "README.md").write_text(f"# 诗集\n例如：{WHITE_EMPEROR}", encoding="utf-8")
    (tmp_path / "authors.json").write_text('[{"name": "李白", "desc": "字太白"}]', encoding="utf-8")
    (tmp_path / "cover.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    (tmp_path / "唐").mkdir()
    (tmp_path / "唐" / "poet.tang.0.json").write_text(json.dumps([{"paragraphs": [STORK_TOWER]}]))
    corpus = load_corpus([tmp_path])
    assert [(poem.text, poem.dynasty) for poem in corpus.poems] == [(STORK_TOWER, "唐")]
    assert {remark.source for remark in corpus.remarks} == {"README.md", "authors.json", "cover.png"}
    with pytest.raises(PoetgenError, match="no field for the poem"):
        load_corpus([tmp_path / "authors.json"])


@pytest.mark.parametrize("part, name", [("word/document.xml", "Word"), ("xl/workbook.xml", "Excel")])
def test_a_document_is_named_as_such(cli, tmp_path, part, name):
    with zipfile.ZipFile(tmp_path / "poems.txt", "w") as document:
        document.writestr(part, STORK_TOWER)
    result = cli("check", tmp_path / "poems.txt")
    assert result.status == 2 and name in result.err


def test_request_rows_are_utf8_unless_told_otherwise():
    path = ROOT / "tests/inputs/gbk_keyword.jsonl"
    with pytest.raises(PoetgenError, match="not UTF-8.*--encoding gb18030"):
        list(stream_rows(path))
    assert len(json.loads(next(stream_rows(path, "gbk"))[0])["keywords"][0]) == 2


def test_skips_reach_the_user_with_their_rows(cli):
    path = ROOT / "tests/inputs/preface_as_csv.txt"
    assert "preface_as_csv.txt:1-2: Skipped" in cli("check", path).err
    assert "preface_as_csv.txt:1-2: Skipped" in cli("data", "inspect", path).out
    (remark,) = cli("data", "inspect", path, "--json").rows[0]["remarks"]
    assert remark["source"] == "preface_as_csv.txt:1-2" and "五言绝句" in remark["text"]


@pytest.mark.parametrize("command", [["check"], ["check", "--json"], ["data", "inspect"]])
def test_control_characters_stay_out_of_the_terminal(cli, tmp_path, command):
    hostile = "\x1b]0;题\x07\x1b[2J\x9b\u202e"
    rows = [{"title": hostile, "text": STORK_TOWER}, {"text": hostile + WHITE_EMPEROR}, {"error": hostile}]
    path = tmp_path / "poems.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    result = cli(*command, path)
    assert "poems.jsonl:2" in result.out + result.err and not set(result.out + result.err) & set("\x1b\x07\x9b\u202e")
