"""Which kind of index suits a collection, and making one from the store and its change log."""

from functools import partial
from itertools import chain

import numpy as np

from trimtab.index.exact import Exact
from trimtab.index.quantised import Quantised
from trimtab.index.vectors import Index
from trimtab.progress import Progress, silent
from trimtab.store import documents
from trimtab.store.database import Change, Store, Transaction

EXACT_BYTES = 64_000_000  # of float32 vectors, which take about twice as long to scan as a quantised search
SPARE_ROWS = 1000  # removed rows that are never worth a rebuild
_PLACES, _SAMPLED = 32, 64  # the centre is the mean of a run of vectors from each of several places


def fullness(passages: int, dimensions: int) -> float:
    """A collection's size, as a share of the most that is searched exactly."""
    return 4 * dimensions * passages / EXACT_BYTES


def is_due(index: Index) -> bool:
    """Whether a new index would serve better than this one."""
    size, removed = len(index), len(index.table) - len(index)
    if removed > size / 4 + SPARE_ROWS:
        return True
    if isinstance(index.kind, Quantised):
        return size > 4 * index.kind.built_for  # its centre may have moved
    return fullness(size, index.dimensions) > 1


def is_overdue(index: Index, passages: int) -> bool:
    """Whether an exact index, which nothing has replaced in the background, mustn't grow on to `passages`."""
    wasteful = len(index.table) > 2 * passages + SPARE_ROWS
    return isinstance(index.kind, Exact) and (wasteful or fullness(passages, index.dimensions) > 2)


def build(store: Store, collection: int, progress: Progress = silent) -> tuple[Index, int]:
    """An index, and the version from which the change log must be applied to it.

    It is read in many short transactions, since a long one would hold up purges and checkpoints.
    """
    with store.read(collection) as tx:
        state = tx.state()
        index = Index(state.dimensions)
        if fullness(state.passage_count, state.dimensions) > 1:
            places = np.linspace(0, state.next_passage, _PLACES, endpoint=False, dtype=np.int64).tolist()
            runs = [rows.vectors for first in places if (rows := documents.vectors_at(tx, first, _SAMPLED))]
            stored = partial(documents.vectors_of, store, collection)
            kind = Quantised.around(np.concatenate(runs).mean(axis=0), stored, state.passage_count)
            index = Index(state.dimensions, kind)
    while index.next_id < state.next_passage:
        with store.read(collection) as tx:
            if not (rows := documents.vectors_at(tx, index.next_id)):
                break
        index.apply([], [rows])
        progress("Building the index", min(len(index), state.passage_count), state.passage_count)
    return index, state.version


def follow(tx: Transaction, index: Index, version: int) -> Change:
    """Apply the writes after a version to an index. Returns what else they changed, less the documents."""
    total, removed = Change(), []
    for change in tx.changes(version):
        removed += [np.array(change.removed, np.int64)] if change.removed else []
        total.rules += change.rules
        total.concepts |= change.concepts
        total.settings |= change.settings
        total.purged |= change.purged
    index.apply(chain(*removed), documents.vectors_from(tx, index.next_id))
    return total
