import html
import json
import os
import re
import shutil
import subprocess

import pytest
from rich.cells import cell_len

from poetgen.requests.settings import SEARCHES, STRATEGIES
from tests.helpers import process


@pytest.mark.parametrize("strategy", ["auto", *SEARCHES])
def test_the_trace_is_the_search_that_generate_runs(cli, strategy):
    options = ["--form", "五绝", "--strategy", strategy, "--seed", 3, "--keyword", "明月", "--json"]
    steps, (poem,) = cli("trace", *options).rows, cli("generate", *options).rows
    assert [step["step"] for step in steps] == list(range(1, 21))
    assert all(row["parent"] is None for row in steps[0]["rows"])
    for before, after in zip(steps, steps[1:], strict=False):
        assert all(before["rows"][row["parent"]]["text"] == row["text"][:-1] for row in after["rows"])
        continued = {row["parent"] for row in after["rows"]}
        assert [row["pruned"] for row in before["rows"]] == [n not in continued for n in range(len(before["rows"]))]
    for step in steps:
        (winner,) = [row for row in step["rows"] if row["winner"]]
        assert "".join(poem["lines"]).startswith(winner["text"])
    assert winner["cost"] == poem["cost"]


def test_with_no_options_it_is_the_slides_case(cli, monkeypatch):
    assert [len(step["rows"]) for step in cli("trace", "--json").rows] == [20] * 5
    monkeypatch.setenv("COLUMNS", "160")
    out = cli("trace").out
    assert re.search("step 1 +step 2 +step 3 +step 4 +step 5", out)
    assert "Distinct first characters per step: 20 " in out and "worst rank" in out and "Greedy's path" in out


@pytest.mark.parametrize("width", [80, 160])
@pytest.mark.parametrize("options", [[], ["--form", "五律", "--strategy", "diverse-beam", "--beam-size", 3]])
def test_columns_line_up(cli, monkeypatch, width, options):
    monkeypatch.setenv("COLUMNS", str(width))
    out = cli("trace", *options).out
    assert "\x1b" not in out and "…" not in out and max(map(cell_len, out.splitlines())) <= width
    for band in (band for band in out.split("\n\n") if band.startswith("step")):
        _, header, _, *rows = band.splitlines()
        ends = {match.end() for match in re.finditer("cost", header)}
        for row in rows:
            assert ends <= {cell_len(row[: match.end()]) for match in re.finditer(r"\d\.\d{3}", row)}


@pytest.mark.parametrize(
    ("strategy", "shown"),
    [
        ("diverse-beam", "rank penalty"),
        ("group-beam", "group penalty"),
        ("stochastic-beam", "Gumbel key"),
        ("top-k", "kept 20"),
        ("mask-predict", "round 5"),
    ],
)
def test_each_strategy_shows_what_it_adds(cli, strategy, shown):
    assert shown in cli("trace", "--strategy", strategy).out


def test_a_sampler_lists_what_it_kept(cli):
    for step in cli("trace", "--strategy", "top-k", "--top-k", 4, "--json").rows:
        (row,) = step["rows"]
        kept = dict(row["candidates"])
        assert len(kept) == 4 and row["text"][-1] in kept and sum(kept.values()) == pytest.approx(1)


def test_removed_characters_name_their_rule(cli):
    steps = cli("trace", "--form", "七绝", "--beam-size", 4, "--json").rows
    assert {"tone", "rhyme", "repeat"} <= {each["rule"] for step in steps for each in step["removed"]}
    assert re.search("removed +p rule", cli("trace", "--removed").out)


def test_mask_predict_hides_fewer_each_round(cli):
    rounds = cli("trace", "--form", "五绝", "--strategy", "mask-predict", "--rounds", 4, "--json").rows
    assert [len(each["predicted"]) for each in rounds] == [20, 15, 10, 5]
    for before, after in zip(rounds, rounds[1:], strict=False):
        least = sorted(range(20), key=before["confidence"].__getitem__)[: len(after["predicted"])]
        assert after["predicted"] == sorted(least)
        assert all(before["text"][at] == after["text"][at] for at in range(20) if at not in least)


def test_step_waits_between_tables():
    out = process("trace", "--step", input=b"\nq\n").stdout.decode()
    assert "step 2" in out and "step 3" not in out


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_page_is_self_contained_and_keeps_text_as_text(cli, tmp_path, strategy):
    title = "春</script><script>[/bold]"
    result = cli("trace", "--form", "line5", "--strategy", strategy, "--title", title, "--html", tmp_path / "t.html")
    page = (tmp_path / "t.html").read_text(encoding="utf-8")
    assert title in result.out and title not in page and "http:" not in page and "https:" not in page
    assert json.loads(re.search('application/json">(.*?)</script>', page)[1])["title"] == title


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_in_a_browser(cli, tmp_path):
    page = tmp_path / "trace.html"
    cli("trace", "--form", "七律", "--strategy", "group-beam", "--title", "秋<b>", "--html", page)
    drive = """<script>
        const shown = () => document.querySelectorAll("g:not(.later) > .node").length, seen = [shown()];
        for (const key of ["Home", "ArrowRight"]) {
            document.dispatchEvent(new KeyboardEvent("keydown", {key}));
            seen.push(shown());
        }
        slider.value = 10; slider.dispatchEvent(new Event("input"));
        document.querySelector(".node.winner").dispatchEvent(new Event("mouseenter"));
        const colours = new Set([...document.querySelectorAll("circle")].map(each => each.getAttribute("stroke")));
        const winners = document.querySelectorAll(".node.winner").length;
        document.title = JSON.stringify([...seen, shown(), winners, colours.size]);
    </script>"""
    page.write_text(page.read_text(encoding="utf-8") + drive, encoding="utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    flags += " --disable-component-update --dump-dom" + " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, timeout=90).stdout.decode()
    assert json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1])) == [56 * 20, 20, 40, 200, 56, 5]
    assert "《秋&lt;b&gt;》" in dom and re.search('id="detail">. · probability', dom)
