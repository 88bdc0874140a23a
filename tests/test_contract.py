"""What every registered strategy promises, on the tiny model. A new strategy is tested here with no further line."""

import json
import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest

from poetgen import BeamStrategy, Choice, Poet, PoetgenError, Request, Scorer
from poetgen.engines.prompt import interleave
from poetgen.options import options_of
from poetgen.scorers.base import Merit, chosen_terms
from poetgen.search.selection import lowest
from poetgen.strategies import strategies
from tests.helpers import POETGEN, ROOT, SEARCHES, STORK_TOWER, STRATEGIES, faults

each_strategy = pytest.mark.parametrize("strategy", STRATEGIES)
SCORING = [name for name, each in strategies().items() if each.takes_scorers]


def cost_of(poet, glue, tokens):
    return poet.model.score([interleave(glue, tokens)])[0].costs


def characters_of(poem):
    return [poem.token_ids[index] for index in poem.scored]


@each_strategy
def test_poems_are_legal_distinct_in_order_and_rightly_costed(tiny_poet, strategy):
    poems = tiny_poet.generate(form="五绝", strategy=strategy, title="雪", n=3, seed=0)
    keys = [poem.details["key"] for poem in poems]
    assert len({poem.text for poem in poems}) == len(poems)
    assert keys == sorted(keys, reverse=strategies()[strategy].highest_key_wins)
    for poem, reading in zip(poems, tiny_poet.model.score([(p.token_ids, p.scored) for p in poems]), strict=True):
        assert faults(poem) == [] and poem.strategy == strategy
        assert poem.cost == pytest.approx(reading.costs.sum(), abs=0.01)


@each_strategy
def test_the_seed_matters_just_where_the_strategy_says_so(tiny_poet, strategy):
    requests = [Request(form="line5", title="雪", strategy=strategy, seed=seed) for seed in (0, 0, 1, 2, 3, 4)]
    first, again, *others = (result.poems[0].text for result in tiny_poet.write_batch(requests))
    assert first == again and (len({first, *others}) > 1) == strategies()[strategy].random


@each_strategy
def test_a_batch_shares_its_forward_passes_and_changes_no_poem(tiny_poet, strategy, monkeypatch):
    requests = [Request(form="line7", strategy=strategy, seed=1, title=title) for title in ("江上送友人", "雪", "山")]
    owner, method = (tiny_poet.model, "decoder") if strategy in SEARCHES else (tiny_poet._bidirectional, "predict_many")
    calls, real = [], getattr(owner, method)
    monkeypatch.setattr(owner, method, lambda *given, **named: calls.append(1) or real(*given, **named))
    together = [result.poems[0].lines for result in tiny_poet.write_batch(requests)]
    shared = len(calls)
    assert together == [tiny_poet.write(request).poems[0].lines for request in requests]
    assert shared < len(calls) - shared


@each_strategy
def test_each_option_is_a_flag_with_a_checked_range_and_a_usable_sweep(tiny_cli, strategy):
    kind = strategies()[strategy]
    assert tiny_cli("generate", "--form", "line5", "--strategy", strategy, *kind().arguments()).status == 0
    for name, option in options_of(kind).items():
        for value in option.sweep:
            assert getattr(kind.from_options({name: value}, 1), name) == value
        for bad in ("nonsense", option.low - 1, option.high + 1, float("nan")) if option.kind in (int, float) else ():
            with pytest.raises(PoetgenError, match=name.replace("_", "-")):
                kind(**{name: bad})


@each_strategy
def test_a_users_constraint_binds_it(tiny_poet, strategy):
    class EvenTokens:
        def allowed(self, tokens):
            return np.arange(tiny_poet.alphabet.size)[None] % 2 == 0

    for poem in tiny_poet.generate(form="五绝", strategy=strategy, constraints=[EvenTokens()], n=2, seed=0):
        assert all(tiny_poet.alphabet.ids[character] % 2 == 0 for character in "".join(poem.lines))
        assert faults(poem) == []


