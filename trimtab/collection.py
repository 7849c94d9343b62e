"""A collection: documents that share an encoder, with their concepts and rules."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import Row

from trimtab.concepts.curation import Concepts
from trimtab.documents import Document, Passage
from trimtab.encoder import Encoder, Identity
from trimtab.errors import InvalidInput, NotFound, StoreUnavailable
from trimtab.filters import NO_FILTER, Filter, is_vacuous, parse_filter
from trimtab.index.bitmaps import inside, next_inside, outside
from trimtab.ingest import Ingested, ingest
from trimtab.inputs import validated
from trimtab.rules.authoring import Rules, Saved
from trimtab.rules.erasure import erase
from trimtab.rules.intent import Correction
from trimtab.rules.review import review_documents, waive_review
from trimtab.search import Results, Search, search_many
from trimtab.store import concepts, documents, rules
from trimtab.store.database import Store, Transaction
from trimtab.traffic import Traffic
from trimtab.view import View


class CollectionInfo(Identity, frozen=True):
    name: str
    dimensions: int
    documents: int
    passages: int
    concepts: int
    rules: int
    rules_paused: bool


class Collection:
    """Safe to share between threads. Get one from `Trimtab`."""

    def __init__(self, store: Store, row: Row[Any], encoder: Callable[[Identity], Encoder], retention: float) -> None:
        self.name: str = row.name
        self.identity = Identity(**row.encoder)
        self.view = View(store, row.id, row.dimensions, lambda: encoder(self.identity))
        self.traffic = Traffic(self.view, retention)
        self.rules = Rules(self.view, self.traffic)
        self.concepts = Concepts(self.view)
        self._store, self._id = store, row.id

    def info(self, confined: Filter = NO_FILTER) -> CollectionInfo:
        with self._store.read(self._id) as tx:
            state = tx.state()
            if confined:
                seen = self.rules.find(limit=0, confined=confined)[1]  # which catches the view up
                counts = *self.view.count(confined), seen
            else:
                counts = state.document_count, state.passage_count, rules.count(tx)
            return CollectionInfo(
                **dict(self.identity),
                name=self.name,
                dimensions=state.dimensions,
                documents=counts[0],
                passages=counts[1],
                concepts=concepts.count(tx),
                rules=counts[2],
                rules_paused=state.rules_paused,
            )

    def add(
        self,
        batch: Sequence[Document | dict[str, Any]],
        source: str = "",
        confined: Filter = NO_FILTER,
        made: Mapping[str, list[Passage]] | None = None,
    ) -> Ingested:
        """Add or replace documents, all or none. They are durable and searchable when this returns.

        `made` has the passages of any that `ingest.embed` has been run on already.
        Here and below, a caller that is `confined` to a filter can touch only the documents that pass it.
        """
        checked = [validated(Document, item) for item in batch]
        result = ingest(self._store, self._id, self.view.encoder, checked, source, confined, made)
        self._review()
        return result

    def get(self, id: str, confined: Filter = NO_FILTER) -> Document:
        with self._store.read(self._id) as tx:
            return self._find(tx, id, confined)

    def page(self, after: str = "", limit: int = 100, filter: dict[str, Any] | None = None) -> list[Document]:
        """Documents in order of id. For the next page, give the last id as `after`."""
        with self._store.read(self._id) as tx:
            ids = next_inside(tx, parse_filter(filter), after, limit)
            found = documents.get_many(tx, ids)
        return [found[id] for id in ids]

    def sources(self) -> dict[str, str]:
        """The `source` that each document was added with, for those that have one."""
        with self._store.read(self._id) as tx:
            return documents.sources(tx)

    def delete(self, id: str, confined: Filter = NO_FILTER) -> Document:
        """Delete a document, and return what it was."""
        with self._deleting() as tx:
            document = self._find(tx, id, confined)
            documents.delete(tx, [id])
        return document

    def delete_many(self, ids: Sequence[str]) -> int:
        with self._deleting() as tx:
            return len(documents.delete(tx, ids))

    def delete_where(self, filter: dict[str, Any], confined: Filter = NO_FILTER) -> int:
        if is_vacuous(parsed := parse_filter(filter)):
            raise InvalidInput("That filter would delete every document. To do so, drop the collection.", "filter")
        with self._deleting() as tx:
            return len(documents.delete(tx, sorted(inside(tx, parsed | confined))))

    def purge(self, id: str, confined: Filter = NO_FILTER) -> None:
        """Delete a document if it is still there, and erase its text from rules, the audit log and the disk."""
        with self._deleting() as tx:
            document = None if outside(tx, confined, [id]) else documents.get(tx, id)
            quoted = erase(tx, self.view, id, document.text if document else "", confined)
            documents.delete(tx, [id] if document else [])
            tx.change.purged = True  # even if it is unknown: a snapshot can be older than its deletion
        self.view.snapshot.discard()
        self._store.empty_log()
        if not quoted and not document:
            raise self._no_document(id)

    def search_many(self, requests: Sequence[Search]) -> list[Results]:
        """Several searches, whose queries are embedded together."""
        self.view.catch_up()
        if self.view.next_expiry <= time.time():
            self._review()
        return search_many(self.view, self.traffic, requests)

    def search(self, query: str | Search, **options: Any) -> Results:
        """Takes a `Search`, or a query and the other fields of one."""
        request = query if isinstance(query, Search) else validated(Search, {"query": query, **options})
        return self.search_many([request])[0]

    def correct(self, query: str | None = None, **fields: Any) -> Saved:
        """Make a rule from the fields of a `Correction`, such as `prefer` and `avoid`."""
        return self.rules.add(validated(Correction, {"query": query, **fields} if query else fields))

    @contextmanager
    def _deleting(self) -> Iterator[Transaction]:
        with self._store.write(self._id) as tx:
            yield tx
            waive_review(tx)
        self._review()

    def _review(self) -> None:
        # The write is committed, so it mustn't be reported as failed. The next review covers it.
        with suppress(StoreUnavailable):
            review_documents(self.view)

    def _find(self, tx: Transaction, id: str, confined: Filter = NO_FILTER) -> Document:
        if outside(tx, confined, [id]) or not (document := documents.get(tx, id)):
            raise self._no_document(id)
        return document

    def _no_document(self, id: str) -> NotFound:
        return NotFound(f"There is no document '{id}' in the collection '{self.name}'.", "id")
