"""Non-autoregressive writing, in rounds of a bidirectional model.

A pass gives each position a distribution that depends on no other. The rules do tie positions together, so the
likeliest legal poem under that table comes from the usual search loop, with no further pass of the model.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from poetgen.constraints.base import Constraint
from poetgen.constraints.verse import Rules, verse_rules
from poetgen.engines.bidirectional import BidirectionalModel
from poetgen.engines.interface import Floats, Ints
from poetgen.errors import ConflictError, PoetgenError
from poetgen.search.selection import extension_costs, lowest
from poetgen.search.solve import solve
from poetgen.search.steps import Beam, Choice
from poetgen.search.strategy import Search, Strategy

_UNSEEN = -30.0  # the log-probability of a character that the bidirectional model lacks
_POEMS_AT_ONCE = 32


@dataclass(frozen=True)
class Pass:
    text: str
    tokens: list[int]
    confidence: list[float]  # each character's probability when it was last predicted
    predicted: list[int]  # the positions that this pass wrote


@dataclass(frozen=True)
class Drafting(Strategy):
    """A strategy that writes every character at once."""

    @property
    def width(self) -> int:
        return 3  # of the beam that reads the table

    @property
    def needs_own_model(self) -> bool:
        return True

    def latent(self, model: BidirectionalModel, rng: np.random.Generator) -> int | None:
        """z, which all the passes for one poem are given."""
        return None

    def hide(self, passes: list[Pass]) -> list[int]:
        """The positions to predict again. With none, the poem is done."""
        return []

    def select(self, logp: Floats, beam: Beam, search: Search) -> Choice:
        costs = extension_costs(logp, beam.cost)
        parent, token = lowest(costs, self.width)
        return Choice(parent, token, costs[parent, token])


@dataclass(eq=False)
class Drafts:
    """One poem's passes."""

    search: Search
    strategy: Drafting
    added: Sequence[Constraint]  # beside the rules of verse, which are compiled again for each pass
    z: int | None
    known: Mapping[int, str]  # the characters that the next pass may not change
    passes: list[Pass] = field(default_factory=list)
    error: PoetgenError | None = None


def write_drafts(model: BidirectionalModel, poems: Sequence[Drafts]) -> None:
    """The poems share their forward passes."""
    alphabet, ids = poems[0].search.alphabet, model.vocabulary.ids
    theirs = np.array([ids.get(character, -1) for character in alphabet.characters])  # masks use our tokens
    for start in range(0, len(poems), _POEMS_AT_ONCE):
        unfinished = list(poems[start : start + _POEMS_AT_ONCE])
        while unfinished:
            ready = [(poem, rules) for poem in unfinished if (rules := _rules(poem))]
            tables = model.predict_many([(poem.search.prompt, rules.fixed, poem.z) for poem, rules in ready])
            for (poem, rules), table in zip(ready, tables, strict=True):
                _fill(poem, rules, np.where(theirs >= 0, table[:, theirs], _UNSEEN))
            unfinished = [poem for poem in unfinished if not poem.error and _hide(poem)]


def _hide(poem: Drafts) -> bool:
    hidden = set(poem.strategy.hide(poem.passes))
    poem.known = {at: character for at, character in enumerate(poem.passes[-1].text) if at not in hidden}
    return bool(hidden)


def _rules(poem: Drafts) -> Rules | None:
    search = poem.search
    try:
        return verse_rules(replace(search.spec, fixed=poem.known), search.alphabet, search.model.lines)
    except ConflictError as error:
        _fail(poem, error)
        return None


def _hidden(poem: Drafts) -> list[int]:
    return [position for position in range(len(poem.search.glue)) if position not in poem.known]


def _fail(poem: Drafts, error: PoetgenError) -> None:
    if poem.passes:  # the kept characters leave nothing but the last draft
        poem.passes.append(replace(poem.passes[-1], predicted=_hidden(poem)))
    else:
        poem.error = error


def _fill(poem: Drafts, rules: Rules, table: Floats) -> None:
    search = replace(poem.search, glue=[[]] * len(table), constraints=[*rules.constraints, *poem.added], explain=False)
    ((_, ending),) = solve(lambda heads, width, room: _Table(table, width), [search])
    if isinstance(ending, PoetgenError):
        _fail(poem, ending)
        return
    tokens, predicted = ending.candidates()[0].tokens, _hidden(poem)
    confidence = list(poem.passes[-1].confidence) if poem.passes else [1.0] * len(tokens)
    for position in predicted:
        confidence[position] = float(np.exp(table[position, tokens[position]]))
    text = "".join(rules.fixed.get(at) or search.alphabet.characters[token] for at, token in enumerate(tokens))
    poem.passes.append(Pass(text, tokens, confidence, predicted))


class _Table:
    """A decoder that ignores what it reads."""

    def __init__(self, table: Floats, width: int) -> None:
        self.rows = iter(np.broadcast_to(table[:, None, None], (len(table), 1, width, table.shape[1])))
        self.logp: Floats = next(self.rows)
        self.states: Floats = np.zeros((1, width, 0))

    def advance(self, parent: Ints, tokens: Ints) -> None:
        self.logp = next(self.rows)
