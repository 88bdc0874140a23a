"""A task under --form free: tokens rather than characters, no rules of verse, and an end token."""

from collections.abc import Sequence

from poetgen.constraints.base import added_constraints
from poetgen.engines.prompt import Prompt, interleave
from poetgen.errors import PoetgenError
from poetgen.language import _
from poetgen.poem import Poem
from poetgen.search.steps import Candidate
from poetgen.task import Task


class TextTask(Task):
    def prepare(self) -> None:
        if self.model.tokenizer is None:
            raise PoetgenError(_("--form free needs a Hugging Face model, such as --model openai-community/gpt2."))
        self.tokenizer, form = self.model.tokenizer, self.spec.form
        self.fixed, self.end = {}, self.tokenizer.end
        self.constraints = self.added = added_constraints(self.spec, self.alphabet)
        self.prompt = Prompt(form.kind, form.lengths, form.marks, text=self.spec.prompt)
        self.glue = [self.tokenizer.head(self.spec.prompt, form.size)] + [[] for _ in range(form.size - 1)]

    @property
    def pieces(self) -> Sequence[str]:
        return self.tokenizer.texts

    def spell(self, tokens: list[int]) -> str:
        return self.tokenizer.decode(tokens)

    def show(self, tokens: list[int]) -> str:
        """Token by token, so that a prefix's text is a prefix of its children's."""
        written = tokens[: tokens.index(self.end) + 1] if self.end in tokens else tokens
        return "".join(self.pieces[token] for token in written)

    def extension(self, prefix: list[int], token: int) -> tuple[str, str]:
        new = "" if self.end in prefix else self.pieces[token]
        return self.show(prefix) + new, new

    def poem(self, candidate: Candidate) -> Poem:
        text = self.spell([token for token in candidate.tokens if token != self.end])
        token_ids, scored = interleave(self.glue[: len(candidate.tokens)], candidate.tokens)
        return Poem(
            lines=text.split("\n"),
            form=self.spec.form.name,
            strategy=self.strategy.name,
            seed=self.spec.seed,
            cost=candidate.cost,
            token_ids=token_ids,
            scored=scored,
            text=text,
            details={"key": candidate.key, "penalty": candidate.penalty, **candidate.details},
        )
