"""Exact search over passages with FAISS, answering in documents."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import faiss
import numpy as np
from numpy.typing import NDArray
from readerwriterlock.rwlock import RWLockFair

from trimtab.arrays import Floats, Ints

Bitmap = NDArray[np.uint8]
"""One bit for each passage id, the lowest first. Ids past its end count as unset."""

_ROUNDING = 1e-5  # more than FAISS's float32 scores can be off by


class Match(NamedTuple):
    document: str
    passage: int
    score: float
    vector: Floats


def cosines(vectors: Floats, query: Floats) -> NDArray[np.float64]:
    """Scores as users see them. Each row is summed alone, so that equal vectors tie exactly."""
    return np.einsum("nd,d->n", vectors.astype(np.float64), query.astype(np.float64))


class Index:
    def __init__(self, dimensions: int) -> None:
        self._faiss = faiss.IndexIDMap2(faiss.IndexFlatIP(dimensions))
        self._documents: dict[int, str] = {}
        self._passages: dict[str, list[int]] = {}
        self._lock = RWLockFair()
        self.next_id = 0  # ids are added in rising order

    def __len__(self) -> int:
        return len(self._documents)

    def __contains__(self, document: str) -> bool:
        return document in self._passages

    def apply(self, removed: Iterable[int], added: Iterable[tuple[Ints, list[str], Floats]]) -> None:
        """Remove and add the passages of whole documents, as one step to any search."""
        with self._lock.gen_wlock():
            if present := [id for id in removed if id in self._documents]:
                self._faiss.remove_ids(np.array(present, np.int64))
                for id in present:
                    self._passages.pop(self._documents.pop(id), None)
            for ids, documents, vectors in added:
                self._faiss.add_with_ids(vectors, ids)
                self.next_id = int(ids.max(initial=self.next_id - 1)) + 1
                for id, document in zip(ids.tolist(), documents, strict=True):
                    self._documents[id] = document
                    self._passages.setdefault(document, []).append(id)

    def search(self, query: Floats, k: int, allowed: Bitmap | None = None, each: int = 1) -> list[Match]:
        """The best min(k, matches) passages, `each` at most to a document. Ties break by document id."""
        selector = None if allowed is None else faiss.IDSelectorBitmap(len(allowed), faiss.swig_ptr(allowed))
        parameters = faiss.SearchParameters(sel=selector)
        # Set for each calling thread. More would spin on after the search, on the cores that the encoder needs.
        faiss.omp_set_num_threads(1)
        depth = 2 * k + 16
        with self._lock.gen_rlock():
            while True:
                scores, ids = self._faiss.search(query[None], depth, params=parameters)
                found = ids[0][ids[0] >= 0]
                top: list[Match] = []
                taken: Counter[str] = Counter()
                for match in self._matches(query, found.tolist()):
                    taken[match.document] += 1
                    if taken[match.document] <= each and len(top) < k:
                        top.append(match)
                # Go deeper while long documents crowd the list, or a tie may run on past its end.
                if len(found) < depth or (len(top) == k and scores[0, -1] < top[-1].score - _ROUNDING):
                    return top
                depth *= 4

    def passages(self, document: str, query: Floats, allowed: Bitmap | None = None) -> list[Match]:
        """One document's passages, the best first; none if it is gone or not allowed."""
        with self._lock.gen_rlock():
            ids = self._passages.get(document, [])
            if allowed is not None:
                ids = [id for id in ids if id // 8 < len(allowed) and allowed[id // 8] >> id % 8 & 1]
            return self._matches(query, ids)

    def sample(self, n: int, seed: int = 0) -> tuple[Ints, Floats]:
        """The ids and vectors of up to `n` passages, drawn at random."""
        with self._lock.gen_rlock():
            ids = np.sort(np.random.default_rng(seed).permutation(np.array(sorted(self._documents), np.int64))[:n])
            return ids, self._faiss.reconstruct_batch(ids)

    def _matches(self, query: Floats, ids: Sequence[int]) -> list[Match]:
        vectors = self._faiss.reconstruct_batch(np.array(ids, np.int64))
        scores = cosines(vectors, query).tolist()
        matches = map(Match, (self._documents[id] for id in ids), ids, scores, vectors)
        return sorted(matches, key=lambda match: (-match.score, match.document, match.passage))
