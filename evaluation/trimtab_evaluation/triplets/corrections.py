"""The ways of correcting one false retrieval."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trimtab.arrays import Floats, unit
from trimtab.concepts.frame import Frame
from trimtab.concepts.steering import Steering
from trimtab.errors import Unsatisfiable
from trimtab.index.vectors import Index, Match
from trimtab.rules import solver
from trimtab.rules.paper import scaling
from trimtab.rules.problem import Problem
from trimtab.rules.wording import Wording
from trimtab_evaluation.lossy import reconstruct
from trimtab_indexer.judgements import Triplet


class Setting(NamedTuple):
    revisions: int
    rate: float


def right(vectors: Floats) -> NDArray[np.bool_]:
    """Whether the positive wins, for queries, positives and negatives (3, ..., d) of unit length. A tie is wrong."""
    return np.sum(vectors[0] * (vectors[1] - vectors[2]), axis=-1) > 0


@dataclass(frozen=True)
class FalseRetrieval:
    """Each method gives the three vectors (3, d) as it leaves them."""

    triplet: Triplet
    vectors: Floats  # (3, d)
    frame: Frame
    passages: Index  # under their texts; the solver looks among them for the positive's kin
    background: float

    @cached_property
    def codes(self) -> Floats:
        return self.frame.sae.encode(self.vectors)

    def scales(self, setting: Setting) -> Steering:
        query, positive, negative = self.codes
        return scaling(query, positive, negative, setting.rate, setting.revisions)

    def paper(self, setting: Setting) -> Floats:
        return reconstruct(self.frame.sae, self.codes, self.scales(setting))

    def scaled(self, setting: Setting) -> Floats:
        return self.steered(self.scales(setting))

    def added(self, setting: Setting) -> Floats:
        """The rule's move, cut down to so many named concepts with no unnamed part, and then multiplied by λ."""
        move = self.frame.steer(self.vectors[0], self.rule) - self.vectors[0]
        named = self.frame.express(move, setting.revisions, np.array(list(self.rule.add), np.int64))
        return self.steered(Steering(add={j: setting.rate * add for j, add in named.add.items()}))

    def steered(self, steering: Steering) -> Floats:
        return np.stack([unit(self.frame.steer(self.vectors[0], steering)), *self.vectors[1:]])

    @cached_property
    def rule(self) -> Steering:
        """What the product's solver makes of "the positive above the negative"; nothing, if it refuses."""

        def rivals(query: Floats, n: int) -> list[Match]:
            return [match for match in self.passages.search(query, n + 2) if match.document not in self.triplet[1:]][:n]

        positive, negative = self.vectors[1:2], self.vectors[2:]
        problem = Problem(
            frame=self.frame,
            x=self.vectors[0],
            words=max(1, len(Wording(self.triplet.query).terms)),
            background=self.background,
            context=Steering(),
            liked=positive,
            disliked=negative,
            above=positive,
            below=negative,
            seats=None,
            rivals=rivals,
            cautious=False,
        )
        try:
            return solver.solve(problem, None)[0]
        except Unsatisfiable:
            return Steering()
