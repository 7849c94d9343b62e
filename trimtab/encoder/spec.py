"""What is recorded about an encoder."""

from typing import Literal

from pydantic import BaseModel

MAX_TOKENS = 512
Precision = Literal["int8", "fp32", "torch"]


class Identity(BaseModel, frozen=True):
    """What decides a vector's meaning. Runtime and precision don't."""

    model: str
    revision: str
    query_prefix: str
    document_prefix: str
    pooling: str


class Spec(BaseModel, frozen=True):
    identity: Identity
    dimensions: int
    max_tokens: int


class Build(BaseModel, frozen=True):
    """The fastest CPU runtime that matched sentence-transformers, and why any faster one didn't."""

    precision: Precision
    rejected: list[str] = []
    reach: int | None = None
    """Set if the graph takes packed texts: how far a token sees in local attention."""
