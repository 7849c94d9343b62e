"""The method of "Interpretable Steering of Dense Embeddings for Controllable Retrieval": λ and 1/λ."""

import numpy as np

from trimtab.arrays import Floats, largest
from trimtab.concepts.steering import Steering
from trimtab.errors import Unsatisfiable
from trimtab.rules.intent import MAX_CONCEPTS
from trimtab.rules.problem import Problem

RATES = [round(rate, 2) for rate in np.geomspace(1.05, 32, 71).tolist()]


def scaling(query: Floats, positive: Floats, negative: Floats, rate: float, revisions: int) -> Steering:
    """From three codes (m,): λ on the query's concepts that the positive has more of, and 1/λ on those that the
    negative has more of, for the `revisions` concepts where that matters most."""
    lead = query * (positive - negative)
    chosen = [j for j in largest(abs(lead), revisions).tolist() if lead[j]]
    return Steering(scale={j: rate if lead[j] > 0 else 1 / rate for j in chosen})


def solve(problem: Problem, strength: float | None) -> tuple[Steering, float]:
    """The least λ that meets the correction, on as few concepts as will do at that λ."""
    sae = problem.frame.sae
    codes = [sae.encode(side).sum(axis=0) / max(len(side), 1) for side in (problem.liked, problem.disliked)]
    z = sae.encode(problem.x)
    # Those now near the top rule out most candidates without a search.
    pool = problem.neighbours(problem.x, (problem.seats or 0) + 50)
    for rate in [strength] if strength else RATES:
        for revisions in [MAX_CONCEPTS] if strength else range(1, MAX_CONCEPTS + 1):
            steering = scaling(z, codes[0], codes[1], rate, revisions)
            query = problem.steered(steering)
            gaps = problem.gaps(query, pool[largest(pool @ query, (problem.seats or 0) + 1)])
            if steering and np.all(gaps @ query > 0) and problem.met(steering):
                return steering, rate
    tried = f"λ = {strength}" if strength else f"no λ up to {RATES[-1]:g}"
    raise Unsatisfiable(
        f"scaling the query's own concepts {'is not enough at ' if strength else 'works at '}{tried}; "
        "the default method can also add concepts"
    )
