"""trace, on the tiny model."""

import math
import re
import shlex

import pytest
from rich.cells import cell_len

from poetgen.strategies import strategies
from tests.helpers import SEARCHES, STRATEGIES, process


@pytest.mark.parametrize("strategy", SEARCHES)
def test_the_trace_is_the_search_that_generate_runs(tiny_cli, strategy):
    options = ["--form", "五绝", "--strategy", strategy, "--seed", 3, "--keyword", "明月", "-n", 3, "--json"]
    steps, poem = tiny_cli("trace", *options).rows, tiny_cli("generate", *options).rows[0]
    assert [step["step"] for step in steps] == list(range(1, 21))
    assert all(row["parent"] is None for row in steps[0]["rows"])
    for before, after in zip(steps, steps[1:], strict=False):
        assert all(before["rows"][row["parent"]]["text"] == row["text"][:-1] for row in after["rows"])
        continued = {row["parent"] for row in after["rows"]}
        assert [row["pruned"] for row in before["rows"]] == [n not in continued for n in range(len(before["rows"]))]
    for step in steps:
        (winner,) = [row for row in step["rows"] if row["winner"]]
        assert "".join(poem["lines"]).startswith(winner["text"])
    assert winner["cost"] == pytest.approx(poem["cost"], rel=0.02) and steps[-1]["poem"] == poem["text"]


def test_with_no_options_it_is_a_case_where_the_winner_starts_low_and_greedy_loses(tiny_cli, monkeypatch):
    steps = tiny_cli("trace", "--json").rows
    assert [len(step["rows"]) for step in steps] == [20] * 5
    rank = 1 + [row["winner"] for row in steps[0]["rows"]].index(True)
    monkeypatch.setenv("COLUMNS", "160")
    result = tiny_cli("trace")
    title = re.search(r"--title (\w+)", result.out)[1]
    assert rank > 10 and f"{title}, where the winner starts at rank {rank}" in result.err
    assert re.search("step 1 +step 2 +step 3 +step 4 +step 5", result.out)
    assert "Distinct first characters per step: 20 " in result.out and re.search("Greedy's path .* lost", result.out)


@pytest.mark.parametrize("width", [80, 160])
@pytest.mark.parametrize("options", [[], ["--form", "五律", "--strategy", "diverse-beam", "--beam-size", 3]])
def test_columns_line_up(tiny_cli, monkeypatch, width, options):
    monkeypatch.setenv("COLUMNS", str(width))
    out = tiny_cli("trace", *options).out
    assert "\x1b" not in out and "…" not in out and max(map(cell_len, out.splitlines())) <= width
    for band in (band for band in out.split("\n\n") if band.startswith("step")):
        _, header, _, *rows = band.splitlines()
        ends = {match.end() for match in re.finditer("cost", header)}
        for row in rows[: 3 if options else None]:  # below those are the rows pushed out, which only some steps have
            assert ends <= {cell_len(row[: match.end()]) for match in re.finditer(r"\d\.\d{3}", row)}


@pytest.mark.parametrize("width", [40, 80])
def test_many_columns_are_never_cut(tiny_cli, monkeypatch, width):
    options = ["--strategy", "guided", "--form", "五绝", "--title", "秋夜", "--beam-size", 8, "--seed", 0]
    last = tiny_cli("trace", *options, "--json").rows[-1]["rows"]
    monkeypatch.setenv("COLUMNS", str(width))
    out = tiny_cli("trace", *options).out
    tables = out[out.index("step 1") :]
    assert "…" not in tables and max(map(cell_len, tables.splitlines())) <= width
    words = set(tables.partition("step 20")[2].split())
    for row in last:
        assert all({f"{value:.{n}f}" for n in (0, 2, 3)} & words for value in row["values"].values() if value)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_strategy_explains_itself_and_shows_its_columns(tiny_cli, strategy):
    out, kind = " ".join(tiny_cli("trace", "--strategy", strategy).out.split()), strategies()[strategy]
    assert len(kind.explanation()) > 100 and kind.explanation() in out
    assert "round 1" in out or all(f" {column.header} " in out.partition("step 1")[2] for column in kind.columns)


def test_a_sampler_lists_what_it_kept(tiny_cli):
    for step in tiny_cli("trace", "--strategy", "top-k", "--top-k", 4, "--json").rows:
        (row,) = step["rows"]
        kept = dict(row["candidates"])
        assert len(kept) == 4 and row["text"][-1] in kept and sum(kept.values()) == pytest.approx(1)


