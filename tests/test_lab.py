"""compare, the learned γ and the importance weights."""

import csv
import math
import shutil
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest

import poetgen
from poetgen.engines.checksums import save_tensors
from poetgen.search.gamma import GRID, POLICY_FILE, VARIANTS, feature_count, load_policy
from poetgen.strategies.beam import BeamSearch
from poetgen.tools import comparison, measures, reinforce
from tests.helpers import STRATEGIES
from tests.tiny import WIDTH


def test_measures():
    poems = [["甲乙丙", "丁戊己"], ["甲乙丁", "丁戊己"]]
    assert measures.distinct(poems, 1) == 6 / 12 and measures.distinct(poems, 2) == 5 / 8
    assert measures.overlap(poems) == 3 / 4 and measures.shared_prefix(poems) == 2 / 6
    mean, low, high = measures.estimate([0.0, 1.0] * 50)
    assert mean == 0.5 and high - low == pytest.approx(0.196, abs=0.03)


def test_compare_has_a_row_for_each_strategy_and_for_real_poems(tiny_cli, tmp_path):
    options = ["--form", "五绝", "--requests", 2, "-n", 3, "--seed", 0, "--csv", tmp_path / "table.csv"]
    rows = {row["name"]: row for row in tiny_cli("compare", *options, "--json").rows}
    assert list(rows) == [*STRATEGIES, "real poems"]
    assert all(rows[name]["regular"] == 1 and rows[name]["copied"] == 0 for name in STRATEGIES)
    assert rows["beam"]["cost"] < rows["top-p"]["cost"] and rows["beam"]["overlap"] > rows["top-p"]["overlap"]
    with open(tmp_path / "table.csv", encoding="utf-8-sig", newline="") as file:
        assert [float(row["cost"]) for row in csv.DictReader(file)] == [row["cost"] for row in rows.values()]


def test_diversity_is_measured_on_the_raw_draws(tiny_cli):
    options = ["--strategy", "top-k", "--top-k", 1, "--form", "line5", "--requests", 2, "-n", 4, "--show"]
    (row,) = tiny_cli("compare", *options, "--json").rows
    assert row["distinct_2"] == 0.25 and row["overlap"] == 1 and row["poems"] == [row["sample"]] * 4
    assert tiny_cli("compare", *options).out.count(row["sample"]) == 4


def test_one_search_is_not_repeated_and_has_no_interval(tiny_cli):
    options = ["compare", "--form", "line5", "--title", "雪", "--requests", 3, "--strategy"]
    beam, sampled = tiny_cli(*options, "beam,top-p", "--json").rows
    assert (beam["requests"], beam["cost_low"]) == (1, None)
    assert sampled["requests"] == 3 and sampled["cost_low"] < sampled["cost_high"]
    assert "±" not in tiny_cli(*options, "beam").out


def test_the_subjects_share_is_the_cost_that_the_title_saves(tiny_poet):
    (outcome,) = poetgen.compare("greedy", tiny_poet, form="line5", title="雪")
    (titled,) = tiny_poet.generate(form="line5", title="雪", strategy="greedy")
    assert outcome.measures["subject"].mean == pytest.approx(
        1 - titled.cost / tiny_poet.score(titled)[0].cost, abs=1e-3
    )


def test_the_critics_score_is_a_measure_where_there_is_a_critic(tiny_poet, monkeypatch):
    narrow = SimpleNamespace(rate=lambda _, poems: [len(poem.title) + len(poem.lines) for poem in poems])
    critic = SimpleNamespace(rate=lambda _, poems: [7] * len(poems), for_generated=lambda: narrow)
    monkeypatch.setattr(comparison, "critic_of", lambda _: critic)
    ours, real = poetgen.compare("greedy", tiny_poet, form="五绝", title="秋夜")
    assert ours.measures["critic"].mean == 6 and real.measures["critic"].mean == 7


def test_an_option_goes_to_the_strategy_that_it_defines(tiny_cli):
    options = ["--form", "line5", "--requests", 1, "--seed", 0, "--json"]
    top_k, top_p = tiny_cli("compare", "--strategy", "top-k,top-p", "--top-k", 1, *options).rows
    assert top_k["overlap"] == 1 > top_p["overlap"]


