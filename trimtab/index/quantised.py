"""The kind of index for large collections: scan 1 bit a dimension, narrow down with 4, and rescore from the store.

Vectors are centred and rotated at random, after which their coordinates are near enough normal whatever the data.
So nothing is trained, and each step's error is known for any query, which says how deep that step must go.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

import faiss
import numpy as np

from trimtab.arrays import Floats, Ints
from trimtab.index import gpu
from trimtab.index.growing import Growing
from trimtab.index.kind import ROUNDING, Shortlist, products
from trimtab.index.signs import Signs
from trimtab.index.table import Arrays, Subset

Stored = Callable[[Ints], tuple[Ints, Floats]]
"""Of some passages, those that the store has, and their vectors."""

SCAN_SIGMAS = 2.5  # the scan misses a row that ties with the k-th hit 0.6% of the time, and a better one less often
CODE_SIGMAS = 4  # the 4-bit codes, 0.003% of the time ...
SURE_SIGMAS = 7  # ... and where there is no scan, never in practice

_STEP, _CODE_ERROR = 0.335, 0.108  # the best 16 even levels for a standard normal value, and their error
_SCAN_GAIN = 45  # how many rows are scanned in the time that scoring one 4-bit code takes
_CHUNK = 2048


class Quantised:
    def __init__(self, saved: Arrays, stored: Stored) -> None:
        self._centre, self._rotation, self._stored = saved["centre"], saved["rotation"], stored
        self._codes, self._scales = Growing(saved["codes"]), Growing(saved["scales"])
        self._width, self.built_for = len(self._rotation), int(saved["built_for"])
        self._signs = Signs(saved["signs"], self._width)
        self._far = self._high_scale()
        self._gpu = gpu.open_scanner(self._width)
        for start in range(0, len(self._scales.rows), _CHUNK) if self._gpu else ():
            self._mirror(slice(start, start + _CHUNK))

    @classmethod
    def around(cls, centre: Floats, stored: Stored, size: int) -> Self:
        """An empty one, with room for `size` vectors whose mean is about `centre`."""
        width = math.ceil(len(centre) / 64) * 64
        rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(width, len(centre))))[0]
        arrays: Arrays = {
            "centre": centre,
            "rotation": np.ascontiguousarray(rotation, np.float32),
            "signs": Signs.empty(width).saved(),
            "codes": np.zeros((0, width // 2), np.uint8),
            "scales": np.zeros(0, np.float32),
            "built_for": np.array(size),
        }
        kind = cls(arrays, stored)
        kind._codes.reserve(size)
        return kind

    def arrays(self) -> Arrays:
        return {
            "centre": self._centre,
            "rotation": self._rotation,
            "signs": self._signs.saved(),
            "codes": self._codes.rows,
            "scales": self._scales.rows,
            "built_for": np.array(self.built_for),
        }

    def add(self, vectors: Floats) -> None:
        rotated = (vectors - self._centre) @ self._rotation.T
        spread = np.sqrt(np.einsum("nd,nd->n", rotated, rotated) / self._width)
        rotated /= np.maximum(spread, 1e-20)[:, None]
        coder = self._coder()
        codes = coder.sa_encode(rotated)
        # Scaled so that a code's error is at right angles to its vector, and so adds no bias to any score.
        overlap = np.einsum("nd,nd->n", rotated, coder.sa_decode(codes)) / self._width
        self._codes.extend(codes)
        self._scales.extend(spread / np.maximum(overlap, 0.1))
        self._far = self._high_scale()
        self._signs.add(rotated)
        self._mirror(slice(len(self._codes.rows) - len(codes), None))

    def erase(self, rows: Ints) -> None:
        if len(rows):
            self._codes.rows[rows], self._scales.rows[rows] = 0, 0
            self._signs.erase(rows)

    def shortlist(self, query: Floats, rows: Ints) -> Shortlist:
        return self._narrow(products(self._rotation, query), float(self._centre @ query), rows, SURE_SIGMAS)

    def shortlists(self, query: Floats, k: float, among: Subset | None, also: Iterable[Ints]) -> Iterator[Shortlist]:
        rotated, base, size = products(self._rotation, query), float(self._centre @ query), len(self._scales.rows)
        count, certain = among.count if among else size, list(also)

        def with_certain(found: Ints) -> Shortlist:
            return self._narrow(rotated, base, np.union1d(found, np.hstack(certain)) if certain else np.sort(found))

        if self._gpu and not among:
            found, last = self._gpu.search(rotated)
            shortlist = with_certain(found)
            yield shortlist._replace(rest=base + last + shortlist.slack)
        depth, again = int(math.sqrt(count * k) + 2 * k), False  # only a first guess, which is mostly enough
        while count > 2 * depth + size / _SCAN_GAIN * (3 if again else 1):
            found, cosines = self._signs.scan(rotated, depth, among, inside=again)
            for end in (len(found) // 4, len(found)) if len(found) > 8 * k and not again else (len(found),):
                if end:
                    rest = base + self._most(found[:end], float(cosines[end - 1]))
                    yield with_certain(found[:end])._replace(rest=rest)
            depth, again = 4 * depth, True
        yield self._narrow(rotated, base, among.rows if among else np.arange(size), SURE_SIGMAS)

    def vectors(self, rows: Ints, ids: Ints) -> Floats:
        """`ids` must rise. A passage that was deleted a moment ago gets what its code says."""
        found, stored = self._stored(ids)
        if len(found) == len(ids):
            return stored
        vectors = self._decoded(rows) @ self._rotation + self._centre
        vectors[np.isin(ids, found)] = stored.reshape(len(found), len(self._centre))
        return vectors

    def _most(self, found: Ints, last: float) -> float:
        """The most that a row can score over the centre, if a scan put it after those found and the cosine `last`.

        That is its cosine times its distance from the centre. Those found may all be of a cluster that is nearer
        to it than most rows, or of a small one that is further.
        """
        scale = max(self._far, float(self._scales.rows[found].mean()))
        return max(last + SCAN_SIGMAS * self._signs.error, 0) * scale * math.sqrt(self._width)

    def _high_scale(self) -> float:
        scales = self._scales.rows
        return float(np.quantile(scales[:: len(scales) // _CHUNK + 1], 0.98)) if len(scales) else 0

    def _narrow(self, rotated: Floats, base: float, rows: Ints, sigmas: float = CODE_SIGMAS) -> Shortlist:
        scores, coder = np.empty(len(rows), np.float32), self._coder()
        for start in range(0, len(rows), _CHUNK):
            coder.reset()
            coder.add_sa_codes(self._codes.rows.take(rows[start : start + _CHUNK], axis=0))
            part, places = coder.search(rotated[None], coder.ntotal)  # `range_search` wouldn't sort, but has no SIMD
            scores[start + places[0]] = part[0]
        scales = self._scales.rows[rows]
        return Shortlist(rows, base + scores * scales, sigmas * _CODE_ERROR * float(scales.max(initial=0)) + ROUNDING)

    def _coder(self) -> Any:
        coder = faiss.IndexScalarQuantizer(
            self._width, faiss.ScalarQuantizer.QT_4bit_uniform, faiss.METRIC_INNER_PRODUCT
        )
        coder.train(np.array([[-8 * _STEP], [7 * _STEP]], np.float32).repeat(self._width, axis=1))
        return coder

    def _decoded(self, rows: Ints | slice) -> Floats:
        return self._coder().sa_decode(self._codes.rows[rows]) * self._scales.rows[rows][:, None]

    def _mirror(self, rows: slice) -> None:
        if self._gpu and not self._gpu.add(self._decoded(rows)):
            self._gpu = None