@each_strategy
def test_int8_is_offered(tiny_models, strategy):
    poet = Poet.load(tiny_models / "causal", parallel_model=tiny_models / "parallel", precision="int8")
    (poem,) = poet.generate(form="line5", strategy=strategy, seed=0)
    exact = poet.model.score([(poem.token_ids, poem.scored)])[0].costs.sum()
    assert poem.cost == pytest.approx(exact, rel=0.1)
    assert (abs(poem.cost - exact) > 1e-4) == (strategy in SEARCHES and strategies()[strategy].precision == "exact")


@dataclass(frozen=True)
class Thirds(Scorer):
    weight: float

    name = "thirds"

    def start(self, search):
        return lambda beam: self.weight * (np.arange(search.alphabet.size)[None] % 3 == 0)


@pytest.mark.parametrize("strategy", SCORING)
def test_a_scorer_moves_the_search_its_way_and_is_a_column_of_the_trace(tiny_poet, strategy):
    def rewarded(weight):
        options = {"form": "五绝", "title": "雪", "strategy": strategy, "scorers": [Thirds(weight)], "seed": 0}
        count = sum(token % 3 == 0 for token in characters_of(tiny_poet.generate(**options)[0]))
        (winner,) = [row for row in tiny_poet.trace(**options).steps[-1].rows if row.winner]
        assert winner.values["thirds"] == pytest.approx(weight * count)
        return count

    assert rewarded(20) >= 17 and rewarded(-20) <= 3
    with pytest.raises(PoetgenError, match="no effect on beam"):
        tiny_poet.generate(strategy="beam", scorers=[Thirds(1)])


@dataclass(frozen=True)
class Reads(Scorer):
    """Its term is a companion's log-probability."""

    name: str = ""

    def start(self, search):
        reader = getattr(search, self.name)()
        return lambda beam: reader.logp


@dataclass(frozen=True)
class Recorder(BeamStrategy):
    """A beam that reports what the hooks gave it, and reverses the ranking."""

    name = "recorder"
    keeps_states = True

    def start(self, search):
        return Merit(search, [Reads("without_subject"), Reads("line_alone")])

    def select(self, logp, beam, search):
        costs = beam.cost[:, None] - logp
        parent, token = lowest(costs, self.beam_size)
        return Choice(parent, token, costs[parent, token], terms=chosen_terms(search.state.tables(beam), parent, token))

    def finish(self, ending, search):
        seen = {"costs": ending.character_costs(), "states": ending.states(), "prompt": search.prompt}
        seen |= {name: ending.term(name) for name in search.state.terms}
        return [replace(each, key=-each.key, details={"slot": each.slot, **seen}) for each in ending.candidates()[::-1]]


def test_companions_read_the_same_characters_and_finish_sees_each_lineage(tiny_poet):
    model, requests = (
        tiny_poet.model,
        [Request(form="五绝", strategy=Recorder(4), title=t, n=4) for t in ("雪", "秋江")],
    )
    for result in tiny_poet.write_batch(requests):
        assert [poem.cost for poem in result.poems] == sorted((poem.cost for poem in result.poems), reverse=True)
        for poem in result.poems:
            seen, tokens = poem.details, characters_of(poem)
            slot, prompt = seen["slot"], seen["prompt"]
            untitled = model.glue(replace(prompt, title="", occasion="", mood=""))
            opening = model.glue(type(prompt)("五绝", (5,), "，"))
            alone = np.concatenate([cost_of(tiny_poet, opening, tokens[at : at + 5]) for at in range(0, 20, 5)])
            costs = cost_of(tiny_poet, model.glue(prompt), tokens)
            assert seen["costs"][slot] == pytest.approx(costs, abs=1e-3)
            assert -seen["without_subject"][slot] == pytest.approx(cost_of(tiny_poet, untitled, tokens), abs=1e-3)
            assert -seen["line_alone"][slot] == pytest.approx(alone, abs=1e-3)
            logits = seen["states"][slot] @ model.embedding.T
            assert np.log(np.exp(logits).sum(1)) - logits[range(20), tokens] == pytest.approx(costs, abs=1e-3)


