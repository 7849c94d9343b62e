"""The console: its files, and the two look-ups that it starts from."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.staticfiles import StaticFiles

from trimtab.keys import Key
from trimtab.store.queries import KnownQuery
from trimtab_service.api.context import Searcher, WholeAdmin

_HEADERS = {
    # Trusted Types with no policy: the browser itself refuses to parse any string as HTML or script.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",  # so that an upgrade never mixes old modules with new
}
_files = StaticFiles(directory=Path(__file__).parents[1] / "console")

router = APIRouter()


def is_public(path: str) -> bool:
    """The files hold no data, and must load before the page can ask for a key."""
    return path in ("/", "/console") or path.startswith("/console/")


@router.get("/", include_in_schema=False)
@router.get("/console", include_in_schema=False)
async def front_door() -> RedirectResponse:
    return RedirectResponse("console/")  # relative, for a proxy that serves Trimtab under a prefix


@router.api_route("/console/{path:path}", methods=["GET", "HEAD"], include_in_schema=False)
async def console_file(request: Request, path: str) -> Response:
    if "\0" in path:
        raise HTTPException(404)
    response = await _files.get_response(path or "index.html", request.scope)
    response.headers.update(_HEADERS)
    return response


@router.get("/v1/key", tags=["operations"])
async def own_key(caller: Searcher) -> Key:
    """What the caller's key allows."""
    return caller.key


@router.get("/v1/collections/{collection}/searches/{id}", tags=["search"])
def get_search(caller: WholeAdmin, collection: str, id: str) -> KnownQuery:
    """A recent search, by the `search_id` of its answer."""
    return caller.collection(collection).traffic.find(id)
