"""A meter as arrays. The k-th option of a line lies in lane k; a path takes one lane in each of the L lines."""

from dataclasses import dataclass, replace

import numpy as np

from poetgen.constraints.alphabet import tone_bits
from poetgen.engines.interface import Floats, Ints, Mask
from poetgen.verse.form import Form
from poetgen.verse.meter import Meter


@dataclass(frozen=True)
class Lattice:
    form: Form
    tones: Ints  # [K, N], the tones that each lane accepts at each position
    links: Mask  # [L - 1, K, K], whether a lane leads to a lane of the next line
    live: Mask  # [L, K], the lanes that lie on some whole path

    @classmethod
    def of(cls, form: Form, meter: Meter) -> "Lattice":
        lanes = max(map(len, meter))
        tones = np.zeros((lanes, form.size), np.uint8)
        links = np.zeros((len(meter) - 1, lanes, lanes), bool)
        live = np.zeros((len(meter), lanes), bool)
        for line, options in enumerate(meter):
            live[line, : len(options)] = True
            for lane, option in enumerate(options):
                tones[lane, form.starts[line] : form.starts[line + 1]] = [tone_bits(tone) for tone in option.tones]
                for previous, before in enumerate(meter[line - 1] if line else ()):
                    links[line - 1, previous, lane] = before.target == option.source
        return cls(form, tones, links, live)

    def at(self, position: int) -> Ints:
        """The tones that the live lanes accept there."""
        tones: Ints = self.tones[self.live[self.form.places[position][0]], position]
        return tones

    def through(self, costs: Floats) -> Floats:
        """costs: [L, K], of each lane -> the cost of the cheapest whole path through it."""
        costs = np.where(self.live, costs, np.inf)
        barred = np.where(self.links, 0.0, np.inf)
        before, after = np.zeros_like(costs), np.zeros_like(costs)
        for line in range(len(barred)):
            before[line + 1] = ((before[line] + costs[line])[:, None] + barred[line]).min(0)
        for line in reversed(range(len(barred))):
            after[line] = (barred[line] + costs[line + 1] + after[line + 1]).min(1)
        return before + costs + after

    def cheapest(self, costs: Floats) -> "Lattice":
        """Only the paths that cost least."""
        through = self.through(costs)
        least = through.min()
        paid = np.where(self.live, costs, np.inf)
        barred = np.where(self.links, 0.0, np.inf)
        # Two lanes may each lie on a cheapest path while the link between them does not.
        links, reached = self.links.copy(), paid[0]
        for line in range(len(barred)):
            arriving = reached[:, None] + barred[line]
            links[line] &= arriving == arriving.min(0)
            reached = arriving.min(0) + paid[line + 1]
        return replace(self, links=links, live=through == least)

    def preferring(self, position: int, lanes: Mask) -> "Lattice":
        """Only the paths that take one of `lanes` at that position, if there are any."""
        costs = np.zeros(self.live.shape)
        costs[self.form.places[position][0]] = ~lanes
        return self.cheapest(costs)
