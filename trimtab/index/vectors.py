"""Search over passages, answering in documents with exact scores, whichever kind of index holds the vectors."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from readerwriterlock.rwlock import RWLockFair

from trimtab.arrays import Floats, Ints
from trimtab.index.exact import Exact
from trimtab.index.kind import Kind, Shortlist, one_thread
from trimtab.index.table import Bitmap, Table

_CHUNK = 4096  # float32 vectors in memory at a time


class Match(NamedTuple):
    document: str
    passage: int
    score: float
    vector: Floats


def cosines(vectors: Floats, query: Floats) -> NDArray[np.float64]:
    """Scores as users see them. Each row is summed alone, so that equal vectors tie exactly."""
    return np.einsum("nd,d->n", vectors.astype(np.float64), query.astype(np.float64))


class Index:
    def __init__(self, dimensions: int, kind: Kind | None = None, table: Table | None = None) -> None:
        self.dimensions = dimensions
        self.kind = kind or Exact(dimensions)
        self.table = Table() if table is None else table
        self._lock = RWLockFair()

    def __len__(self) -> int:
        return self.table.living

    def __contains__(self, document: str) -> bool:
        with self._lock.gen_rlock():
            return len(self.table.rows_of(document)) > 0

    @property
    def next_id(self) -> int:
        return int(self.table.ids.rows[-1]) + 1 if len(self.table) else 0

    def apply(self, removed: Iterable[int], added: Iterable[tuple[Ints, list[str], Floats]]) -> None:
        """Remove and add the passages of whole documents, as one step to any search. Ids come in rising order."""
        one_thread()
        with self._lock.gen_wlock():
            if len(gone := np.fromiter(removed, np.int64)):
                self.kind.erase(self.table.remove(gone))
            for ids, documents, vectors in added:
                self.kind.add(vectors)
                self.table.add(ids, documents)

    def search(
        self, query: Floats, k: int, allowed: Bitmap | None = None, each: int = 1, mind: Iterable[str] = ()
    ) -> list[Match]:
        """The best min(k, matches) passages for a unit vector, `each` at most to a document. Ties break by its id.

        A quantised index can miss a document, but not one that it is told to `mind`.
        """
        query, table = np.ascontiguousarray(query, np.float32), self.table
        one_thread()
        with self._lock.gen_rlock():
            among, also = table.subset(allowed) if allowed else None, (table.rows_of(id, allowed) for id in mind)
            for shortlist in self.kind.shortlists(query, k * max(1, table.rows_each / each), among, also):
                rows, bar = self._contenders(shortlist, k, each)
                if bar >= shortlist.rest:
                    break
            return self._best(query, rows, k, each)

    def passages(
        self, document: str, query: Floats, allowed: Bitmap | None = None, limit: int | None = None
    ) -> list[Match]:
        """One document's passages, the best first; none if it is gone or not allowed."""
        query = np.ascontiguousarray(query, np.float32)
        one_thread()
        with self._lock.gen_rlock():
            rows = self.table.rows_of(document, allowed)
            limit = limit or len(rows)
            if limit < len(rows):
                rows, _ = self._contenders(self.kind.shortlist(query, rows), limit, limit)
            return self._best(query, rows, limit, limit)

    def count(self, allowed: Bitmap) -> tuple[int, int]:
        """How many documents and passages are allowed."""
        with self._lock.gen_rlock():
            rows = self.table.subset(allowed).rows
            owners = self.table.owners.rows[rows[self.table.alive.rows[rows]]]
        return int(np.count_nonzero(np.diff(owners, prepend=-1))), len(owners)

    def sample(self, n: int, seed: int = 0) -> tuple[Ints, Floats]:
        """The ids and vectors of up to `n` passages, drawn at random."""
        with self._lock.gen_rlock():
            rows = np.sort(np.random.default_rng(seed).permutation(np.flatnonzero(self.table.alive.rows))[:n])
        ids, vectors = self.table.ids.rows[rows], np.empty((len(rows), self.dimensions), np.float32)
        for part in _chunks(len(rows)):
            vectors[part] = self.kind.vectors(rows[part], ids[part])
        return ids, vectors

    def _contenders(self, shortlist: Shortlist, k: int, each: int) -> tuple[Ints, float]:
        """The rows that exact scores could put in the top, in order, and about what the k-th hit scores."""
        rows, scores, slack, _ = shortlist
        if self.table.living < len(self.table):
            alive = self.table.alive.rows[rows]
            rows, scores = rows[alive], scores[alive]
        depth = 2 * k
        while True:
            floor = _nth_best(scores, depth)
            top = np.flatnonzero(scores >= floor - slack)
            owners = self.table.owners.rows[rows[top]]
            top = top[np.lexsort((-scores[top], owners))]  # rows rise, so the owners are in order already
            # Where in `top` each row's document has the last passage that it may show.
            places, ranked = np.arange(len(top)), scores[top]
            last = np.minimum(owners.searchsorted(owners) + each - 1, places)
            bar = _nth_best(ranked[last == places], k)
            if bar >= floor:
                return np.sort(rows[top[(ranked >= bar - slack) & (ranked >= ranked[last] - slack)]]), bar
            depth *= 4  # long documents crowd the list

    def _best(self, query: Floats, rows: Ints, k: int, each: int) -> list[Match]:
        best: list[Match] = []
        for part in _chunks(len(rows)):
            ids = self.table.ids.rows[rows[part]]
            vectors = self.kind.vectors(rows[part], ids)
            best += map(Match, self.table.names(rows[part]), ids.tolist(), cosines(vectors, query).tolist(), vectors)
            best = _top(best, k, each)
            if len(rows) > _CHUNK:  # a view would keep its whole chunk in memory
                best = [match._replace(vector=match.vector.copy()) for match in best]
        return best


def _top(matches: list[Match], k: int, each: int) -> list[Match]:
    top: list[Match] = []
    taken: dict[str, int] = {}
    for match in sorted(matches, key=lambda match: (-match.score, match.document, match.passage)):
        taken[match.document] = count = taken.get(match.document, 0) + 1
        if count <= each:
            top.append(match)
    return top[:k]


def _nth_best(scores: Floats, n: int) -> float:
    return float(np.partition(scores, -n)[-n]) if len(scores) >= n else -np.inf


def _chunks(size: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK) for start in range(0, size, _CHUNK))
