"""A correction as vectors: what a solver is given, and what counts as meeting it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trimtab.arrays import Floats, unit
from trimtab.concepts.frame import Frame
from trimtab.concepts.steering import Steering
from trimtab.index.vectors import Match

CLEAR = 1e-5  # a lead smaller than this could be rounding


@dataclass(frozen=True)
class Problem:
    frame: Frame
    x: Floats  # the plain query
    words: int  # how many words it has that aren't mere grammar
    background: float  # the model's cosine between unrelated texts
    context: Steering  # what other rules do to it
    liked: Floats  # (n, d) the passages that show what the operator means ...
    disliked: Floats  # ... and doesn't
    above: Floats  # the passages that must be in the top, and over all of `below`
    below: Floats  # those that must be out of it
    seats: int | None  # the places left in the top for other documents, or None if only the order matters
    rivals: Callable[[Floats, int], list[Match]]  # the best n other documents for a query
    cautious: bool  # the rule will fire on unrelated queries too, so it should move no further than it must

    def steered(self, steering: Steering) -> Floats:
        return unit(self.frame.steer(self.x, self.context + steering))

    def gaps(self, query: Floats, others: Floats) -> Floats:
        """Differences of passages (n, d). The correction is met if the query scores each above zero.

        Those between `above` and `below` come first. `others` are the rivals' vectors, best first: those in the
        seats must stay over `below`, and the rest under `above`.
        Where there are too few to fill the seats, `below` thus goes last.
        """
        pairs = [(self.above, self.below)]
        if self.seats is not None:
            pairs += [(self.above, others[self.seats :]), (others[: self.seats], self.below)]
        return np.concatenate([(high[:, None] - low[None]).reshape(-1, len(query)) for high, low in pairs])

    def neighbours(self, query: Floats, n: int) -> Floats:
        return np.array([match.vector for match in self.rivals(query, n)], np.float32).reshape(-1, len(query))

    def met(self, steering: Steering) -> bool:
        query = self.steered(steering)
        others = self.x[None][:0] if self.seats is None else self.neighbours(query, self.seats + 1)
        return bool(np.all(self.gaps(query, others) @ query > CLEAR))
