"""What the kinds of index have in common."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

import faiss
import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.index.table import Subset

ROUNDING = 1e-5  # more than a float32 score can be off by


class Shortlist(NamedTuple):
    rows: Ints
    scores: Floats
    slack: float
    """How far below another a row can score here, and yet be the better one."""
    rest: float = -np.inf
    """The most that a row which isn't listed could score."""


class Kind(Protocol):
    """Holds vectors by row, and knows nothing of documents. Queries have unit length."""

    def add(self, vectors: Floats) -> None: ...

    def erase(self, rows: Ints) -> None:
        """Keep nothing of these rows for a snapshot. They may still be listed."""

    def shortlist(self, query: Floats, rows: Ints) -> Shortlist:
        """Just these rows."""

    def shortlists(self, query: Floats, k: float, among: Subset | None, also: Iterable[Ints]) -> Iterator[Shortlist]:
        """Ever longer lists of the best rows and those of `also`, for a search that wants about `k`.

        The last one has them all.
        """

    def vectors(self, rows: Ints, ids: Ints) -> Floats:
        """The rows' float32 vectors. `ids` are their passages'."""


def one_thread() -> None:
    """Set for each thread that calls FAISS. More would spin on afterwards, on the cores that the encoder needs."""
    faiss.omp_set_num_threads(1)


def products(matrix: Floats, query: Floats) -> Floats:
    """`matrix @ query` on one thread. NumPy's others would spin on afterwards, on the cores that the encoder needs."""
    scores = np.empty(len(matrix), np.float32)
    faiss.fvec_inner_products_ny(*map(faiss.swig_ptr, (scores, query, matrix)), len(query), len(matrix))
    return scores