def test_compare_takes_several_models_and_strategy_objects(tiny_cli, tiny_models, tiny_poet, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(tiny_models / "causal", "=copy")
    options = ["--model", tiny_models / "causal", "--model", "=copy", "--form", "line5", "--requests", 1]
    first, second = tiny_cli("compare", "--strategy", "beam", *options, "--csv", "table.csv", "--json").rows
    assert second["name"] == "beam (=copy)" and first["cost"] == second["cost"]
    assert "'=copy" in (tmp_path / "table.csv").read_text(encoding="utf-8")
    outcomes = poetgen.compare([BeamSearch(2), BeamSearch(3)], tiny_poet, requests=1, form="line5")
    assert [(each.name, len(each.poems)) for each in outcomes] == [("beam --beam-size 2", 2), ("beam --beam-size 3", 3)]


@pytest.mark.parametrize("command", ["compare --csv x.csv", "compare --plot x.svg", "trace --html x.html"])
def test_only_poetgens_own_files_are_replaced(tiny_cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    arguments, path = [*command.split(), "--form", "line5", "--strategy", "beam"], tmp_path / command.split()[-1]
    path.write_text("mine")
    assert "--force" in tiny_cli(*arguments).err and path.read_text() == "mine"
    assert tiny_cli(*arguments, "--force").status == tiny_cli(*arguments).status == 0 and path.stat().st_size > 100


def test_a_sweep_and_its_plot(tiny_cli, tmp_path):
    options = ["--form", "line5", "--requests", 2, "--sweep", "γ=0,2", "--plot", tmp_path / "plot.svg"]
    out = tiny_cli("compare", *options).out
    assert "gamma=0" in out and "gamma=2" in out and "±" in out and "top-p" not in out
    assert len(ElementTree.parse(tmp_path / "plot.svg").findall("{*}circle")) == 2


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_learned_gamma_comes_from_the_grid(tiny_cli, variant):
    steps = tiny_cli("trace", "--form", "五绝", "--strategy", "diverse-beam", "--gamma", variant, "--json").rows
    gammas = [{row["gamma"] for row in step["rows"]} for step in steps]
    assert set.union(*gammas) <= set(GRID)
    assert variant == "prefix" or all(len(of_step) == 1 for of_step in gammas)
    assert variant != "auto" or len(set.union(*gammas)) == 1


def beam_at(position):
    return SimpleNamespace(position=position, cost=np.zeros(1), states=np.ones((1, WIDTH)))


def test_only_the_prefix_policy_reads_each_hypothesis():
    weights = np.zeros((feature_count(WIDTH), len(GRID)))
    weights[0, 1], weights[1, 2] = 1, 1
    later = SimpleNamespace(position=10, cost=np.zeros(2), states=np.eye(WIDTH)[:2])
    for variant in VARIANTS:
        policy = reinforce.policy(variant, weights)
        policy(SimpleNamespace(position=0, cost=np.zeros(2), states=np.eye(WIDTH)[[0, 0]]))
        assert policy(later).tolist() == GRID[[1, 2] if variant == "prefix" else [1, 1]].tolist()


def test_policies_without_a_grid_keep_the_one_that_they_were_learned_on(tmp_path):
    weights = np.zeros((feature_count(WIDTH), 8))
    weights[-1, 7] = 1
    save_tensors(tmp_path / POLICY_FILE, {"auto": weights})
    assert load_policy(tmp_path, "auto", WIDTH, 20)(beam_at(0)) == [2.5]
    with pytest.raises(poetgen.PoetgenError, match="another model"):
        load_policy(tmp_path, "auto", WIDTH + 1, 20)


def learned(tiny_poet, monkeypatch, variant, reward, updates=30):
    """Each step's γ under the policy that a made-up reward teaches."""
    lab = reinforce.GammaLab(tiny_poet, 0, 32)

    def path(gamma):
        return np.array([gamma(beam_at(at))[0] if callable(gamma) else gamma for at in range(20)])

    monkeypatch.setattr(lab, "rewards", lambda _, gammas: np.array([reward(path(each)) for each in gammas]))
    return path(reinforce.policy(variant, lab.learn(variant, updates))).tolist()


def test_reinforce_finds_a_schedule_that_beats_every_fixed_gamma(tiny_poet, monkeypatch):
    best = np.repeat([1.0, 7.0], 10)
    assert learned(tiny_poet, monkeypatch, "position", lambda path: (path == best).mean()) == best.tolist()


def test_a_policy_starts_as_the_best_fixed_gamma(tiny_poet, monkeypatch):
    assert learned(tiny_poet, monkeypatch, "prefix", lambda path: (path == 10).mean(), updates=1) == [10] * 20


@pytest.mark.parametrize(("luck", "kept"), [([1.1, -1], False), ([0.1, 0.05], True)])
def test_new_weights_are_kept_only_for_a_clear_gain(tiny_poet, monkeypatch, luck, kept):
    lab = reinforce.GammaLab(tiny_poet, 0, 32)
    monkeypatch.setattr(lab, "rewards", lambda _, gammas: np.resize(luck if callable(gammas[0]) else 0.0, 32))
    monkeypatch.setattr(lab, "_gradient", lambda _, weights: np.ones_like(weights))
    assert lab.learn("auto", 1)[:WIDTH].any() == kept


def test_the_reward_is_diversity_less_the_cost_per_character():
    assert reinforce.reward([["甲乙丙"], ["甲乙丁"]], [3.0, 9.0]) == 3 / 4 - 2


def test_learn_gamma_for_a_users_model(tiny_cli, tiny_models, tmp_path):
    shutil.copytree(tiny_models / "causal", tmp_path / "model", ignore=shutil.ignore_patterns(POLICY_FILE))
    generate = ["generate", "--model", tmp_path / "model", "--strategy", "diverse-beam", "--gamma", "auto"]
    assert "learn-gamma" in tiny_cli(*generate).err
    assert "prefix" in tiny_cli("learn-gamma", "--model", tmp_path / "model", "--updates", 1, "--held-out", 2).out
    assert tiny_cli(*generate).status == 0


def test_weights_are_the_probabilities_once_the_support_is_exhausted(tiny_poet):
    poems = tiny_poet.generate(
        form="line5", template="秋风满地_", rhyme="江", strategy="stochastic-beam", n=100, seed=0
    )
    assert 1 < len(poems) < 100
    assert sum(poem.details["weight"] for poem in poems) == pytest.approx(1, abs=1e-4)
    assert poems[0].details["weight"] == pytest.approx(math.exp(poems[0].details["log_probability"]))
