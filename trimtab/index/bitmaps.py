"""Which passages pass a filter."""

import heapq
import threading
from collections import OrderedDict
from collections.abc import Sequence

import numpy as np

from trimtab.arrays import Ints
from trimtab.filters import AnyOf, Condition, Filter, Not
from trimtab.index.table import Bitmap, Mask, pack, unpack
from trimtab.store import documents
from trimtab.store.database import Transaction

CACHED_FILTERS = 256
FEW = 4096  # up to this many passages are looked up one by one; for more, every match of a condition is read
NONE_KNOWN = Bitmap(0, np.zeros(1, np.uint8))


class Bitmaps:
    """The filters used last. A passage's metadata never changes, so a bitmap only ever needs extending."""

    def __init__(self) -> None:
        self._cache: OrderedDict[Filter, Bitmap] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, filter: Filter) -> Bitmap:
        with self._lock:
            if filter not in self._cache:
                return NONE_KNOWN
            self._cache.move_to_end(filter)
            return self._cache[filter]

    def put(self, filter: Filter, bitmap: Bitmap) -> None:
        with self._lock:
            self._cache[filter] = bitmap
            if len(self._cache) > CACHED_FILTERS:
                self._cache.popitem(last=False)


def extended(tx: Transaction, filter: Filter, bitmap: Bitmap) -> Bitmap:
    """A filter's bitmap, with the passages that are newer than it. What it says of deleted ones means nothing."""
    size = tx.state().next_passage
    if bitmap.size >= size:
        return bitmap
    return Bitmap(size, pack(np.append(unpack(bitmap.bits, bitmap.size), _evaluate(tx, filter, bitmap.size, size))))


def outside(tx: Transaction, filter: Filter, ids: Sequence[str]) -> list[str]:
    """Those of the documents that exist and don't pass the filter."""
    found = documents.first_passages(tx, ids) if filter else {}
    return sorted(found.keys() - _passing(tx, filter, found))


def inside(tx: Transaction, filter: Filter) -> set[str]:
    """The documents that pass the filter."""
    return documents.owners(tx, np.flatnonzero(_evaluate(tx, filter, 0, tx.state().next_passage)))


def next_inside(tx: Transaction, filter: Filter, after: str, limit: int) -> list[str]:
    """The first `limit` documents that pass the filter and whose ids come after one."""
    # Walking in order of id soon fills the page if many pass. If few do, it is quicker to read them all.
    found: list[str] = []
    walked, size = 0, tx.state().passage_count
    while len(found) < limit:
        share = (len(found) + 1) / (walked + 1)
        if filter and share * size < limit / share:
            return found + heapq.nsmallest(limit - len(found), (id for id in inside(tx, filter) if id > after))
        if not (page := documents.passages_after(tx, after, min(limit + walked, FEW))):
            break
        found += _passing(tx, filter, page)
        after, walked = next(reversed(page)), walked + len(page)
    return found[:limit]


def _passing(tx: Transaction, filter: Filter, passages: dict[str, int]) -> list[str]:
    """Those of the documents, each given with one of its passages, that pass."""
    if not filter or not passages:
        return list(passages)
    ids = np.array(list(passages.values()), np.int64)
    first = int(ids.min())
    passing = _all(tx, filter, first, int(ids.max()) + 1, ids if len(ids) <= FEW else None)
    return [id for id, passage in passages.items() if passing[passage - first]]


def _evaluate(tx: Transaction, filter: Filter, first: int, end: int) -> Mask:
    """Whether each passage id from `first` up to `end` passes, as the transaction sees it."""
    if end - first <= FEW:
        return _all(tx, filter, first, end, np.arange(first, end))
    # One selective condition spares the reading of all the others' matches.
    for condition in filter if len(filter) > 1 else ():
        if not isinstance(condition, Not | AnyOf):
            few = documents.matching(tx, condition, limit=FEW + 1)
            if len(few) <= FEW:
                return _all(tx, filter, first, end, few)
    return _all(tx, filter, first, end, None)


def _all(tx: Transaction, filter: Filter, first: int, end: int, only: Ints | None) -> Mask:
    """The same, but right only for the passages of `only`, and false for the others."""
    passing = np.ones(end - first, bool) if only is None else _mask(only, first, end)
    for condition in filter:
        passing &= _one(tx, condition, first, end, only)
    return passing


def _one(tx: Transaction, condition: Condition, first: int, end: int, only: Ints | None) -> Mask:
    if isinstance(condition, Not):
        return ~_one(tx, condition.condition, first, end, only)
    if isinstance(condition, AnyOf):
        passing = np.zeros(end - first, bool)
        for filter in condition.filters:
            passing |= _all(tx, filter, first, end, only)
        return passing
    return _mask(documents.matching(tx, condition, only), first, end)


def _mask(ids: Ints, first: int, end: int) -> Mask:
    mask = np.zeros(end - first, bool)
    mask[ids[(first <= ids) & (ids < end)] - first] = True
    return mask
