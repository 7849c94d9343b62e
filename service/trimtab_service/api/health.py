"""Probes for an orchestrator."""

from fastapi import APIRouter, HTTPException, Request

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
async def ready(request: Request) -> dict[str, str]:
    """200 once the encoders and indexes are loaded, so that a search would be fast."""
    if reason := request.app.state.upkeep.not_ready:
        raise HTTPException(503, reason)
    return {"status": "ready"}