def test_removed_characters_name_their_rule(tiny_cli):
    steps = tiny_cli("trace", "--form", "七绝", "--beam-size", 2, "--rhyme", "江", "--seed", 0, "--json").rows
    needed = {each["rule"]: each["needed"] for step in steps for each in step["removed"]}
    assert "江" in needed["rhyme"] and "tone" in needed["tone"]
    assert {"tone", "rhyme", "repeat"} <= {each["rule"] for step in steps for each in step["removed"]}
    assert re.search(r"removed +p rule.*\[\w\] \d\.\d{3} tone", tiny_cli("trace", "--removed").out, re.S)


def test_mask_predict_hides_fewer_each_round(tiny_cli):
    rounds = tiny_cli("trace", "--form", "五绝", "--strategy", "mask-predict", "--rounds", 4, "--json").rows
    assert [len(each["predicted"]) for each in rounds] == [20, 15, 10, 5]
    for before, after in zip(rounds, rounds[1:], strict=False):
        least = sorted(range(20), key=before["confidence"].__getitem__)[: len(after["predicted"])]
        assert after["predicted"] == sorted(least)
        assert after["replaced"] == [at for at in range(20) if before["text"][at] != after["text"][at]]
        assert all(before["text"][at] == after["text"][at] for at in range(20) if at not in least)


def test_z_can_be_chosen(tiny_cli):
    def first_round(z, seed):
        return tiny_cli("trace", "--strategy", "parallel-latent", "--z", z, "--seed", seed, "--json").rows[0]

    assert first_round(3, 0)["z"] == 3
    assert first_round(3, 0)["confidence"] == first_round(3, 1)["confidence"] != first_round(4, 0)["confidence"]
    assert "0 to 7" in tiny_cli("trace", "--strategy", "parallel-latent", "--z", 8).err


def test_step_waits_between_tables(tiny_models):
    options = ["--step", "--form", "line5", "--model", tiny_models / "causal"]
    out = process("trace", *options, input=b"\nq\n").stdout.decode()
    assert "step 2" in out and "step 3" not in out


def test_strategies_run_side_by_side_on_one_request(tiny_cli, monkeypatch):
    options = ["--form", "line5", "--beam-size", 4, "--seed", 1]
    both = tiny_cli("trace", "--strategy", "beam,group-beam", "--groups", 2, *options, "--json").rows
    alone = [
        tiny_cli("trace", "--strategy", *each, *options, "--json").rows
        for each in (["beam"], ["group-beam", "--groups", 2])
    ]
    assert [step["rows"] for step in both] == [step["rows"] for steps in alone for step in steps]
    assert [step["strategy"] for step in both] == ["beam"] * 5 + ["group-beam"] * 5
    monkeypatch.setenv("COLUMNS", "120")
    assert re.search(
        "step 5 · beam +step 5 · group-beam", tiny_cli("trace", "--strategy", "beam,group-beam", *options).out
    )
    assert "round 1 · parallel" in tiny_cli("trace", "--strategy", "beam", "--strategy", "parallel").out


def test_what_a_penalty_pushed_out_is_shown_with_its_cost(tiny_cli):
    options = ["trace", "--strategy", "group-beam", "--beam-size", 2, "--groups", 2, "--diversity", 50]
    first = tiny_cli(*options, "--json").rows[0]
    (out,), best = first["pushed_out"], first["rows"][0]
    assert (out["text"], out["cost"], out["penalty"], out["group"]) == (best["text"], best["cost"], 50, 1)
    assert re.search(f"- {out['text']} +{out['cost']:.3f} +1 +50.00", tiny_cli(*options).out)


def test_the_stochastic_key_follows_from_the_columns(tiny_cli):
    before, after = tiny_cli("trace", "--strategy", "stochastic-beam", "--json").rows[:2]
    for row in after["rows"]:
        t, z, g = before["rows"][row["parent"]]["key"], row["values"]["Z"], row["values"]["gumbel"]
        assert math.exp(-row["key"]) - math.exp(-t) == pytest.approx(math.exp(-g) - math.exp(-z), rel=1e-4, abs=1e-9)


@pytest.mark.parametrize("strategy", ["auto", "top-p", "group-beam", "mask-predict", "beam,top-k"])
def test_the_printed_command_reproduces_the_trace(tiny_cli, strategy):
    options = ["--form", "五绝", "--title", "秋 '夜", "-k", "明月", "--acrostic", "山", "-n", 3, "--strategy", strategy]
    out = tiny_cli("trace", *options).out
    assert tiny_cli(*shlex.split(out.replace("\\\n", "").splitlines()[0])[1:]).out == out
