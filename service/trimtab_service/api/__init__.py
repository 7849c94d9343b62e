"""The HTTP API."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI

from trimtab import Trimtab
from trimtab_service.api import collections, concepts, embeddings, errors, health, rules
from trimtab_service.api.access import Access
from trimtab_service.upkeep import Upkeep


def create_app(trimtab: Trimtab) -> FastAPI:
    upkeep = Upkeep(trimtab)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        upkeep.start()
        yield
        upkeep.stop()

    # FastAPI's documentation pages load scripts from other hosts, so only /openapi.json is served.
    app = FastAPI(title="Trimtab", version=version("trimtab"), lifespan=lifespan, docs_url=None, redoc_url=None)
    app.state.trimtab, app.state.upkeep = trimtab, upkeep
    for routes in (collections, rules, concepts, embeddings, health):
        app.include_router(routes.router, responses=errors.DOCUMENTED)
    errors.install(app)
    app.add_middleware(Access, key=trimtab.settings.api_key)
    return app
