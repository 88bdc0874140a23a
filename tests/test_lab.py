"""compare, the learned γ and the importance weights."""

import csv
import math
from xml.etree import ElementTree

import numpy as np
import pytest

from poetgen.requests.settings import LEARNED_GAMMAS, STRATEGIES
from poetgen.search.gamma import GRID
from poetgen.strategies.base import Beam
from poetgen.tools import measures, reinforce


def test_measures():
    poems = [["甲乙丙", "丁戊己"], ["甲乙丁", "丁戊己"]]
    assert measures.distinct(poems, 1) == 6 / 12 and measures.distinct(poems, 2) == 5 / 8
    assert measures.overlap(poems) == 3 / 4 and measures.shared_prefix(poems) == 2 / 6
    mean, low, high = measures.estimate([0.0, 1.0] * 50)
    assert mean == 0.5 and high - low == pytest.approx(0.196, abs=0.03)


def test_compare_has_a_row_for_each_strategy_and_for_real_poems(cli, tmp_path):
    options = ["--form", "五绝", "--requests", 2, "-n", 3, "--seed", 0, "--csv", tmp_path / "table.csv"]
    rows = {row["name"]: row for row in cli("compare", *options, "--json").rows}
    assert list(rows) == [*STRATEGIES, "real poems"]
    assert all(rows[name]["regular"] == 1 and rows[name]["copied"] == 0 for name in STRATEGIES)
    assert rows["beam"]["cost"] < rows["top-p"]["cost"] and rows["beam"]["overlap"] > rows["top-p"]["overlap"]
    with open(tmp_path / "table.csv", encoding="utf-8-sig", newline="") as file:
        assert [float(row["cost"]) for row in csv.DictReader(file)] == [row["cost"] for row in rows.values()]


def test_a_sweep_and_its_plot(cli, tmp_path):
    options = ["--form", "line5", "--requests", 2, "--sweep", "γ=0,2", "--plot", tmp_path / "plot.svg"]
    out = cli("compare", *options).out
    assert "gamma=0" in out and "gamma=2" in out and "±" in out and "top-p" not in out
    assert len(ElementTree.parse(tmp_path / "plot.svg").findall("{*}circle")) == 2


@pytest.mark.parametrize("variant", LEARNED_GAMMAS)
def test_a_learned_gamma_comes_from_the_grid(cli, variant):
    steps = cli("trace", "--form", "五绝", "--strategy", "diverse-beam", "--gamma", variant, "--json").rows
    gammas = [{row["gamma"] for row in step["rows"]} for step in steps]
    assert set.union(*gammas) <= set(GRID)
    assert variant == "prefix" or all(len(of_step) == 1 for of_step in gammas)
    assert variant != "auto" or len(set.union(*gammas)) == 1


def test_reinforce_finds_the_gamma_that_pays(poet, monkeypatch):
    beam = Beam(np.zeros((1, 0), int), np.zeros(1), np.ones((1, poet.model.embedding.shape[1])))
    lab = reinforce.GammaLab(poet, 0, 2)
    monkeypatch.setattr(lab, "rewards", lambda titles, gammas: np.array([-abs(g(beam)[0] - 0.7) for g in gammas]))
    assert lab._policy("auto", lab.learn("auto", 40, lambda: None))(beam) == [0.7]


def test_learn_gamma_for_a_users_model(cli, tiny, tmp_path):
    cli(*tiny, "--out", tmp_path / "model")
    generate = ["generate", "--model", tmp_path / "model", "--strategy", "diverse-beam", "--gamma", "auto"]
    assert "learn-gamma" in cli(*generate).err
    assert "prefix" in cli("learn-gamma", "--model", tmp_path / "model", "--updates", 1, "--held-out", 2).out
    assert cli(*generate).status == 0


def test_weights_are_the_probabilities_once_the_support_is_exhausted(poet):
    poems = poet.generate(form="line5", template="秋风满客_", rhyme="江", strategy="stochastic-beam", n=100, seed=0)
    assert 1 < len(poems) < 100
    assert sum(poem.details["weight"] for poem in poems) == pytest.approx(1, abs=1e-4)
    assert poems[0].details["weight"] == pytest.approx(math.exp(poems[0].details["log_probability"]))
