"""Concepts."""

from fastapi import APIRouter, Request
from pydantic import BaseModel

from trimtab.concepts.catalogue import Concept
from trimtab.concepts.curation import ConceptInfo
from trimtab.inputs import Input, Name
from trimtab_service.api.context import Limit, Offset, WholeAdmin, WholeSearcher
from trimtab_service.jobs import Job

router = APIRouter(prefix="/v1/collections/{collection}/concepts", tags=["concepts"])


class ConceptPage(BaseModel):
    concepts: list[Concept]
    total: int


class Renaming(Input):
    label: Name


@router.get("")
def list_concepts(
    caller: WholeSearcher, collection: str, q: str = "", offset: Offset = 0, limit: Limit = 50
) -> ConceptPage:
    """The most used first, or with `q`, by label and then by meaning."""
    concepts, total = caller.collection(collection).concepts.find(q, offset, limit)
    return ConceptPage(concepts=concepts, total=total)


@router.post("/learn", status_code=202)
def learn_concepts(request: Request, caller: WholeAdmin, collection: str) -> Job:
    """Learn concepts afresh in the background. The server also does so by itself as a collection grows."""
    return request.app.state.upkeep.jobs.learn(caller.collection(collection))


@router.get("/{id}")
def get_concept(caller: WholeSearcher, collection: str, id: str) -> ConceptInfo:
    return caller.collection(collection).concepts.get(id)


@router.patch("/{id}")
def rename_concept(caller: WholeAdmin, collection: str, id: str, body: Renaming) -> ConceptInfo:
    return caller.collection(collection).concepts.rename(id, body.label)
