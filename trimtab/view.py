"""A collection's index and rulebook in this process, kept up with the store's change log."""

import threading
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from sqlalchemy import Row

from trimtab.arrays import Floats
from trimtab.concepts.catalogue import Catalogue
from trimtab.encoder import Encoder
from trimtab.filters import Filter
from trimtab.index.bitmaps import Bitmaps
from trimtab.index.vectors import Bitmap, Index, Match
from trimtab.rules.book import Rulebook, Selection
from trimtab.store import concepts, documents, rules
from trimtab.store.database import Store


class View:
    def __init__(self, store: Store, collection: int, dimensions: int, encoder: Callable[[], Encoder]) -> None:
        self.store, self.collection, self._encoder = store, collection, encoder
        self.index = Index(dimensions)
        self._book = Rulebook(Catalogue.empty(dimensions), {}, lambda word: self.encoder.knows(word))
        self._bitmaps = Bitmaps(store, collection)
        self._version, self.next_passage = -1, 0
        self._lock = threading.Lock()

    @cached_property
    def encoder(self) -> Encoder:
        return self._encoder()

    def catch_up(self) -> Rulebook:
        """Take in every write committed so far, by any process, and return the rulebook as of then."""
        if self.store.version(self.collection) == self._version:
            return self._book
        with self._lock, self.store.read(self.collection) as tx:
            state, first = tx.state(), self._version < 0
            change = tx.changes_since(state.version if first else self._version)
            self.index.apply(change.removed, documents.vectors_from(tx, self.next_passage))
            self.next_passage = state.next_passage
            if first or change.rules or change.concepts or change.settings:
                catalogue = self._book.catalogue
                if first or change.concepts:
                    catalogue = concepts.load(tx, catalogue.saes)
                current = self._book.changed(rules.load(tx, None if first else {*change.rules}), change.rules)
                self._book = Rulebook(catalogue, current.rules, current.known, state.rules_paused)
            self._version = state.version
            return self._book

    def allowed(self, filter: Filter) -> Bitmap | None:
        return self._bitmaps.passing(filter, self.next_passage)

    def rank(
        self, query: Floats, k: int, filter: Filter, selection: Selection | None = None, each: int = 1
    ) -> list[Match]:
        """The top passages for a unit vector, `each` at most to a document, pins first. A filter wins over any pin."""
        allowed = self.allowed(filter)
        if selection is None or not (selection.pinned or selection.hidden):
            return self.index.search(query, k, allowed, each)
        pinned = [match for id in selection.pinned for match in self.index.passages(id, query, allowed)[:each]]
        placed = {*selection.pinned, *selection.hidden}
        found = self.index.search(query, k + each * len(placed), allowed, each)
        return [*pinned, *(match for match in found if match.document not in placed)][:k]

    def rank_by_rules(self, book: Rulebook, query: str, x: Floats, k: int, filter: Filter) -> list[Match]:
        """What a search would return if `book` held the rules."""
        selection = book.select(query, x, filter)
        return self.rank(book.steered(x, selection.steering), k, filter, selection)

    def texts(self, passages: Iterable[int]) -> dict[int, Row[Any]]:
        with self.store.read(self.collection) as tx:
            return documents.texts(tx, list(passages))
