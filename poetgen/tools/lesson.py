"""Find a request whose beam search shows why a beam is kept: the winner starts low, and greedy loses."""

from dataclasses import dataclass, replace

from poetgen.poet import Poet
from poetgen.request import Request
from poetgen.search.steps import Ending
from poetgen.strategies.beam import Greedy
from poetgen.task import Task
from poetgen.tools.contenders import SUBJECTS

_AT_ONCE = 4
_LOW_ENOUGH = 0.6  # of the beam's width


@dataclass(frozen=True)
class Lesson:
    title: str
    first_rank: int  # of the winner's first character
    greedy_lost: bool


def find_lesson(poet: Poet, request: Request) -> Lesson:
    """The first title that teaches it well, or else the one that comes nearest. It depends on the model."""
    lessons: list[Lesson] = []
    for start in range(0, len(SUBJECTS), _AT_ONCE):
        titles = SUBJECTS[start : start + _AT_ONCE]
        beams = poet.run([replace(request, title=title) for title in titles], explain=True)
        greedy = poet.run([replace(request, title=title, strategy=Greedy()) for title in titles])
        for title, beam, rival in zip(titles, beams, greedy, strict=True):
            if not isinstance(beam, Task):
                raise beam
            best = beam.ranked()[0]
            assert isinstance(best.origin, Ending) and isinstance(rival, Task)
            rank = best.origin.steps[0].choice.token.tolist().index(best.candidate.tokens[0]) + 1
            kept = [candidate.tokens for candidate in best.origin.candidates()]
            lessons.append(lesson := Lesson(title, rank, rival.ranked()[0].candidate.tokens not in kept))
            if lesson.greedy_lost and rank > _LOW_ENOUGH * beam.strategy.width:
                return lesson
    return max(lessons, key=lambda lesson: (lesson.greedy_lost, lesson.first_rank))
