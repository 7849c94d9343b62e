"""OpenAI's chat and model routes, with steering."""

import asyncio
import json
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from dataclasses import asdict
from typing import Annotated, Any

from anyio import Semaphore, WouldBlock, wait_readable
from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import StreamingResponse

from trimtab.concepts.curation import ConceptInfo
from trimtab.errors import Forbidden, NotFound, TrimtabError
from trimtab.generation.chat import Applied, Chat, Reply, is_feature
from trimtab.generation.exchange import Event, Finished, Piece, Started
from trimtab_service.api.chat_protocol import (
    ChatRequest,
    ChatUsage,
    Choice,
    Completion,
    Said,
    ServedModel,
    ServedModels,
)
from trimtab_service.api.concepts import ConceptPage
from trimtab_service.api.context import Caller, Limit, Offset, Searcher
from trimtab_service.api.errors import Failure, Problem


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with Chat(app.state.trimtab, app.state.chat_settings) as chat:
        app.state.chat, app.state.chat_places = chat, Semaphore(chat.settings.max_queue)
        yield


async def _take_place(request: Request) -> AsyncIterator[ExitStack]:
    """A place in the queue, until the response has ended. Whatever is put on the stack is closed then."""
    places = request.app.state.chat_places
    try:
        places.acquire_nowait()
    except WouldBlock:
        busy = "The language model's queue is full. Try again shortly, or raise TRIMTAB_CHAT_MAX_QUEUE."
        raise HTTPException(429, busy, {"Retry-After": "1"}) from None
    with ExitStack() as stack:
        stack.callback(places.release)
        yield stack


router = APIRouter(prefix="/v1", tags=["chat"], lifespan=_lifespan)


@router.post("/chat/completions", response_model=Completion)
async def complete(
    request: Request, caller: Searcher, body: ChatRequest, place: Annotated[ExitStack, Depends(_take_place)]
) -> Completion | Response:
    """With `stream`, server-sent events: the first has `steering`, and deltas may have `unsteered`."""
    chat: Chat = request.app.state.chat
    if body.model not in (None, chat.settings.model):
        raise NotFound(f"This server's language model is {chat.settings.model}. Name that, or leave it out.", "model")
    # Starting the model's process takes a moment, so this stays off the threads that searches use.
    reply, applied = await asyncio.to_thread(_submit, chat, caller, body)
    place.enter_context(reply.line)  # closing it stops the writing
    answering = asyncio.create_task(_answer(chat, body, reply, applied))
    leaving = asyncio.ensure_future(request.receive())  # after the body, only a disconnect can come
    try:
        await asyncio.wait((answering, leaving), return_when=asyncio.FIRST_COMPLETED)
        return answering.result() if answering.done() else Response(status_code=499)
    finally:
        answering.cancel()
        leaving.cancel()
        await asyncio.gather(answering, leaving, return_exceptions=True)


@router.get("/chat/concepts")
def list_model_concepts(
    request: Request, caller: Searcher, q: str = "", offset: Offset = 0, limit: Limit = 50
) -> ConceptPage:
    """The language model's own concepts: the most used first, or with `q`, by label and then by meaning."""
    _require_unconfined(caller)
    concepts, total = request.app.state.chat.features.find(q, offset, limit)
    return ConceptPage(concepts=concepts, total=total)


@router.get("/chat/concepts/{id}")
def get_model_concept(request: Request, caller: Searcher, id: str) -> ConceptInfo:
    _require_unconfined(caller)
    return request.app.state.chat.features.get(id)


@router.get("/models")
def list_models(request: Request, caller: Searcher) -> ServedModels:
    """The language model first, then the encoders that a request may name."""
    settings = caller.trimtab.settings
    in_use = [c.identity.model for c in caller.trimtab.collections() if caller.opens(c.name)]
    encoders = dict.fromkeys([settings.model, *settings.allowed_models, *in_use])
    chat = ServedModel(id=request.app.state.chat.settings.model, kind="chat")
    return ServedModels(data=[chat, *(ServedModel(id=name, kind="embedding") for name in encoders)])


@router.get("/models/{id:path}")
def get_model(request: Request, caller: Searcher, id: str) -> ServedModel:
    for model in list_models(request, caller).data:
        if model.id == id:
            return model
    raise NotFound(f"This server has no model '{id[:200]}'. /v1/models lists its models.", "model")


def _require_unconfined(caller: Caller) -> None:
    if caller.confined or caller.key.collections:
        raise Forbidden(
            "The language model's own concepts draw on any text that the operator chose, so they need a key "
            "without a filter or a list of collections."
        )


def _submit(chat: Chat, caller: Caller, body: ChatRequest) -> tuple[Reply, list[Applied]]:
    if any(map(is_feature, body.steer)):
        _require_unconfined(caller)
    collection = caller.collection(body.collection) if body.collection else None
    aims, applied = chat.aims(body.steer, collection, caller.confined)
    return chat.submit(body.order(aims)), applied


async def _next(reply: Reply) -> Event:
    await wait_readable(reply.line.fileno())
    return reply.receive()


async def _answer(chat: Chat, body: ChatRequest, reply: Reply, applied: list[Applied]) -> Completion | Response:
    """Nothing is sent until the model has taken the order, so that a refusal has its own status."""
    started = await _next(reply)
    assert isinstance(started, Started)
    steering = [told.model_copy(update=asdict(reach)) for told, reach in zip(applied, started.reaches, strict=True)]
    head: dict[str, Any] = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time())}
    head |= {"model": chat.settings.model, "system_fingerprint": started.fingerprint}
    if body.stream:
        chunks = _chunks(body, reply, started, steering, head | {"object": "chat.completion.chunk"})
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        return StreamingResponse(chunks, media_type="text/event-stream", headers=headers)
    texts = {False: "", True: ""}
    while isinstance(event := await _next(reply), Piece):
        texts[event.unsteered] += event.text
    assert isinstance(event, Finished)
    said = Said(content=texts[False], unsteered=texts[True] if body.compare else None)
    choices = [Choice(message=said, finish_reason=event.reason)]
    return Completion(**head, choices=choices, usage=_usage(started, event), steering=steering)


async def _chunks(
    body: ChatRequest, reply: Reply, started: Started, steering: list[Applied], head: dict[str, Any]
) -> AsyncIterator[str]:
    counted = body.stream_options.include_usage

    def chunk(delta: dict[str, str], reason: str | None = None, **more: object) -> str:
        choices = [{"index": 0, "delta": delta, "logprobs": None, "finish_reason": reason}]
        return f"data: {json.dumps(head | {'choices': choices} | ({'usage': None} if counted else {}) | more)}\n\n"

    opening = {"role": "assistant", "content": ""} | ({"unsteered": ""} if body.compare else {})
    yield chunk(opening, steering=[told.model_dump() for told in steering])
    try:
        while isinstance(event := await _next(reply), Piece):
            yield chunk({"unsteered" if event.unsteered else "content": event.text})
    except TrimtabError as error:
        problem = Problem(message=str(error), type="server_error", param=error.field)
        yield f"data: {Failure(error=problem).model_dump_json()}\n\n"
        return
    assert isinstance(event, Finished)
    yield chunk({}, event.reason)
    if counted:
        yield chunk({}, choices=[], usage=_usage(started, event).model_dump())
    yield "data: [DONE]\n\n"


def _usage(started: Started, finished: Finished) -> ChatUsage:
    read, written = started.prompt_tokens, finished.tokens
    return ChatUsage(prompt_tokens=read, completion_tokens=written, total_tokens=read + written)
