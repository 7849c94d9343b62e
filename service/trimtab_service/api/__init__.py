"""The HTTP API."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from anyio import Semaphore
from fastapi import FastAPI

from trimtab import Trimtab
from trimtab.generation.settings import ChatSettings
from trimtab_service.api import (
    chat,
    collections,
    concepts,
    console,
    documents,
    embeddings,
    errors,
    operations,
    rules,
    search,
)
from trimtab_service.api.access import Access
from trimtab_service.api.limits import Limits
from trimtab_service.api.monitoring import Metrics, Monitoring
from trimtab_service.upkeep import Upkeep

BULK_AT_ONCE = 8


def create_app(trimtab: Trimtab, *, exposed: bool = True) -> FastAPI:
    """Unless told that it listens on loopback alone, the app asks every caller for a key."""
    bulk, metrics = Semaphore(BULK_AT_ONCE), Metrics(trimtab)
    upkeep = Upkeep(trimtab, ingesting=lambda: bulk.value < BULK_AT_ONCE)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        upkeep.start()
        yield
        upkeep.stop()

    # FastAPI's documentation pages load scripts from other hosts, so only /openapi.json is served.
    app = FastAPI(
        title="Trimtab",
        version=version("trimtab"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.trimtab, app.state.upkeep, app.state.bulk, app.state.metrics = trimtab, upkeep, bulk, metrics
    app.state.chat_settings = ChatSettings.from_environment()  # here, where a mistake in them stops the start
    for routes in (search, collections, documents, rules, concepts, embeddings, chat, operations, console):
        app.include_router(routes.router, responses=errors.DOCUMENTED)
    errors.install(app)
    app.add_middleware(Limits, max_queue=trimtab.settings.max_queue)
    app.add_middleware(Access, trimtab=trimtab, exposed=exposed)
    app.add_middleware(Monitoring, metrics=metrics)  # the last one added is the outermost
    return app
