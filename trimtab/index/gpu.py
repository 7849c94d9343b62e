"""The first pass of a quantised index on a GPU, where faiss-gpu sees one.

FAISS's GPU indexes can't remove rows, may ignore a selector, return 2,048 rows at most, and aren't safe to call
from two threads. So this one only proposes rows for searches with no filter, and the CPU goes on from there.
"""

import logging
import threading
from functools import cache
from typing import Any

import faiss

from trimtab.arrays import Floats, Ints

DEPTH = 2048

log = logging.getLogger(__name__)
_turn = threading.Lock()


class Scanner:
    def __init__(self, dimensions: int) -> None:
        config = faiss.GpuIndexFlatConfig()
        config.useFloat16 = True
        with _turn:
            self._index = faiss.GpuIndexFlatIP(_resources(), dimensions, config)

    def add(self, vectors: Floats) -> bool:
        """Returns whether they fitted. If not, the scanner is of no more use."""
        try:
            with _turn:
                self._index.add(vectors)
        except RuntimeError as error:
            log.warning("The index doesn't fit the GPU, so it is searched on the CPU: %s", error)
            return False
        return True

    def search(self, query: Floats) -> tuple[Ints, float]:
        """The best rows, and the score of the last."""
        with _turn:
            scores, rows = self._index.search(query[None], DEPTH)
        return rows[0, rows[0] >= 0], float(scores[0, -1])


def open_scanner(dimensions: int) -> Scanner | None:
    return Scanner(dimensions) if faiss.get_num_gpus() else None


@cache
def _resources() -> Any:
    return faiss.StandardGpuResources()
