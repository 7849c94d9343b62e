"""Collections."""

from fastapi import APIRouter
from pydantic import BaseModel

from trimtab.collection import CollectionInfo
from trimtab.inputs import Input, Name
from trimtab_service.api.context import Searcher, WholeAdmin, Writer

router = APIRouter(prefix="/v1/collections", tags=["collections"])


class NewCollection(Input):
    model: Name | None = None


class Collections(BaseModel):
    collections: list[CollectionInfo]


@router.get("")
def list_collections(caller: Searcher) -> Collections:
    return Collections(
        collections=[c.info(caller.confined) for c in caller.trimtab.collections() if caller.opens(c.name)]
    )


@router.put("/{collection}")
def create_collection(caller: Writer, collection: str, body: NewCollection | None = None) -> CollectionInfo:
    """Make the collection if it isn't there."""
    model = body.model if body else None
    exists = caller.allowed(collection) in caller.trimtab.names()  # then the model is only compared, never loaded
    return caller.trimtab.create(collection, caller.permitted(model) if model and not exists else model).info(
        caller.confined
    )


@router.get("/{collection}")
def get_collection(caller: Searcher, collection: str) -> CollectionInfo:
    return caller.collection(collection).info(caller.confined)


@router.delete("/{collection}")
def drop_collection(caller: WholeAdmin, collection: str) -> CollectionInfo:
    """Delete it with its documents, concepts, rules and audit log, and answer what it was."""
    info = caller.collection(collection).info()
    caller.trimtab.drop(collection)
    return info
