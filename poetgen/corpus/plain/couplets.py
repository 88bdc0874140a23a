"""Lists of couplets (对联), which look like a poem but for their lack of rhyme."""

from itertools import pairwise

from poetgen.corpus.plain.page import Page
from poetgen.corpus.plain.shapes import is_couplet, rhyme_between


def listed_couplets(page: Page) -> set[tuple[int, int]]:
    """The couplets that stand in lists, where they rhyme with each other no more than by chance."""
    listed: set[tuple[int, int]] = set()
    run: list[tuple[int, int]] = []
    index = 0
    while index <= len(page.pieces):
        ends = (end for end in (index + 1, index + 2) if end <= len(page.pieces))
        end = next((end for end in ends if _is_couplet(page, index, end)), None)
        if run and (end is None or (len(run) > 1 and page.pieces[index].gap != page.pieces[run[-1][0]].gap)):
            if _is_list(page, run):
                listed.update(run)
            run = []
        if end:
            run.append((index, end))
        index = end or index + 1
    return listed


def _is_list(page: Page, run: list[tuple[int, int]]) -> bool:
    spans = [page.lines_in(start, end) for start, end in run]
    ends = [[lines[-1][-1] for lines in spans]]
    if run[0][1] - run[0][0] == 2:  # where the upper rows rhyme, these are a poem's lines, paired wrongly
        ends.append([lines[len(lines) // 2 - 1][-1] for lines in spans])
    rhymed = max(sum((0, 0.75, 1)[rhyme_between(*pair)] for pair in pairwise(each)) for each in ends)
    edges = (index for index in (run[0][0], run[-1][1]) if 0 < index < len(page.pieces))
    is_block = not any(_is_inside_verse(page, index) for index in edges)
    differ = len({tuple(map(len, lines)) for lines in spans}) > 1
    return len(run) >= (5 if not is_block else 2 if differ else 3) and rhymed < (len(run) - 1) / 3


def _is_inside_verse(page: Page, index: int) -> bool:
    above, piece = page.pieces[index - 1], page.pieces[index]
    return (
        not piece.gap
        and above.verse < above.skip
        and piece.verse < piece.skip
        and min(above.heading, piece.heading) > 0
    )


def _is_couplet(page: Page, start: int, end: int) -> bool:
    pieces = page.pieces[start:end]
    if any(not piece.lines or piece.verse > 3 for piece in pieces) or (len(pieces) == 2 and pieces[1].gap):
        return False
    return is_couplet(page.lines_in(start, end), ";" in pieces[0].text)
