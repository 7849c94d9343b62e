"""The kind of index for small collections: every float32 vector in memory, and every one scored."""

from collections.abc import Iterable, Iterator

import faiss
import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.index.growing import Growing
from trimtab.index.kind import ROUNDING, Shortlist, products
from trimtab.index.table import Subset


class Exact:
    def __init__(self, dimensions: int) -> None:
        self._vectors = Growing(np.zeros((0, dimensions), np.float32))

    def add(self, vectors: Floats) -> None:
        self._vectors.extend(vectors)

    def erase(self, rows: Ints) -> None:
        """It has no snapshot, since the store is as quick to read."""

    def shortlist(self, query: Floats, rows: Ints) -> Shortlist:
        scores = np.empty(len(rows), np.float32)
        pointers = map(faiss.swig_ptr, (scores, query, self._vectors.rows, rows))
        faiss.fvec_inner_products_by_idx(*pointers, len(query), 1, len(rows))
        return Shortlist(rows, scores, ROUNDING)

    def shortlists(self, query: Floats, k: float, among: Subset | None, also: Iterable[Ints]) -> Iterator[Shortlist]:
        if among:
            yield self.shortlist(query, among.rows)
        else:
            yield Shortlist(np.arange(len(self._vectors.rows)), products(self._vectors.rows, query), ROUNDING)

    def vectors(self, rows: Ints, ids: Ints) -> Floats:
        return self._vectors.rows[rows]