def test_a_draft_reads_the_bidirectional_models_table_given_what_was_kept(tiny_poet):
    request = Request(form="line7", rules="none", strategy="mask-predict", rounds=2, z=1)
    (task,), model = tiny_poet.run([request], explain=True), tiny_poet._bidirectional
    passes = task.ranked()[0].origin.passes
    assert [len(each.predicted) for each in passes] == [7, 3]
    for each in passes:
        kept = {at: character for at, character in enumerate(each.text) if at not in each.predicted}
        table = np.exp(model.predict(task.prompt, kept, 1))
        for at in each.predicted:
            assert each.confidence[at] == pytest.approx(table[at, model.vocabulary.ids[each.text[at]]], rel=1e-3)


def test_a_request_needs_no_torch():
    code = "import sys, poetgen; poetgen.Request(keywords='明月', beam_size=3); print('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, cwd=ROOT).stdout.strip() == b"False"


def test_a_pipe_of_requests_is_answered_row_by_row(tiny_models):
    command = [*POETGEN, "generate", "--input", "-", "--strategy", "greedy", "--model", tiny_models / "causal"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=ROOT, bufsize=0, **pipes) as run:
        for number in (1, 2):
            run.stdin.write(b'{"form": "line5"}\n')
            assert f'"row": {number}'.encode() in run.stdout.readline()
        run.stdin.write('{"keyword": "明月"}\n'.encode("gbk"))
        run.stdin.close()
        assert b"--encoding" in run.stderr.read() and run.wait() == 2


def test_request_rows_are_utf8_unless_told_otherwise(tiny_cli, tmp_path):
    (path := tmp_path / "rows.jsonl").write_bytes('{"keyword": "明月", "strategy": "greedy"}\r\n'.encode("gbk"))
    refused = tiny_cli("generate", "--input", path)
    assert (refused.status, refused.out) == (2, "") and "--encoding" in refused.err
    assert "明月" in tiny_cli("generate", "--input", path, "--encoding", "gbk").rows[0]["text"]


@pytest.mark.parametrize("strategy", ["auto", "top-p", "group-beam", "stochastic-beam"])
def test_a_prompt_in_a_batch_equals_that_prompt_alone(tiny_poet, strategy):
    requests = [
        Request(form="五绝", strategy=strategy, seed=seed, title=title)
        for seed, title in enumerate([None, "江上送友人", "雪"])
    ]
    together = [result.poems[0].lines for result in tiny_poet.write_batch(requests)]
    assert together == [tiny_poet.write(request).poems[0].lines for request in requests]


@pytest.mark.parametrize("strategy", ["top-k", "top-p", "stochastic-beam"])
def test_long_cold_runs_stay_finite(tiny_poet, strategy):
    (poem,) = tiny_poet.generate(form="沁园春", strategy=strategy, temperature=0.01, seed=0)
    assert np.isfinite([poem.cost, *poem.details.values()]).all()


def test_score_reports_a_row_without_a_poem_and_scores_the_rest(tiny_cli, tmp_path):
    rows = [{"error": "No poem can satisfy the request."}, {"text": STORK_TOWER}]
    (tmp_path / "batch.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = tiny_cli("score", tmp_path / "batch.jsonl", "--json")
    assert result.status == 2 and "No poem can satisfy" in result.err
    assert [row["chars"] + row["unknown"] for row in result.rows] == [20]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_folder_of_format_1_takes_a_request_that_it_has_no_tokens_for(tiny_models, strategy):
    poet = Poet.load(ROOT / "tests/format-1/model", parallel_model=tiny_models / "parallel")
    (poem,) = poet.generate(form="六绝", about="祝父亲七十岁生日快乐", mood="豪迈", strategy=strategy, seed=0)
    assert faults(poem) == [] and (poem.occasion, poem.mood) == ("寿", "豪迈")
    assert poem.cost == pytest.approx(poet.model.score([(poem.token_ids, poem.scored)])[0].costs.sum(), abs=0.01)
