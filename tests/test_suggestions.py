"""`check --suggest`. The tiny models choose badly, but whatever they offer must mend the fault."""

import pytest

from poetgen.engines.loading import load_bidirectional
from poetgen.text.script import simplify
from poetgen.text.verse import parse_verse
from poetgen.tools.suggestions import suggest
from poetgen.verse.checker import check
from tests.helpers import SPRING_VIEW, STORK_TOWER

FAULTY = {
    "平仄": STORK_TOWER.replace("千里目", "千山目"),
    "孤平": STORK_TOWER.replace("黄河", "碧河"),
    "三平尾": STORK_TOWER.replace("一层", "高层"),
    "出韵": "白日依山盡，黃河入海流。欲窮千里目，更上一層臺。",
    "重韵": STORK_TOWER.replace("层楼", "层流"),
    "失对": STORK_TOWER.replace("白日依山尽", "青山依白日"),
    "失粘": "渭城朝雨浥轻尘，客舍青青柳色新。劝君更尽一杯酒，西出阳关无故人。",
    "句式": SPRING_VIEW.replace("鸟惊心", "鸟心"),
    "句式 long": STORK_TOWER.replace("一层楼", "一层高楼"),
    "平仄 and 出韵": SPRING_VIEW.replace("草木", "草花").replace("万金", "万钱"),
}


@pytest.mark.parametrize("case", FAULTY)
def test_five_replacements_each_mend_their_fault_and_make_no_other(tiny_poet, tiny_models, case):
    verdict = check(parse_verse(FAULTY[case]).lines)
    offers = suggest(tiny_poet, load_bidirectional(tiny_models / "parallel"), verdict, "standard")
    assert case.split()[0] == verdict.faults[0].rule
    for fault, offered in zip(verdict.faults, offers, strict=True):
        assert len({tuple(each.lines) for each in offered}) == 5
        for each in offered:
            lines = list(verdict.lines)
            lines[each.line - 1 : each.line - 1 + len(each.lines)] = each.lines
            assert {other[:3] for other in check(lines).faults} <= {other[:3] for other in verdict.faults} - {fault[:3]}
            if each.character:
                assert lines[fault.line - 1][fault.position - 1] == each.character
                assert simplify(each.character) not in verdict.text


def test_the_command_shows_them(tiny_cli):
    (row,) = tiny_cli("check", FAULTY["平仄"], "--suggest", "--json").rows
    first = row["faults"][0]["suggestions"][0]
    assert first["line"] == 3 and first["lines"][0] in tiny_cli("check", FAULTY["平仄"], "--suggest").out
    assert "suggestions" not in tiny_cli("check", FAULTY["平仄"], "--json").rows[0]["faults"][0]
    assert tiny_cli("check", "关关雎鸠，在河之洲。窈窕淑女，君子好逑。", "--suggest").status == 1
