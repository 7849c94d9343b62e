"""Concepts."""

from fastapi import APIRouter
from pydantic import BaseModel

from trimtab.concepts.catalogue import Concept
from trimtab.concepts.curation import ConceptInfo
from trimtab.inputs import Input, Name
from trimtab_service.api.context import Limit, Offset, Workspace

router = APIRouter(prefix="/v1/collections/{collection}/concepts", tags=["concepts"])


class ConceptPage(BaseModel):
    concepts: list[Concept]
    total: int


class Renaming(Input):
    label: Name


@router.get("")
def list_concepts(
    trimtab: Workspace, collection: str, q: str = "", offset: Offset = 0, limit: Limit = 50
) -> ConceptPage:
    """The most used first, or with `q`, by label and then by meaning."""
    concepts, total = trimtab.collection(collection).concepts.find(q, offset, limit)
    return ConceptPage(concepts=concepts, total=total)


@router.get("/{id}")
def get_concept(trimtab: Workspace, collection: str, id: str) -> ConceptInfo:
    return trimtab.collection(collection).concepts.get(id)


@router.patch("/{id}")
def rename_concept(trimtab: Workspace, collection: str, id: str, body: Renaming) -> ConceptInfo:
    return trimtab.collection(collection).concepts.rename(id, body.label)
