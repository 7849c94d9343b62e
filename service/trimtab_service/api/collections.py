"""Collections, their documents, and search."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from trimtab import Document, Search
from trimtab.collection import CollectionInfo
from trimtab.ingest import Ingested
from trimtab.inputs import Input, Name
from trimtab.search import Results
from trimtab.store.queries import KnownQuery
from trimtab_service.api.context import Limit, Workspace, permitted

MAX_BATCH = 10_000

router = APIRouter(prefix="/v1/collections", tags=["collections"])


class NewCollection(Input):
    model: Name | None = None


class Batch(Input):
    documents: list[Document] = Field(max_length=MAX_BATCH)


class Collections(BaseModel):
    collections: list[CollectionInfo]


class Searches(BaseModel):
    searches: list[KnownQuery]


@router.post("/{collection}/search")
def search(trimtab: Workspace, collection: str, body: Search) -> Results:
    return trimtab.collection(collection).search(body)


@router.get("/{collection}/searches")
def recent_searches(trimtab: Workspace, collection: str, limit: Limit = 100) -> Searches:
    return Searches(searches=trimtab.collection(collection).traffic.recent(limit))


@router.get("")
def list_collections(trimtab: Workspace) -> Collections:
    return Collections(collections=[trimtab.collection(name).info() for name in trimtab.names()])


@router.put("/{collection}")
def create_collection(trimtab: Workspace, collection: str, body: NewCollection | None = None) -> CollectionInfo:
    """Make the collection if it isn't there."""
    model = body.model if body else None
    exists = collection in trimtab.names()  # in which case the model is only compared, never loaded
    return trimtab.create(collection, permitted(trimtab, model) if model and not exists else model).info()


@router.get("/{collection}")
def get_collection(trimtab: Workspace, collection: str) -> CollectionInfo:
    return trimtab.collection(collection).info()


@router.post("/{collection}/documents")
def add_documents(trimtab: Workspace, collection: str, body: Batch) -> Ingested:
    """Add or replace documents, all or none. Answers once they are durable and searchable."""
    return trimtab.collection(collection).add(body.documents)


@router.get("/{collection}/documents/{id:path}")
def get_document(trimtab: Workspace, collection: str, id: str) -> Document:
    return trimtab.collection(collection).get(id)


@router.delete("/{collection}/documents/{id:path}")
def delete_document(trimtab: Workspace, collection: str, id: str) -> Document:
    return trimtab.collection(collection).delete(id)
