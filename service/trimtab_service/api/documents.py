"""Documents."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from starlette.convertors import PathConvertor, register_url_convertor

from trimtab import Document
from trimtab.ingest import Ingested
from trimtab.inputs import Input, parse_json
from trimtab_service.api import uploads
from trimtab_service.api.context import BULK, Admin, Searcher, Writer

MAX_BATCH = 10_000


class _Anything(PathConvertor):
    regex = "(?s:.*)"  # Starlette's own stops at a line break, and would take "a\\n" for "a"


register_url_convertor("anything", _Anything())
router = APIRouter(prefix="/v1/collections/{collection}", tags=["documents"])
router.include_router(uploads.router)


class Batch(Input):
    documents: list[Document] = Field(max_length=MAX_BATCH)


class DocumentPage(BaseModel):
    documents: list[Document]
    next: str | None = Field(description="The `after` of the next page, or null on the last.")


class Deletion(Input):
    filter: dict[str, Any]


class Deleted(BaseModel):
    deleted: int


class Purge(Input):
    id: str = Field(max_length=1024)


@router.post("/documents", dependencies=BULK)
def add_documents(caller: Writer, collection: str, body: Batch) -> Ingested:
    """Add or replace documents, all or none. Answers once they are durable and searchable."""
    return caller.collection(collection).add(body.documents, confined=caller.confined)


@router.get("/documents")
def list_documents(
    caller: Searcher,
    collection: str,
    after: str = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    filter: Annotated[str | None, Query(description="A filter, as JSON.")] = None,
) -> DocumentPage:
    found = caller.collection(collection).page(after, limit + 1, caller.narrow(parse_json(filter, "filter")))
    return DocumentPage(documents=found[:limit], next=found[limit - 1].id if len(found) > limit else None)


@router.get("/documents/{id:anything}")
def get_document(caller: Searcher, collection: str, id: str) -> Document:
    return caller.collection(collection).get(id, caller.confined)


@router.delete("/documents/{id:anything}", dependencies=BULK)
def delete_document(caller: Writer, collection: str, id: str) -> Document:
    return caller.collection(collection).delete(id, caller.confined)


@router.post("/delete", dependencies=BULK)
def delete_by_filter(caller: Writer, collection: str, body: Deletion) -> Deleted:
    return Deleted(deleted=caller.collection(collection).delete_where(body.filter, caller.confined))


@router.post("/purge", dependencies=BULK)
def purge_document(caller: Admin, collection: str, body: Purge) -> Purge:
    """Delete a document, and erase its text from rules, the audit log and the disk."""
    caller.collection(collection).purge(body.id, caller.confined)
    return body
