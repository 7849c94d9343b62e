"""One bit for each coordinate of a randomly rotated vector, and the scan over them."""

import math
from functools import cache
from itertools import product
from typing import Any, Self

import faiss
import numpy as np
from numpy.typing import NDArray

from trimtab.arrays import Floats, Ints
from trimtab.index.table import Subset, is_set

TAKES_SELECTORS = not faiss.__version__.startswith("1.15.")  # which is as far as faiss-gpu has come
MAX_BITS = 1024  # FastScan adds up a byte for each 4 bits, in 16 bits
_BLOCK = 64  # rows that FastScan takes together; 32 is half as fast on codes that don't fit the cache


class Signs:
    def __init__(self, saved: NDArray[np.uint8], width: int) -> None:
        self._faiss, self._width = faiss.deserialize_index(saved), width
        self._bits: int = self._faiss.d
        self.error = math.sqrt(math.pi / 2 / self._bits - 1 / width)
        """The standard deviation of a cosine that is estimated from them."""

    @classmethod
    def empty(cls, width: int) -> Self:
        return cls(faiss.serialize_index(_scanner(min(width, MAX_BITS))), width)

    def saved(self) -> NDArray[np.uint8]:
        return faiss.serialize_index(self._faiss)

    def add(self, vectors: Floats) -> None:
        self._faiss.add(vectors[:, : self._bits])

    def erase(self, rows: Ints) -> None:
        """Overwrite rows with noise. If they all had one code, they would crowd the same scans."""
        blocks, places, rng = _blocks(self._faiss), _places(self._bits), np.random.default_rng(len(rows))
        noise = rng.integers(256, size=(min(len(rows), 509), blocks.shape[1]), dtype=np.uint8)
        for n, row in enumerate(rows.tolist()):
            block = blocks[row // _BLOCK]
            block ^= (block ^ noise[n % len(noise)]) & places[row % _BLOCK]

    def scan(self, query: Floats, depth: int, among: Subset | None, *, inside: bool) -> tuple[Ints, Floats]:
        """About `depth` rows, those that agree best with a unit vector, and their estimated cosines, best first.

        A filter `inside` the scan can triple its time. Filtering afterwards is quick, but finds few rows or none
        if they all lie far from the query.
        """
        parameters = None
        if among and inside and TAKES_SELECTORS:
            selector = faiss.IDSelectorBitmap(len(among.bits), faiss.swig_ptr(among.bits))
            parameters = faiss.SearchParameters(sel=selector)
        elif among:
            depth = depth * among.size // among.count
        (sums,), (rows,) = self._faiss.search(query[None, : self._bits], depth, params=parameters)
        kept = (rows >= 0) & (is_set(among.bits, rows) if among else True)  # it leaves out rows with the least sum
        return rows[kept], sums[kept] * (math.sqrt(math.pi / 2 * self._width) / self._bits)


def _scanner(bits: int) -> Any:
    """FAISS's fastest scan is for product quantisers, and signs are one, whose centroids are a cube's corners."""
    index = faiss.IndexPQFastScan(bits, bits // 4, 4, faiss.METRIC_INNER_PRODUCT, _BLOCK)
    corners = np.array(list(product((-1, 1), repeat=4)), np.float32)
    faiss.copy_array_to_vector(np.tile(corners.ravel(), bits // 4), index.pq.centroids)
    index.is_trained = True
    return index


def _blocks(index: Any) -> NDArray[np.uint8]:
    return faiss.rev_swig_ptr(index.codes.get(), index.codes.size()).reshape(-1, _BLOCK * index.code_size)


@cache
def _places(bits: int) -> NDArray[np.uint8]:
    """For each row of a block, a mask of its bits. FAISS's own `pack_1` writes to other rows in blocks over 32."""
    index = _scanner(bits)
    index.add((2 * np.eye(_BLOCK, dtype=np.float32) - 1).reshape(-1, 1).repeat(bits, axis=1))
    return _blocks(index).copy()
