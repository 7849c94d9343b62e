"""How much the server takes on: the size of a body, and the number of requests under way."""

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trimtab_service.api.access import PROBES
from trimtab_service.api.errors import failure

MAX_BODY = 256 * 2**20
_TOO_LARGE = f"The body is over {MAX_BODY >> 20} MiB. Send smaller batches."


class Limits:
    def __init__(self, app: ASGIApp, max_queue: int) -> None:
        self._app, self._max_queue = app, max_queue
        # Searches are counted apart, so that a flood of writes can't take their places.
        self._under_way = {True: 0, False: 0}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in PROBES:
            return await self._app(scope, receive, send)
        if int(Headers(scope=scope).get("content-length", 0)) > MAX_BODY:
            return await failure(413, _TOO_LARGE)(scope, receive, send)
        searching, size = scope["path"].endswith("/search"), 0
        if self._under_way[searching] >= self._max_queue:
            busy = f"{self._max_queue} requests are waiting already. Try again shortly, with fewer at once."
            return await failure(429, busy, headers={"Retry-After": "1"})(scope, receive, send)

        async def counted() -> Message:  # a chunked body declares no length
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > MAX_BODY:
                raise HTTPException(413, _TOO_LARGE)
            return message

        self._under_way[searching] += 1
        try:
            return await self._app(scope, counted, send)
        finally:
            self._under_way[searching] -= 1
