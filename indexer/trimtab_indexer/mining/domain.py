"""Where mined concept rules may fire. Any query activates some concepts, but only those like the judged ones gain."""

import numpy as np

from trimtab.arrays import Floats, unit
from trimtab.rules.intent import Domain

# Of new queries like the judged ones, the shares that get no move and less than the whole. Strangers that pass lie
# near the edge, where the move is slight.
OUTSIDE, FADED = 0.02, 0.4
RIDGE = 10
FOLDS = 5


def domain_of(queries: Floats) -> Domain:
    """Its edge is placed by queries that had no part in its direction, as new ones won't have."""
    fold = np.arange(len(queries)) % FOLDS
    scores = np.concatenate([queries[fold == n] @ _direction(queries[fold != n]) for n in range(FOLDS)])
    direction = _direction(queries).astype(float).round(5).tolist()
    least, full = np.quantile(scores.astype(float), [OUTSIDE, FADED]).round(5).tolist()
    return Domain(direction=direction, least=least, full=full)


def _direction(queries: Floats) -> Floats:
    """Their mean, with less weight on the ways in which they differ among themselves."""
    covariance = np.cov(queries.T)
    damping = (RIDGE * covariance.diagonal().mean() + 1e-9) * np.eye(len(covariance))
    return unit(np.linalg.solve(covariance + damping, queries.mean(axis=0)))
