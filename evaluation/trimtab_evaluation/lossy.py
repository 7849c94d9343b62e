"""The paper's own variant, as a baseline: it drops the residual, and steers queries and documents alike."""

from collections import Counter

import numpy as np
from scipy import sparse

from trimtab.arrays import Floats, unit
from trimtab.concepts.sae import Sae
from trimtab.concepts.steering import Steering
from trimtab.rules.paper import scaling

RATE = 2.0  # λ where it isn't swept: the mildest of the paper's rates that steers as it intends


def reconstruct(sae: Sae, codes: Floats, steering: Steering) -> Floats:
    """The paper's equation 5, `D(z * s)`, for codes (n, m), as unit vectors (n, d)."""
    s = np.ones(len(sae), np.float32)
    s[list(steering.scale)] = list(steering.scale.values())
    return unit(sae.decode(sparse.csr_array(codes * s)))


class Ballot:
    """One steering vector from many false retrievals. The paper applies one to MTEB, but doesn't say how it is made.

    Each false retrieval votes on its `revisions` most problematic concepts, and a concept gets λ or 1/λ by majority.
    """

    def __init__(self, revisions: int) -> None:
        self._revisions = revisions
        self._votes: Counter[int] = Counter()

    def add(self, query: Floats, positive: Floats, negative: Floats) -> None:
        """Count a false retrieval, given as three codes (m,)."""
        for j, scale in scaling(query, positive, negative, RATE, self._revisions).scale.items():
            self._votes[j] += 1 if scale > 1 else -1

    def steering(self, rate: float) -> Steering:
        return Steering({j: rate if lead > 0 else 1 / rate for j, lead in self._votes.items() if lead})
