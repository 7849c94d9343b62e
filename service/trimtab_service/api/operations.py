"""Probes, metrics and jobs."""

from fastapi import APIRouter, HTTPException, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel

from trimtab.errors import Forbidden, NotFound
from trimtab_service.api.context import Caller, Searcher, WholeSearcher
from trimtab_service.jobs import Job

router = APIRouter(tags=["operations"])


class Jobs(BaseModel):
    jobs: list[Job]


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
async def ready(request: Request) -> dict[str, str]:
    """200 once the encoders and indexes are loaded, so that a search would be fast."""
    if reason := request.app.state.upkeep.not_ready:
        raise HTTPException(503, reason)
    return {"status": "ready"}


@router.get("/metrics", response_class=Response)
def metrics(request: Request, caller: WholeSearcher) -> Response:
    if caller.key.collections:
        raise Forbidden("Metrics cover every collection, so they need a key that opens them all.")
    return Response(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@router.get("/v1/jobs")
def list_jobs(request: Request, caller: Searcher) -> Jobs:
    """The latest background jobs, of whichever server, the newest first."""
    return Jobs(jobs=[job for job in request.app.state.upkeep.jobs.latest() if _visible(job, caller)])


@router.get("/v1/jobs/{id}")
def get_job(request: Request, caller: Searcher, id: str) -> Job:
    if not (job := request.app.state.upkeep.jobs.get(id)) or not _visible(job, caller):
        raise NotFound(f"There is no job '{id}' among the latest.", "id")
    return job


def _visible(job: Job, caller: Caller) -> bool:
    """A job's result and error quote its input, which is for the key that sent it and for admins with no filter."""
    overseer = caller.key.role == "admin" and not caller.confined
    return caller.opens(job.collection) and (overseer or job.key in (None, caller.key.id))
