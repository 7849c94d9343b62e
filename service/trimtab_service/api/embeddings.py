"""OpenAI's embeddings route, with steering."""

import base64
from contextlib import nullcontext
from typing import Any, Literal, Self

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, field_validator, model_validator

from trimtab.concepts.catalogue import Steer
from trimtab.embeddings import shorten, steer_queries
from trimtab.inputs import Input, Name, Query
from trimtab.steer import MAX_STEER
from trimtab.store.documents import to_blob
from trimtab_service.api.context import Caller, Searcher

router = APIRouter(tags=["embeddings"])


class EmbeddingRequest(Input):
    input: list[Query] = Field(min_length=1, max_length=2048, description="A text, or a list of them.")
    model: Name | None = None
    encoding_format: Literal["float", "base64"] | None = "float"
    dimensions: int | None = Field(None, ge=1)
    user: str | None = Field(None, description="Accepted and ignored.")
    input_type: Literal["document", "query"] | None = None
    collection: str | None = Field(None, description="Use its model, and apply its rules to queries.")
    filter: dict[str, Any] | None = Field(None, description="Also apply the rules made under this filter.")
    steer: list[Steer] = Field([], max_length=MAX_STEER)

    @field_validator("input", mode="before")
    @classmethod
    def _texts(cls, value: Any) -> Any:
        if isinstance(value, list) and any(isinstance(item, int | list) for item in value):
            raise ValueError(
                "send text, since token arrays come from another model's tokenizer. With LangChain's "
                "OpenAIEmbeddings, set check_embedding_ctx_length=False"
            )
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _only_queries_move(self) -> Self:
        if self.input_type is None and (self.collection or self.steer):
            raise ValueError("with 'collection' or 'steer', set 'input_type' to 'query' or 'document'")
        return self


class Embedding(BaseModel):
    object: Literal["embedding"] = "embedding"
    index: int
    embedding: list[float] | str


class Usage(BaseModel):
    prompt_tokens: int
    total_tokens: int


class Embeddings(BaseModel):
    object: Literal["list"] = "list"
    data: list[Embedding]
    model: str
    usage: Usage


@router.post("/v1/embeddings")
async def embed(request: Request, caller: Searcher, body: EmbeddingRequest) -> Embeddings:
    """Unit vectors. Documents are never steered."""
    async with request.app.state.bulk if len(body.input) > 1 else nullcontext():
        return await run_in_threadpool(_embed, caller, body)


def _embed(caller: Caller, body: EmbeddingRequest) -> Embeddings:
    if body.collection:
        view = caller.collection(body.collection).view
        encoder, book = caller.trimtab.encoder_of(body.collection, body.model), view.catch_up()
    else:
        encoder, book = caller.trimtab.encoder(body.model and caller.permitted(body.model)), None
    queries, identity = body.input_type == "query", encoder.identity
    inputs = encoder.tokenize(body.input, identity.query_prefix if queries else identity.document_prefix)
    vectors = encoder.runtime.run(inputs)
    if queries:
        vectors = steer_queries(encoder, book, body.input, vectors, body.steer, caller.narrow(body.filter))
    packed, tokens = body.encoding_format == "base64", sum(len(item.tokens) for item in inputs)
    return Embeddings(
        data=[
            Embedding(index=i, embedding=base64.b64encode(to_blob(vector)).decode() if packed else vector.tolist())
            for i, vector in enumerate(shorten(encoder, vectors, body.dimensions))
        ],
        model=identity.model,
        usage=Usage(prompt_tokens=tokens, total_tokens=tokens),
    )
