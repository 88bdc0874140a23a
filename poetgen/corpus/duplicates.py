"""Find poems that repeat an earlier one."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from poetgen.corpus.records import CleanPoem

_MIN_LINE = 4  # shorter lines recur by chance
_NEIGHBOURS = 4  # earlier users of a line to compare with; bounds the work on stock lines


def near_duplicates(poems: Sequence[CleanPoem]) -> set[int]:
    """The indices of poems that share half the lines of the shorter, and two at least, with an earlier poem."""
    sizes = np.zeros(len(poems), np.int64)
    hashes = [np.zeros(0, np.int64)]
    for start in range(0, len(poems), 10_000):  # in pieces, to keep few Python objects alive
        keys = [{hash(line) for line in poem.lines if len(line) >= _MIN_LINE} for poem in poems[start : start + 10_000]]
        sizes[start : start + len(keys)] = [len(of_poem) for of_poem in keys]
        hashes.append(np.fromiter((key for of_poem in keys for key in of_poem), np.int64))
    lines = np.concatenate(hashes)
    order = np.argsort(lines, kind="stable")
    lines, owners = lines[order], np.repeat(np.arange(len(poems)), sizes)[order]

    pairs = []
    for gap in range(1, _NEIGHBOURS + 1):
        same = lines[gap:] == lines[:-gap]
        pairs.append(owners[gap:][same] * len(poems) + owners[:-gap][same])
    pair, shared = np.unique(np.concatenate(pairs), return_counts=True)
    later, earlier = np.divmod(pair, max(1, len(poems)))
    close = (shared >= 2) & (2 * shared >= np.minimum(sizes[later], sizes[earlier]))
    return set(later[close].tolist())


def copies_of(originals: Sequence[CleanPoem], poems: Iterable[CleanPoem]) -> set[int]:
    """The indices of the poems that look like another edition of an original, even with a change in every line.

    Half the lines of the shorter, and two at least, begin or end with the same four characters as one of the other's.
    """
    owners: dict[str, list[int]] = {}
    for index, poem in enumerate(originals):
        for edge in {edge for line in poem.lines if len(line) >= _MIN_LINE for edge in _edges(line)}:
            owners.setdefault(edge, []).append(index)
    found = set()
    for index, poem in enumerate(poems):
        lines = poem.lines
        known = [line for line in lines if line[:_MIN_LINE] in owners or line[-_MIN_LINE:] in owners]
        if len(known) >= 2:
            shared = Counter(owner for line in known for owner in {o for e in _edges(line) for o in owners.get(e, ())})
            if any(2 * n >= max(4, min(len(lines), len(originals[owner].lines))) for owner, n in shared.items()):
                found.add(index)
    return found


def _edges(line: str) -> tuple[str, str]:
    return line[:_MIN_LINE], line[-_MIN_LINE:]
