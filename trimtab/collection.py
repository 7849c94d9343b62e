"""A collection: documents that share an encoder, with their concepts and rules."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import Row

from trimtab.concepts.curation import Concepts
from trimtab.documents import Document
from trimtab.encoder import Encoder, Identity
from trimtab.errors import NotFound
from trimtab.ingest import Ingested, ingest
from trimtab.inputs import validated
from trimtab.rules.authoring import Rules, Saved
from trimtab.rules.intent import Correction
from trimtab.rules.review import review_documents
from trimtab.search import Results, Search, search
from trimtab.store import concepts, documents, rules
from trimtab.store.database import Store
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

    def info(self) -> CollectionInfo:
        with self._store.read(self._id) as tx:
            state, (document_count, passage_count) = tx.state(), documents.counts(tx)
            return CollectionInfo(
                **dict(self.identity),
                name=self.name,
                dimensions=state.dimensions,
                documents=document_count,
                passages=passage_count,
                concepts=concepts.count(tx),
                rules=rules.count(tx),
                rules_paused=state.rules_paused,
            )

    def add(self, batch: Sequence[Document | dict[str, Any]]) -> Ingested:
        """Add or replace documents, all or none. They are durable and searchable when this returns."""
        result = ingest(self._store, self._id, self.view.encoder, [validated(Document, item) for item in batch])
        review_documents(self.view)
        return result

    def get(self, id: str) -> Document:
        with self._store.read(self._id) as tx:
            if document := documents.get(tx, id):
                return document
        raise self._no_document(id)

    def delete(self, id: str) -> Document:
        """Delete a document, and return what it was."""
        with self._store.write(self._id) as tx:
            if not (document := documents.get(tx, id)):
                raise self._no_document(id)
            documents.delete(tx, [id])
        review_documents(self.view)
        return document

    def search(self, query: str | Search, **options: Any) -> Results:
        """Takes a `Search`, or a query and the other fields of one."""
        request = query if isinstance(query, Search) else validated(Search, {"query": query, **options})
        return search(self.view, self.traffic, request)

    def correct(self, query: str | None = None, **fields: Any) -> Saved:
        """Make a rule from the fields of a `Correction`, such as `prefer` and `avoid`."""
        return self.rules.add(validated(Correction, {"query": query, **fields} if query else fields))

    def _no_document(self, id: str) -> NotFound:
        return NotFound(f"There is no document '{id}' in the collection '{self.name}'.", "id")
