"""Each strategy against its definition, on models small enough to list."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest

from poetgen import Scorer
from poetgen.errors import ConflictError, PoetgenError
from poetgen.search.selection import lowest, lowest_by
from poetgen.search.solve import solve
from poetgen.search.steps import Choice
from poetgen.search.strategy import Strategy
from poetgen.strategies.beam import BeamSearch, Greedy
from poetgen.strategies.beam_sample import BeamSample
from poetgen.strategies.diverse_beam import DiverseBeam
from poetgen.strategies.group_beam import FUNCTIONS, GroupBeam
from poetgen.strategies.guided import Guided
from poetgen.strategies.sampling import TopK, TopP
from poetgen.strategies.smc import SequentialMonteCarlo
from poetgen.strategies.stochastic_beam import StochasticBeam
from tests.helpers import Allow, TableModel, live_rows

MODELS = [TableModel(5, 4, seed) for seed in range(4)]
each_model = pytest.mark.parametrize("model", MODELS)
BEAMS = {
    "beam": BeamSearch(6),
    "diverse": DiverseBeam(6, gamma=0.7),
    "diverse carried": DiverseBeam(6, gamma=0.7, carry_penalty=True),
    "group": GroupBeam(6, groups=3, diversity=1.0),
    "group carried": GroupBeam(6, groups=3, diversity=1.0, carry_penalty=True),
    "beam-sample": BeamSample(6, top_k=10),
    "stochastic": StochasticBeam(6, temperature=0.7),
}
EVERY = {
    "top-k": TopK(top_k=3),
    "top-p": TopP(top_p=0.7, temperature=1.5),
    "smc": SequentialMonteCarlo(6),
    **BEAMS,
}


def distance(counts, expected):
    """Total variation."""
    assert counts.keys() <= expected.keys()
    return sum(abs(counts[each] / counts.total() - chance) for each, chance in expected.items()) / 2


@each_model
def test_greedy_is_a_beam_of_one_and_top_k_of_one(model):
    path = ()
    for _ in range(model.length):
        path += (int(model.table[path].argmax()),)
    assert model.run(BeamSearch(1)) == model.run(Greedy()) == model.run(TopK(top_k=1)) == [path]


@each_model
def test_top_k_of_everything_is_top_p_of_one(model):
    assert model.run(TopK(top_k=model.size), n=30) == model.run(TopP(top_p=1.0), n=30)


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
        ({"top_k": 2, "top_p": 0.6}, [1, 0, 0]),  # p is a share of what k kept
        ({"top_k": 2, "top_p": 0.9}, [2 / 3, 1 / 3, 0]),
        ({"temperature": 0.5}, [4 / 6, 1 / 6, 1 / 6]),
    ],
)
def test_truncation(options, kept):
    (step,) = TableModel(3, 1, fixed=[0.5, 0.25, 0.25]).steps(TopP(**{"top_p": 1.0} | options))
    assert step.choice.kept[0] == pytest.approx(kept)
    (step,) = TableModel(3, 1, fixed=[0.5, 0.25, 0.25]).steps(TopK(**options))
    assert step.choice.kept[0] == pytest.approx(kept)


def test_samplers_mask_then_truncate_then_draw_in_proportion():
    model = TableModel(4, 1, fixed=[0.4, 0.3, 0.2, 0.1])
    drawn = Counter(model.run(TopK(top_k=2), [Allow(4, lambda _, token: token != 0)], n=5000))
    assert drawn.keys() == {(1,), (2,)}
    assert drawn[1,] / 5000 == pytest.approx(0.6, abs=0.02)


@each_model
def test_a_beam_as_wide_as_the_support_lists_everything_in_order(model):
    assert model.run(BeamSearch(5**4)) == model.sequences()


def test_ties_go_to_the_lower_parent_and_then_the_lower_token():
    model = TableModel(4, 2, fixed=[0.25] * 4)
    expected = [(0, 0), (0, 1), (0, 2), (0, 3), (1, 0)]
    assert model.run(BeamSearch(5)) == model.run(DiverseBeam(5, 0.0)) == expected


@each_model
def test_no_penalty_and_one_group_are_plain_beam(model):
    assert model.run(DiverseBeam(6, 0.0)) == model.run(GroupBeam(6, 1, 5.0)) == model.run(BeamSearch(6))


@each_model
@pytest.mark.parametrize("carry", [False, True])
@pytest.mark.parametrize("gamma", [0.1, 0.6, 5.0])
def test_diverse_beam_equals_ranking_every_extension(model, gamma, carry):
    beam = [(0.0, (), 0.0)]
    for step in model.steps(DiverseBeam(7, gamma, carry)):
        extensions = []
        for _, prefix, carried in beam:
            children = sorted(((*prefix, token) for token in range(model.size)), key=model.cost)
            for rank, child in enumerate(children, 1):
                penalty = carried * carry + gamma * rank
                extensions.append((model.cost(child) + penalty, child, penalty))
        beam = sorted(extensions)[:7]
        cheapest = sorted(extensions, key=lambda each: model.cost(each[1]))[:7]
        lost, out = [each for each in cheapest if each not in beam], step.choice.pushed_out
        assert out.token.tolist() == [child[-1] for _, child, _ in lost]
        assert out.key == pytest.approx([key for key, *_ in lost])
        assert step.pushed_out_cost == pytest.approx([model.cost(child) for _, child, _ in lost])
        assert live_rows(step) == [child for _, child, _ in beam]
        assert step.choice.penalty[: len(beam)] == pytest.approx([penalty for *_, penalty in beam])


UNITS = MODELS[0].embedding / np.linalg.norm(MODELS[0].embedding, axis=1, keepdims=True)
LIKENESS = {
    "hamming": lambda new, old: new[-1] == old[-1],
    "cumulative": lambda new, old: (new[-1] == old[-1]) * math.exp(-np.not_equal(new, old).sum() / 2),
    "ngram": lambda new, old: sum(old[i : i + 2] == new[-2:] for i in range(len(old) - 1)),
    "embedding": lambda new, old: UNITS[new[-1]] @ UNITS[old[-1]],
}


@each_model
@pytest.mark.parametrize("carry", [False, True])
@pytest.mark.parametrize("function", FUNCTIONS)
def test_group_beam_equals_its_definition(model, function, carry):
    by_hand = LIKENESS[function]
    groups = [[(0.0, (), 0.0)]] * 3
    for step in model.steps(GroupBeam(6, 3, 0.8, function, carry_penalty=carry)):
        chosen, lost = [], []
        for number, members in enumerate(groups):
            extensions = []
            for _, prefix, carried in members:
                for child in ((*prefix, token) for token in range(model.size)):
                    penalty = carried * carry + 0.8 * sum(by_hand(child, other) for _, other, _ in chosen)
                    extensions.append((model.cost(child) + penalty, child, penalty))
            groups[number] = sorted(extensions)[:2]
            chosen += groups[number]
            cheapest = sorted(extensions, key=lambda each: model.cost(each[1]))[:2]
            lost += [each for each in cheapest if each not in groups[number]]
        assert step.choice.pushed_out.key == pytest.approx([key for key, *_ in lost], abs=1e-5)
        assert live_rows(step) == [child for _, child, _ in chosen]
        assert step.choice.key == pytest.approx([key for key, *_ in chosen], abs=1e-5)


@each_model
def test_the_first_group_is_a_narrow_beam_and_groups_keep_to_themselves(model):
    steps = model.steps(GroupBeam(6, 3, 1000.0))
    assert live_rows(steps[-1])[:2] == model.run(BeamSearch(2))
    for step in steps:
        assert step.choice.alive.all()
        assert (step.choice.parent // 2).tolist() == step.choice.details["group"].tolist() == [0, 0, 1, 1, 2, 2]


def test_each_groups_best_is_taken_before_any_groups_second():
    (poems,) = MODELS[0].poems(GroupBeam(6, 3, 0.5))
    assert [{poem.details["group"] for poem in half} for half in (poems[:3], poems[3:])] == [{0, 1, 2}] * 2
    assert [poem.slot % 2 for poem in poems] == [0, 0, 0, 1, 1, 1]


# After a 2 only a 0 may come, so masking step by step favours 2 far more than conditioning does.
SMALL, NARROWING = TableModel(3, 2, seed=5), Allow(3, lambda prefix, token: prefix != (2,) or token == 0)
LEGAL = {each: math.exp(-SMALL.cost(each)) for each in SMALL.sequences() if NARROWING.allows(each[:1], each[1])}
CONDITIONAL = {each: p / sum(LEGAL.values()) for each, p in LEGAL.items()}
STEPWISE = LEGAL | {(2, 0): math.exp(SMALL.table[()][2])}


def firsts(poems):
    return Counter(tuple(each[0].tokens) for each in poems)


def test_stochastic_beam_draws_ordered_pairs_without_replacement_under_a_mask():
    drawn = SMALL.poems(StochasticBeam(2), [NARROWING], seeds=range(2500))
    p = STEPWISE
    expected = {(a, b): p[a] * p[b] / (1 - p[a]) for a in p for b in p if a != b}
    assert distance(Counter((tuple(a.tokens), tuple(b.tokens)) for a, b in drawn), expected) < 0.06


def test_importance_weights_sum_to_one_on_average():
    drawn = TableModel(4, 1, fixed=[0.5, 0.3, 0.15, 0.05]).poems(StochasticBeam(2), seeds=range(3000))
    assert np.mean([sum(poem.details["weight"] for poem in poems) for poems in drawn]) == pytest.approx(1, abs=0.07)


def test_stochastic_beams_probabilities_are_tempered_and_renormalised():
    (poems,) = TableModel(3, 1, fixed=[0.5, 0.25, 0.25]).poems(StochasticBeam(4, temperature=0.5), n=3)
    assert sorted(poem.details["weight"] for poem in poems) == pytest.approx([1 / 6, 1 / 6, 4 / 6])


def test_sampling_from_the_top_of_a_beam_draws_in_proportion_among_the_top():
    model = TableModel(4, 1, fixed=[0.5, 0.3, 0.15, 0.05])
    drawn = model.poems(BeamSample(1, top_k=3, temperature=0.5), seeds=range(2000))
    assert distance(firsts(drawn), {(0,): 0.25 / 0.3625, (1,): 0.09 / 0.3625, (2,): 0.0225 / 0.3625}) < 0.03
    assert MODELS[0].run(BeamSample(6, top_k=6)) == MODELS[0].run(BeamSearch(6))


def test_smc_samples_the_conditional_that_masking_step_by_step_misses():
    masked = Counter(SMALL.run(TopP(top_p=1.0), [NARROWING], n=2000))
    assert distance(masked, STEPWISE) < 0.04 and distance(masked, CONDITIONAL) > 0.15
    drawn = SMALL.poems(SequentialMonteCarlo(24), [NARROWING], seeds=range(1500))
    assert distance(firsts(drawn), CONDITIONAL) < 0.05


def test_smc_stays_exact_when_it_resamples_and_estimates_the_chance_of_a_legal_poem():
    model = TableModel(3, 4, seed=1)
    rule = Allow(3, lambda prefix, token: len(prefix) % 2 == 0 or token == prefix[-1])
    legal = {
        each: math.exp(-model.cost(each)) for each in model.sequences() if each[0] == each[1] and each[2] == each[3]
    }
    chance = sum(legal.values())
    scarce = Allow(3, lambda prefix, token: prefix != (0,))  # those particles die
    for rules in ([rule], [rule, scarce]):
        drawn = model.poems(SequentialMonteCarlo(32), rules, seeds=range(500))
        assert distance(firsts(drawn), {each: p / chance for each, p in legal.items()}) < 0.08
        assert np.mean([math.exp(poems[0].details["log_legal"]) for poems in drawn]) == pytest.approx(chance, rel=0.05)
        legal = {each: p for each, p in legal.items() if each[0]}
        chance = sum(legal.values())


def test_smc_weighs_by_the_legal_mass_of_the_tempered_model():
    model = TableModel(3, 1, fixed=[0.5, 0.25, 0.25])
    (step,) = model.steps(SequentialMonteCarlo(2000, temperature=0.5), [Allow(3, lambda _, token: token < 2)])
    assert step.choice.details["log_weight"] == pytest.approx(math.log(5 / 6))
    assert step.choice.token.mean() == pytest.approx(1 / 5, abs=0.03)


@each_model
def test_a_beam_with_an_end_token_stops_only_when_it_cannot_improve(model):
    search = model.search(BeamSearch(2))
    search.end = model.sequences()[0][0]
    ((_, ending),) = solve(model.decoder, [search])
    ended = sorted(poem.cost for poem in ending.candidates(search.end) if poem.pooled)
    assert ended and (not ending.cut_short or ending.steps[-1].cost.min() >= ended[1] - 1e-6)


def test_smc_resamples_only_when_the_effective_size_falls_below_half():
    model, rule = (
        TableModel(4, 3, fixed=[0.4, 0.3, 0.2, 0.1]),
        Allow(4, lambda prefix, token: prefix not in ((0,), (1,))),
    )
    first, second, third = (step.choice for step in model.steps(SequentialMonteCarlo(200), [rule]))
    survivors = np.flatnonzero(first.token > 1)
    assert second.working["ess"][0] == pytest.approx(len(survivors)) and len(survivors) < 100
    assert set(second.parent) == set(survivors) and second.alive.all()
    assert second.details["log_weight"] == pytest.approx(math.log(len(survivors) / 200))
    assert first.parent.tolist() == third.parent.tolist() == list(range(200))


@each_model
def test_stochastic_beam_keys_fall_and_the_best_child_inherits(model):
    steps = model.steps(StochasticBeam(4), seed=3)
    for before, after in zip(steps, steps[1:], strict=False):
        assert len(set(live_rows(after))) == 4
        assert (np.diff(after.choice.key) <= 0).all()
        for parent in set(after.choice.parent.tolist()):
            assert after.choice.key[after.choice.parent == parent].max() == before.choice.key[parent]


@each_model
@pytest.mark.parametrize("name", EVERY)
def test_cost_is_the_plain_rescoring_and_the_key_adds_the_penalty(model, name):
    for step in model.steps(EVERY[name], [Allow(5, lambda prefix, token: token not in prefix[-1:])], n=6):
        alive = step.choice.alive
        assert step.cost[alive] == pytest.approx([model.cost(row) for row in live_rows(step)])
        if not EVERY[name].highest_key_wins:
            assert step.choice.key[alive] == pytest.approx((step.cost + step.choice.penalty)[alive], abs=1e-5)


@pytest.mark.parametrize("name", BEAMS)
def test_dead_slots_refill_and_never_reach_the_output(name):
    narrow = Allow(5, lambda prefix, token: token == 2 or len(prefix) >= 2)
    steps = MODELS[0].steps(EVERY[name], [narrow])
    assert set(live_rows(steps[1])) == {(2, 2)}
    assert len(live_rows(steps[-1])) == 6
    assert all(row[:2] == (2, 2) for row in live_rows(steps[-1]))


@pytest.mark.parametrize("name", EVERY)
def test_no_legal_extension_names_the_position_and_the_rule(name):
    with pytest.raises(ConflictError, match="line 1, character 3.*test rule"):
        MODELS[0].run(EVERY[name], [Allow(5, lambda prefix, token: len(prefix) != 2)])


def test_a_dead_end_that_the_masks_missed_is_searched_around():
    (greedy,) = MODELS[0].run(Greedy())
    (found,) = MODELS[0].run(Greedy(), [Allow(5, lambda prefix, token: prefix != greedy[:2])])
    assert found[0] == greedy[0] and found[1] != greedy[1]


def test_a_strategy_cannot_choose_what_a_mask_forbids():
    @dataclass(frozen=True)
    class Stubborn(Strategy):
        def select(self, logp, beam, search):
            return Choice(np.array([0]), np.array([0]), np.array([0.0]))

    with pytest.raises(PoetgenError, match="masked"):
        MODELS[0].run(Stubborn(), [Allow(5, lambda prefix, token: token != 0)])


@pytest.mark.parametrize(("size", "count"), [(7, 3), (40, 50), (3000, 2), (3000, 40)])
def test_the_quick_selections_equal_sorting_everything(size, count):
    rng = np.random.default_rng(size)
    costs = (rng.normal(size=(6, size)) + 3 * rng.normal(size=(6, 1))).round(1)  # with many ties
    costs[rng.random(costs.shape) < 0.3] = costs[4] = np.inf
    ranks = costs.argsort(1, kind="stable").argsort(1) + 1
    for gamma in (0, 0.02, 3):
        keys = costs + gamma * ranks
        expected = np.divmod(np.argsort(keys.ravel(), kind="stable")[:count], size)
        parent, token, rank = lowest_by(lambda p, t, r, gamma=gamma: costs[p, t] + gamma * r, costs, count)
        np.testing.assert_equal((parent, token, rank), (*expected, ranks[expected]))
        np.testing.assert_equal(lowest(keys, count), expected)


@dataclass(frozen=True)
class Likes(Scorer):
    name = "likes"

    def start(self, search):
        return lambda beam: 0.7 * (np.arange(search.alphabet.size)[None] == 0)


@each_model
def test_the_guided_key_is_the_cost_less_the_merit_so_far(model):
    for step in model.steps(Guided(scorers=(Likes(),))):
        alive = step.choice.alive
        assert step.terms["likes"][alive] == pytest.approx(0.7 * (step.tokens[alive] == 0).sum(1))
        assert step.choice.key[alive] == pytest.approx((step.cost - sum(step.terms.values()))[alive], abs=1e-4)


def test_the_guided_groups_keep_off_each_others_characters():
    (step,) = TableModel(100, 1, fixed=[0.01] * 100).steps(Guided(beam_size=48, temperature=0.001, scorers=()))
    assert len(set(live_rows(step))) == 48


def test_the_guided_beam_draws_its_opening_and_ranks_the_rest():
    def in_key_order(step):
        keys = step.choice.key[step.choice.alive & (step.choice.details["group"] == 0)]
        return (np.diff(keys) >= -1e-5).all()

    searches = [MODELS[0].steps(Guided(scorers=()), seed=seed) for seed in range(5)]
    assert not all(in_key_order(steps[0]) for steps in searches)
    assert all(in_key_order(steps[-1]) for steps in searches)
