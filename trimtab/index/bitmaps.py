"""Which passages pass a filter."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from trimtab.filters import AnyOf, Condition, Filter, Not
from trimtab.index.vectors import Bitmap
from trimtab.store import documents
from trimtab.store.database import Transaction

CACHED_FILTERS = 256


class Bitmaps:
    """A passage's metadata never changes, so a cached bitmap only ever needs extending to newer ids."""

    def __init__(self) -> None:
        self._cache: OrderedDict[Filter, tuple[int, Bitmap]] = OrderedDict()
        self._lock = threading.Lock()

    def cached(self, filter: Filter) -> tuple[int, Bitmap]:
        """How many passage ids are known for a filter, and their bitmap."""
        with self._lock:
            entry = self._cache[filter] = self._cache.pop(filter, (0, np.zeros(1, np.uint8)))
            if len(self._cache) > CACHED_FILTERS:
                self._cache.popitem(last=False)
            return entry

    def extend(self, tx: Transaction, filter: Filter, size: int) -> tuple[int, Bitmap]:
        known, bitmap = self.cached(filter)
        if known < size:
            older = np.unpackbits(bitmap, count=known, bitorder="little").astype(bool)
            bitmap = np.packbits(np.concatenate([older, evaluate(tx, filter, known, size)]), bitorder="little")
            with self._lock:
                self._cache[filter] = size, bitmap
        return size, bitmap


def outside(tx: Transaction, filter: Filter, ids: Sequence[str]) -> list[str]:
    """Those of the documents that exist and don't pass the filter."""
    if not filter or not (found := dict(documents.first_passages(tx, ids))):
        return []
    first = min(found.values())
    passing = evaluate(tx, filter, first, max(found.values()) + 1)
    return [id for id, passage in found.items() if not passing[passage - first]]


def inside(tx: Transaction, filter: Filter, after: str = "") -> Iterator[str]:
    """The documents that pass the filter, in order of id."""
    passing = evaluate(tx, filter, 0, tx.state().next_passage)
    return (id for id, passage in documents.first_passages(tx, after=after) if passing[passage])


def evaluate(tx: Transaction, filter: Filter, first: int, end: int) -> NDArray[np.bool_]:
    """Whether each passage id from `first` up to `end` passes, as the transaction sees it."""
    passing = np.ones(end - first, bool)
    for condition in filter:
        passing &= _one(tx, condition, first, end)
    return passing


def _one(tx: Transaction, condition: Condition, first: int, end: int) -> NDArray[np.bool_]:
    if isinstance(condition, Not):
        return ~_one(tx, condition.condition, first, end)
    passing = np.zeros(end - first, bool)
    if isinstance(condition, AnyOf):
        for filter in condition.filters:
            passing |= evaluate(tx, filter, first, end)
    else:
        passing[documents.matching(tx, condition, first, end) - first] = True
    return passing
