"""Search."""

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from trimtab import Search
from trimtab.inputs import Input
from trimtab.search import Results
from trimtab.store.queries import KnownQuery
from trimtab_service.api.context import BULK, Caller, Limit, Searcher, WholeAdmin

router = APIRouter(prefix="/v1/collections/{collection}", tags=["search"])


class Searches(Input):
    searches: list[Search] = Field(min_length=1, max_length=1000)


class BatchResults(BaseModel):
    results: list[Results]


class Recent(BaseModel):
    searches: list[KnownQuery]


@router.post("/search")
async def search(request: Request, caller: Searcher, collection: str, body: Search) -> Results:
    # As a plain function, it would go to a thread a second time to have its answer validated.
    return (await run_in_threadpool(_run, request, caller, collection, [body]))[0]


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
