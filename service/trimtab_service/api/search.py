"""Search."""

import asyncio
import json
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from trimtab import Search
from trimtab.inputs import Input
from trimtab.search import Results
from trimtab.store.queries import KnownQuery
from trimtab_service.api.context import BULK, Caller, Limit, Searcher, WholeAdmin, searcher

_JSON = "application/json"
_searchers = ThreadPoolExecutor(40, "search")  # their own, so that no other route can take them all
router = APIRouter(prefix="/v1/collections/{collection}", tags=["search"])


class Searches(Input):
    searches: list[Search] = Field(min_length=1, max_length=1000)


class BatchResults(BaseModel):
    results: list[Results]


class Recent(BaseModel):
    searches: list[KnownQuery]


async def search(request: Request, caller: Searcher, collection: str, body: Search) -> Results:
    running = asyncio.get_running_loop().run_in_executor(_searchers, _run, request, caller, collection, [body])
    return (await running)[0]


class _Shortcut(APIRoute):
    """A valid search goes straight to its function. The encoder flushes the CPU's caches each time, so every line of
    FastAPI's general way would be read from memory again. That way still takes the rest, and words their errors."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        general = super().get_route_handler()

        async def handle(request: Request) -> Response:
            body = None
            if request.headers.get("content-type") == _JSON:
                with suppress(ValueError, RecursionError, ClientDisconnect):
                    body = Search.model_validate(json.loads(await request.body()))
            if body is None:
                return await general(request)
            results = await search(request, await searcher(request), request.path_params["collection"], body)
            return Response(results.model_dump_json(), media_type=_JSON)

        return handle


router.add_api_route("/search", search, methods=["POST"], route_class_override=_Shortcut)


@router.post("/search/batch", dependencies=BULK)
def search_batch(request: Request, caller: Searcher, collection: str, body: Searches) -> BatchResults:
    return BatchResults(results=_run(request, caller, collection, body.searches))


@router.get("/searches")
def recent_searches(caller: WholeAdmin, collection: str, limit: Limit = 100) -> Recent:
    return Recent(searches=caller.collection(collection).traffic.recent(limit))


def _run(request: Request, caller: Caller, collection: str, searches: list[Search]) -> list[Results]:
    if caller.confined:
        if any(search.explain for search in searches):
            caller.require_whole("An explanation")
        searches = [search.model_copy(update={"filter": caller.narrow(search.filter)}) for search in searches]
    results = caller.collection(collection).search_many(searches)
    request.app.state.metrics.count_searches(collection, results)
    return results
