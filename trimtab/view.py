"""A collection's index and rulebook in this process, kept up with the store's change log."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from trimtab.arrays import Floats, Ints
from trimtab.concepts.catalogue import Catalogue
from trimtab.encoder import Encoder
from trimtab.filters import Filter
from trimtab.index import building
from trimtab.index.bitmaps import FEW, Bitmaps, extended
from trimtab.index.quantised import Quantised
from trimtab.index.snapshots import Header, Snapshot
from trimtab.index.table import Bitmap
from trimtab.index.vectors import Index, Match
from trimtab.progress import Progress, silent
from trimtab.rules.book import Rulebook, Selection
from trimtab.rules.rule import Rule
from trimtab.store import concepts, documents, rules
from trimtab.store.database import Store, Transaction

SAVING_PAUSE = 30  # seconds between snapshots, at least, however fast they go stale


class View:
    def __init__(self, store: Store, collection: int, dimensions: int, encoder: Callable[[], Encoder]) -> None:
        self.store, self.collection, self._encoder = store, collection, encoder
        self.index, self.snapshot = Index(dimensions), Snapshot(store, collection)
        self.next_passage = 0
        self.next_expiry = math.inf
        """When the first rule expires whose expiry hasn't been reviewed, as a timestamp."""
        self._book = Rulebook(Catalogue.empty(dimensions), {}, lambda word: self.encoder.knows(word))
        self._bitmaps = Bitmaps()
        self._version, self._saved_at = -1, -math.inf
        self._stamp: str | None = ""
        self._lock, self._tending = threading.Lock(), threading.Lock()

    @cached_property
    def encoder(self) -> Encoder:
        return self._encoder()

    def catch_up(self) -> Rulebook:
        """Take in every write committed so far, by any process, and return the rulebook as of then."""
        if self.store.version(self.collection) != self._version:
            with self._current():
                pass
        return self._book

    def tend(self, *, pause: float = SAVING_PAUSE) -> None:
        """Replace the index and save it, where either is due. That can take a minute; searches and writes go on."""
        with self._tending:
            self.catch_up()
            if rebuilt := building.is_due(self.index):
                index, version = building.build(self.store, self.collection)
                with self.store.read(self.collection) as tx:  # most of the catching up, while nothing waits for it
                    building.follow(tx, index, version)
                    version = tx.state().version
                with self._current() as tx:
                    building.follow(tx, index, version)
                    self.index = index
                self.snapshot.discard()
            if rebuilt or time.monotonic() - self._saved_at >= pause:
                self._save_if_stale()

    def settle(self, progress: Progress = silent) -> None:
        """After a bulk write, leave the snapshot that the next process will want. A small collection needs none."""
        with self.store.read(self.collection) as tx:
            large = building.fullness(tx.state().passage_count, self.index.dimensions) > 1
        if large:
            with self._current(progress):
                pass
            self.tend(pause=0)

    def allowed(self, filter: Filter) -> Bitmap | None:
        if not filter:
            return None
        if (bitmap := self._bitmaps.get(filter)).size >= self.next_passage:
            return bitmap
        if self.next_passage - bitmap.size > FEW:  # slow, so outside the lock
            with self.store.read(self.collection) as tx:
                bitmap = extended(tx, filter, bitmap)
        with self._current() as tx:
            return self._completed(tx, filter, bitmap)

    def rank(
        self, query: Floats, k: int, filter: Filter, selection: Selection | None = None, each: int = 1
    ) -> list[Match]:
        """The top passages for a unit vector, `each` at most to a document, pins first. A filter wins over any pin."""
        allowed = self.allowed(filter)
        matches = ranked(self.index, query, k, allowed, selection, each)
        if allowed is None or allowed.size >= self.next_passage:
            return matches
        with self._current() as tx:  # the index outgrew the bitmap meanwhile, and under the lock it can't again
            return ranked(self.index, query, k, self._completed(tx, filter, allowed), selection, each)

    def rank_by_rules(self, book: Rulebook, query: str, x: Floats, k: int, filter: Filter) -> list[Match]:
        """What a search would return if `book` held the rules."""
        selection = book.select(query, x, filter)
        return self.rank(book.steered(x, selection.steering), k, filter, selection)

    def count(self, filter: Filter) -> tuple[int, int]:
        """How many documents and passages pass a filter."""
        self.allowed(filter)
        with self._current() as tx:
            return self.index.count(self._completed(tx, filter, self._bitmaps.get(filter)))

    def passages(self) -> Iterator[tuple[Ints, Floats]]:
        """Every passage's id and vector, a chunk at a time."""
        with self.store.read(self.collection) as tx:
            yield from ((rows.ids, rows.vectors) for rows in documents.vectors_from(tx, 0))

    def texts(self, passages: Iterable[int]) -> dict[int, Any]:
        return documents.texts(self.store, self.collection, list(passages))

    def _completed(self, tx: Transaction, filter: Filter, bitmap: Bitmap) -> Bitmap:
        # The index is as `tx` sees it, or else a document being replaced could be in neither its old form nor its new.
        self._bitmaps.put(filter, bitmap := extended(tx, filter, bitmap))
        return bitmap

    @contextmanager
    def _current(self, progress: Progress = silent) -> Iterator[Transaction]:
        """A transaction that sees just what the view then holds. Until it ends, the view stays as it is."""
        with self._lock:
            with self.store.read(self.collection) as tx:
                # The stamp differs at first, and if the database has been put back to an earlier copy.
                afresh = tx.stamp(self._version) != self._stamp
                if not afresh and not building.is_overdue(self.index, tx.state().passage_count):
                    self._advance(tx, self.index, self._version, afresh=False)
                    yield tx
                    return
                saved = self.snapshot.load(tx)
            index, version = saved or building.build(self.store, self.collection, progress)
            with self.store.read(self.collection) as tx:
                self._advance(tx, index, version, afresh=True)
                yield tx
        self._save_if_stale()

    def _advance(self, tx: Transaction, index: Index, version: int, *, afresh: bool) -> None:
        state = tx.state()
        if state.version == version and not afresh:
            return
        self.next_passage = state.next_passage  # before the index grows, for `rank` to notice
        change = building.follow(tx, index, version)
        self.index = index
        if afresh:
            self._bitmaps = Bitmaps()
        if change.purged:
            self.snapshot.discard_if_purged(tx)
        if afresh or change.rules or change.concepts or change.settings:
            catalogue = self._book.catalogue
            if afresh or change.concepts:
                catalogue = concepts.load(tx, catalogue.saes)
            gone, wanted = (self._book.rules, None) if afresh else (change.rules, {*change.rules})
            self._book = self._book.changed(rules.load(tx, wanted), gone).under(catalogue, state.rules_paused)
            self.next_expiry = min(map(unreviewed_expiry, self._book.rules.values()), default=math.inf)
        self._version, self._stamp = state.version, tx.stamp(state.version)

    def _save_if_stale(self) -> None:
        with self._lock:
            index = self.index
            if not isinstance(index.kind, Quantised) or not self._stamp:
                return
            now = Header(version=self._version, stamp=self._stamp, next_passage=self.next_passage, passages=len(index))
            with self.store.read(self.collection) as tx:
                if (saved := self.snapshot.header(tx)) and not saved.is_stale(now):
                    return
            arrays = {**index.table.arrays(), **index.kind.arrays()}
        self.snapshot.save(now, arrays)
        self._saved_at = time.monotonic()


def unreviewed_expiry(rule: Rule) -> float:
    """When it expires, or never if it has been stored since then, which a review of its expiry does."""
    expires = rule.intent.expires_at
    return expires.timestamp() if expires and expires > rule.record.updated_at else math.inf


def ranked(
    index: Index, query: Floats, k: int, allowed: Bitmap | None, selection: Selection | None = None, each: int = 1
) -> list[Match]:
    """An index's top passages, with a selection's pins and hides."""
    if not selection or not selection.fired:
        return index.search(query, k, allowed, each)
    placed = {*selection.pinned, *selection.hidden}
    pinned = [match for id in selection.pinned for match in index.passages(id, query, allowed, each)]
    # The documents that a rule was met with, so that no approximation can unseat it.
    relied_on = (
        id for rule in selection.steering for id in (*(t.id for t in rule.intent.prefer), *rule.solution.top) if id
    )
    found = index.search(query, k + each * len(placed), allowed, each, relied_on)
    return [*pinned, *(match for match in found if match.document not in placed)][:k]
