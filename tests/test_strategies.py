"""Each strategy against its definition, on models small enough to list."""

import math
from collections import Counter

import numpy as np
import pytest

from poetgen.errors import ConflictError
from poetgen.search.solve import Problem, solve
from poetgen.strategies import group
from poetgen.strategies.beam import BeamSearch, DiverseBeamSearch
from poetgen.strategies.group import GroupBeamSearch
from poetgen.strategies.sampling import Sampler
from poetgen.strategies.stochastic import StochasticBeamSearch, importance_weights
from poetgen.verse.forms import Form
from tests.helpers import Allow, TableDecoder, TableModel, live_rows

rng = np.random.default_rng
MODELS = [TableModel(5, 4, seed) for seed in range(4)]
each_model = pytest.mark.parametrize("model", MODELS)
EVERY = {
    "top-k": lambda: Sampler(6, rng(0), top_k=3),
    "top-p": lambda: Sampler(6, rng(0), top_p=0.7, temperature=1.5),
    "beam": lambda: BeamSearch(6),
    "diverse": lambda: DiverseBeamSearch(6, 0.7),
    "diverse carried": lambda: DiverseBeamSearch(6, 0.7, carry=True),
    "group": lambda: GroupBeamSearch(6, 3, 1.0),
    "group carried": lambda: GroupBeamSearch(6, 3, 1.0, carry=True),
    "stochastic": lambda: StochasticBeamSearch(6, rng(0), 0.7),
}


@each_model
def test_greedy_is_a_beam_of_one_and_top_k_of_one(model):
    path = ()
    for _ in range(model.length):
        path += (int(model.table[path].argmax()),)
    assert model.run(BeamSearch(1)) == model.run(Sampler(1, rng(0), top_k=1)) == [path]


@each_model
def test_top_k_of_everything_is_top_p_of_one(model):
    assert model.run(Sampler(30, rng(1), top_k=model.size)) == model.run(Sampler(30, rng(1), top_p=1.0))


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"top_p": 0.75}, [2 / 3, 1 / 3, 0]),
        ({"top_p": 0.6}, [2 / 3, 1 / 3, 0]),
        ({"top_p": 0.5}, [1, 0, 0]),
        ({"top_p": 0.76}, [0.5, 0.25, 0.25]),
        ({"top_k": 2}, [2 / 3, 1 / 3, 0]),
        ({"top_k": 3, "min_p": 0.5}, [0.5, 0.25, 0.25]),
        ({"top_k": 3, "min_p": 0.51}, [1, 0, 0]),
        ({"top_p": 0.6, "temperature": 0.5}, [1, 0, 0]),
    ],
)
def test_truncation(options, kept):
    (step,) = TableModel(3, 1, fixed=[0.5, 0.25, 0.25]).steps(Sampler(1, rng(0), **options))
    assert step.choice.kept[0] == pytest.approx(kept)


def test_samplers_mask_then_truncate_then_draw_in_proportion():
    model = TableModel(4, 1, fixed=[0.4, 0.3, 0.2, 0.1])
    drawn = Counter(model.run(Sampler(5000, rng(0), top_k=2), [Allow(4, lambda _, token: token != 0)]))
    assert drawn.keys() == {(1,), (2,)}
    assert drawn[1,] / 5000 == pytest.approx(0.6, abs=0.02)


@each_model
def test_a_beam_as_wide_as_the_support_lists_everything_in_order(model):
    assert model.run(BeamSearch(5**4)) == model.sequences()


def test_ties_go_to_the_lower_parent_and_then_the_lower_token():
    model = TableModel(4, 2, fixed=[0.25] * 4)
    expected = [(0, 0), (0, 1), (0, 2), (0, 3), (1, 0)]
    assert model.run(BeamSearch(5)) == model.run(DiverseBeamSearch(5, 0.0)) == expected


@each_model
def test_no_penalty_and_one_group_are_plain_beam(model):
    assert model.run(DiverseBeamSearch(6, 0.0)) == model.run(GroupBeamSearch(6, 1, 5.0)) == model.run(BeamSearch(6))


@each_model
@pytest.mark.parametrize("carry", [False, True])
@pytest.mark.parametrize("gamma", [0.1, 0.6, 5.0])
def test_diverse_beam_equals_ranking_every_extension(model, gamma, carry):
    beam = [(0.0, (), 0.0)]
    for step in model.steps(DiverseBeamSearch(7, gamma, carry)):
        extensions = []
        for _, prefix, carried in beam:
            children = sorted(((*prefix, token) for token in range(model.size)), key=model.cost)
            for rank, child in enumerate(children, 1):
                penalty = carried * carry + gamma * rank
                extensions.append((model.cost(child) + penalty, child, penalty))
        beam = sorted(extensions)[:7]
        assert live_rows(step) == [child for _, child, _ in beam]
        assert step.choice.penalty[: len(beam)] == pytest.approx([penalty for *_, penalty in beam])


VECTORS = rng(0).normal(size=(5, 3))
UNITS = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
LIKENESS = {
    "hamming": (group.hamming, lambda new, old: new[-1] == old[-1]),
    "cumulative": (
        group.cumulative,
        lambda new, old: (new[-1] == old[-1]) * math.exp(-np.not_equal(new, old).sum() / 2),
    ),
    "ngram": (group.ngram(2), lambda new, old: sum(old[i : i + 2] == new[-2:] for i in range(len(old) - 1))),
    "embedding": (group.embedding(VECTORS), lambda new, old: UNITS[new[-1]] @ UNITS[old[-1]]),
}


