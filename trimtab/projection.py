"""A flat map of a query's move among its results, by principal components, as in the paper's Figure 4."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field

from trimtab.arrays import Floats
from trimtab.index.vectors import Match

MAX_RANKS = 50  # of each ranking


class Point(BaseModel):
    id: str
    at: tuple[float, float]
    before: int | None = Field(description="Its rank before the move, from 1, or null if it wasn't among the hits.")
    after: int | None


class Map(BaseModel):
    before: tuple[float, float] = Field(description="Where the query was.")
    after: tuple[float, float]
    points: list[Point]
    shown: float = Field(description="The share of the points' variance that the two axes keep.")


def project(old: Floats, new: Floats, before: Sequence[Match], after: Sequence[Match]) -> Map:
    """Two query vectors (d,) and their rankings, on the plane in which the ranked passages differ most.

    The queries don't choose the plane: they lie apart from every passage, and that would take up an axis.
    """
    before, after = before[:MAX_RANKS], after[:MAX_RANKS]
    vectors = {match.document: match.vector for match in reversed([*before, *after])}
    if not vectors:
        return Map(before=(0, 0), after=(0, 0), points=[], shown=1)
    rows = np.array([*vectors.values(), old, new], np.float64)
    rows -= rows[:-2].mean(axis=0)
    variances, mixtures = np.linalg.eigh(rows[:-2] @ rows[:-2].T)  # far fewer passages than dimensions
    kept = np.flatnonzero(variances > 1e-9)[:-3:-1]
    flat = np.zeros((len(rows), 2))
    flat[:, : len(kept)] = rows @ (rows[:-2].T @ mixtures[:, kept]) / np.sqrt(variances[kept])
    # An axis has no sign of its own. The first hit stays on the low side of both, so a small move flips nothing.
    flat *= np.where(flat[list(vectors).index((before or after)[0].document)] > 0, -1, 1)
    *places, start, end = map(tuple, flat.round(4).tolist())
    was, now = ({m.document: rank for rank, m in reversed([*enumerate(top, 1)])} for top in (before, after))
    return Map(
        before=start,
        after=end,
        points=[
            Point(id=id, at=at, before=was.get(id), after=now.get(id)) for id, at in zip(vectors, places, strict=True)
        ],
        shown=min(1, variances[kept].sum() / variances.sum()) if len(kept) else 1,
    )
