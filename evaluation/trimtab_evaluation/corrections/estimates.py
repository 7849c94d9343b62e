"""Means with bootstrap intervals. Queries are what is resampled, since one query's cases are not independent."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2000

Draws = NDArray[np.float64]
"""A figure on the data as it is, and then on each resample. Arithmetic on draws of one bootstrap is paired."""


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3f} ({self.low:.3f} to {self.high:.3f})"


class Bootstrap:
    def __init__(self, queries: Iterable[str], seed: int) -> None:
        self._places = {query: place for place, query in enumerate(sorted(set(queries)))}
        n = len(self._places)
        counts = np.random.default_rng(seed).multinomial(n, np.full(n, 1 / n), RESAMPLES)
        self._counts = np.vstack([np.ones(n), counts])

    def mean(self, observations: Iterable[tuple[str, float, float]]) -> Draws:
        """From (query, sum, count) triples. NaN where nothing is counted."""
        totals = np.zeros((len(self._places), 2))
        for query, *pair in observations:
            totals[self._places[query]] += pair
        sums, counts = (self._counts @ totals).T
        return ratio(sums, counts)


def ratio(above: Draws, below: Draws) -> Draws:
    return np.divide(above, below, out=np.full_like(above, np.nan), where=below != 0)


def estimate(draws: Draws) -> Estimate | None:
    if np.isnan(draws[0]):
        return None
    return Estimate(float(draws[0]), *np.nanpercentile(draws[1:], [2.5, 97.5]).tolist())


def share(outcomes: Sequence[tuple[str, bool]], seed: int) -> Estimate | None:
    """The share of true outcomes, each given after its query."""
    if not outcomes:
        return None
    bootstrap = Bootstrap((query for query, _ in outcomes), seed)
    return estimate(bootstrap.mean((query, outcome, 1) for query, outcome in outcomes))
