"""A collection's index and rulebook in this process, kept up with the store's change log."""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

from sqlalchemy import Row

from trimtab.arrays import Floats, Ints
from trimtab.concepts.catalogue import Catalogue
from trimtab.encoder import Encoder
from trimtab.filters import Filter
from trimtab.index.bitmaps import Bitmaps
from trimtab.index.vectors import Bitmap, Index, Match
from trimtab.rules.book import Rulebook, Selection
from trimtab.store import concepts, documents, rules
from trimtab.store.database import Store, Transaction


class View:
    def __init__(self, store: Store, collection: int, dimensions: int, encoder: Callable[[], Encoder]) -> None:
        self.store, self.collection, self._encoder = store, collection, encoder
        self.index = Index(dimensions)
        self._book = Rulebook(Catalogue.empty(dimensions), {}, lambda word: self.encoder.knows(word))
        self._bitmaps = Bitmaps()
        self._version, self.next_passage = -1, 0
        self._lock = threading.Lock()

    @cached_property
    def encoder(self) -> Encoder:
        return self._encoder()

    def catch_up(self) -> Rulebook:
        """Take in every write committed so far, by any process, and return the rulebook as of then."""
        if self.store.version(self.collection) != self._version:
            with self._lock, self.store.read(self.collection) as tx:
                self._advance(tx)
        return self._book

    def allowed(self, filter: Filter) -> Bitmap | None:
        return self._bitmap(filter)[1] if filter else None

    def rank(
        self, query: Floats, k: int, filter: Filter, selection: Selection | None = None, each: int = 1
    ) -> list[Match]:
        """The top passages for a unit vector, `each` at most to a document, pins first. A filter wins over any pin."""
        selection = selection or Selection()
        placed = {*selection.pinned, *selection.hidden}
        while True:
            size, allowed = self._bitmap(filter) if filter else (0, None)
            pinned = [match for id in selection.pinned for match in self.index.passages(id, query, allowed)[:each]]
            found = self.index.search(query, k + each * len(placed), allowed, each)
            if allowed is None or size == self.next_passage:  # or else the index has outgrown the bitmap meanwhile
                return [*pinned, *(match for match in found if match.document not in placed)][:k]

    def rank_by_rules(self, book: Rulebook, query: str, x: Floats, k: int, filter: Filter) -> list[Match]:
        """What a search would return if `book` held the rules."""
        selection = book.select(query, x, filter)
        return self.rank(book.steered(x, selection.steering), k, filter, selection)

    def passages(self) -> Iterator[tuple[Ints, Floats]]:
        """Every passage's id and vector, a chunk at a time."""
        with self.store.read(self.collection) as tx:
            yield from ((rows.ids, rows.vectors) for rows in documents.vectors_from(tx, 0))

    def texts(self, passages: Iterable[int]) -> dict[int, Row[Any]]:
        with self.store.read(self.collection) as tx:
            return documents.texts(tx, list(passages))

    def _bitmap(self, filter: Filter) -> tuple[int, Bitmap]:
        size, bitmap = self._bitmaps.cached(filter)
        if size == self.next_passage:
            return size, bitmap
        # One snapshot for both, or a document being replaced could be in neither its old form nor its new.
        with self._lock, self.store.read(self.collection) as tx:
            self._advance(tx)
            return self._bitmaps.extend(tx, filter, self.next_passage)

    def _advance(self, tx: Transaction) -> None:
        state, first = tx.state(), self._version < 0
        change = tx.changes_since(state.version if first else self._version)
        self.next_passage = state.next_passage  # before the index grows, for `rank` to notice
        self.index.apply(change.removed, documents.vectors_from(tx, self.index.next_id))
        if first or change.rules or change.concepts or change.settings:
            catalogue = self._book.catalogue
            if first or change.concepts:
                catalogue = concepts.load(tx, catalogue.saes)
            current = self._book.changed(rules.load(tx, None if first else {*change.rules}), change.rules)
            self._book = Rulebook(catalogue, current.rules, current.known, state.rules_paused)
        self._version = state.version