@each_model
@pytest.mark.parametrize("carry", [False, True])
@pytest.mark.parametrize("function", LIKENESS)
def test_group_beam_equals_its_definition(model, function, carry):
    likeness, by_hand = LIKENESS[function]
    groups = [[(0.0, (), 0.0)]] * 3
    for step in model.steps(GroupBeamSearch(6, 3, 0.8, likeness, carry)):
        chosen = []
        for number, members in enumerate(groups):
            extensions = []
            for _, prefix, carried in members:
                for child in ((*prefix, token) for token in range(model.size)):
                    penalty = carried * carry + 0.8 * sum(by_hand(child, other) for _, other, _ in chosen)
                    extensions.append((model.cost(child) + penalty, child, penalty))
            groups[number] = sorted(extensions)[:2]
            chosen += groups[number]
        assert live_rows(step) == [child for _, child, _ in chosen]
        assert step.choice.key == pytest.approx([key for key, *_ in chosen], abs=1e-5)


@each_model
def test_the_first_group_is_a_narrow_beam_and_groups_keep_to_themselves(model):
    steps = model.steps(GroupBeamSearch(6, 3, 1000.0))
    assert live_rows(steps[-1])[:2] == model.run(BeamSearch(2))
    for step in steps:
        assert step.choice.alive.all()
        assert (step.choice.parent // 2).tolist() == step.choice.details["group"].tolist() == [0, 0, 1, 1, 2, 2]


def test_stochastic_beam_draws_ordered_pairs_without_replacement_under_a_mask():
    model = TableModel(3, 2, seed=5)
    allows = lambda prefix, token: prefix != (0,) or token == 1  # noqa: E731
    p = {}
    for first, second in model.sequences():
        if allows((first,), second):
            legal = sum(math.exp(model.table[first,][token]) for token in range(3) if allows((first,), token))
            p[first, second] = math.exp(-model.cost((first, second))) / legal
    generator, runs = rng(0), 6000
    pairs = Counter(tuple(model.run(StochasticBeamSearch(2, generator), [Allow(3, allows)])) for _ in range(runs))
    expected = {(a, b): p[a] * p[b] / (1 - p[a]) for a in p for b in p if a != b}
    assert pairs.keys() <= expected.keys()
    assert sum(abs(pairs[pair] / runs - chance) for pair, chance in expected.items()) / 2 < 0.04


def test_importance_weights_sum_to_one_on_average():
    model, generator = TableModel(4, 1, fixed=[0.5, 0.3, 0.15, 0.05]), rng(0)
    choices = [model.steps(StochasticBeamSearch(2, generator))[-1].choice for _ in range(5000)]
    sums = [importance_weights(choice.details["log_probability"][:1], choice.key[1]).sum() for choice in choices]
    assert np.mean(sums) == pytest.approx(1, abs=0.06)


@each_model
def test_stochastic_beam_keys_fall_and_the_best_child_inherits(model):
    steps = model.steps(StochasticBeamSearch(4, rng(3)))
    for before, after in zip(steps, steps[1:], strict=False):
        assert len(set(live_rows(after))) == 4
        assert (np.diff(after.choice.key) <= 0).all()
        for parent in set(after.choice.parent.tolist()):
            assert after.choice.key[after.choice.parent == parent].max() == before.choice.key[parent]


@each_model
@pytest.mark.parametrize("name", EVERY)
def test_cost_is_the_plain_rescoring_and_the_key_adds_the_penalty(model, name):
    for step in model.steps(EVERY[name](), [Allow(5, lambda prefix, token: token not in prefix[-1:])]):
        alive = step.choice.alive
        assert step.cost[alive] == pytest.approx([model.cost(row) for row in live_rows(step)])
        if name != "stochastic":
            assert step.choice.key[alive] == pytest.approx((step.cost + step.choice.penalty)[alive], abs=1e-5)


@pytest.mark.parametrize("name", [name for name in EVERY if not name.startswith("top")])
def test_dead_slots_refill_and_never_reach_the_output(name):
    narrow = Allow(5, lambda prefix, token: token == 2 or len(prefix) >= 2)
    steps = MODELS[0].steps(EVERY[name](), [narrow])
    assert set(live_rows(steps[1])) == {(2, 2)}
    assert len(live_rows(steps[-1])) == 6
    assert all(row[:2] == (2, 2) for row in live_rows(steps[-1]))


def solved(name, allows):
    problem = Problem(Form("test", "line", (4,), "，"), [[]] * 4, [Allow(5, allows)], name)
    return solve(lambda heads, width, room: TableDecoder(MODELS[0], width), [problem])[0]


@pytest.mark.parametrize("name", EVERY)
def test_no_legal_extension_names_the_position_and_the_rule(name):
    error = solved(EVERY[name], lambda prefix, token: len(prefix) != 2)
    assert isinstance(error, ConflictError)
    assert "line 1, character 3" in str(error) and "test rule" in str(error)


def test_a_dead_end_that_the_masks_missed_is_searched_around():
    (greedy,) = MODELS[0].run(BeamSearch(1))
    (found,) = live_rows(solved(lambda: BeamSearch(1), lambda prefix, token: prefix != greedy[:2])[-1])
    assert found[0] == greedy[0] and found[1] != greedy[1]
