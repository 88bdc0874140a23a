"""How often `similar` finds a line with wrong characters, and how long its search takes.

python -m scripts.measure.similar
"""

import random
import statistics
import time

from poetgen.corpus.library import open_library
from poetgen.tools.similar import find_similar

LINES = 200
POOLS = {"well-known": range(700), "any": range(600_000)}  # of poems, by their numbers in the library


def main() -> None:
    draw, seconds = random.Random(0), []
    for name, numbers in POOLS.items():
        with open_library() as library:
            poems = library.poems(draw.sample(numbers, 2 * LINES)).values()
        lines = [line for poem in poems if len(line := draw.choice(poem.lines)) in (5, 7) and "□" not in line]
        lines, characters = draw.sample(lines, LINES), "".join(lines)
        for wrong in (0, 1, 2):
            first = shown = 0
            for line in lines:
                typed = list(line)
                for column in draw.sample(range(len(line)), wrong):
                    typed[column] = draw.choice(characters)
                start = time.process_time()
                (matches,) = find_similar("".join(typed), 5)[0].values()
                seconds.append(time.process_time() - start)
                found = [match.line.text for match in matches]
                first, shown = first + (line in found[:1]), shown + (line in found)
            print(f"{name}, {wrong} wrong: first {first / LINES:.0%}, among five {shown / LINES:.0%}")
    print(f"CPU seconds: median {statistics.median(seconds):.3f}, longest {max(seconds):.3f}")


if __name__ == "__main__":
    main()
