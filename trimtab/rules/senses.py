"""Whether the words around a bare name pick one of its senses.

No list of words can tell "have you heard of Java" from "hotels in Java". The collection can: the name's top
results differ along a few directions, which are its senses, and only the second search moves along them.
"""

from collections.abc import Sequence

import numpy as np

from trimtab.arrays import Floats
from trimtab.index.vectors import Match
from trimtab.rules.rule import Rule

SENSE_POOL = 50
AXES = 12
DRIFT = 0.07  # how far along the axes a search may move, where unrelated queries are at right angles


def sense_axes(results: Sequence[Match], dimensions: int) -> Floats:
    """The main directions (AXES or fewer, d) in which results differ, weighted by their share of the spread."""
    if len(results) < 2:
        return np.zeros((0, dimensions), np.float32)
    vectors = np.stack([match.vector for match in results])
    centred = vectors - vectors.mean(axis=0)
    mixtures = np.linalg.eigh(centred @ centred.T).eigenvectors[:, -AXES:]
    return mixtures.T @ centred / max(float(np.linalg.norm(centred)), 1e-9)


def keeps_sense(rule: Rule, x: Floats) -> bool:
    if not len(axes := rule.vectors.get("senses", x[:0])):
        return False
    own = rule.vectors["triggers"][0]
    return bool(np.linalg.norm(axes @ (x / (x @ own) - own)) < DRIFT * np.sqrt(1 - rule.record.background))
