"""Who is calling."""

import time
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from trimtab import Trimtab
from trimtab.errors import StoreUnavailable
from trimtab.keys import Key, digest, load_keys
from trimtab_service.api.console import is_public
from trimtab_service.api.errors import failure

PROBES = ("/healthz", "/readyz")
FRESH = 1  # seconds for which the keys in memory are trusted, and so the longest that a revoked one works
_OPERATOR = Key(id="operator", role="admin")


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ip_address(host).is_loopback
    return False


def all_keys(trimtab: Trimtab) -> dict[str, Key]:
    own = trimtab.settings.api_key
    return load_keys(trimtab.store) | ({digest(own.get_secret_value()): _OPERATOR} if own else {})


class Access:
    """Once there is a key, or if the server is `exposed` beyond loopback, every request must carry one.

    Until then only this machine's own programs are served: a web page on another origin, or one that has
    pointed its own host name here, is refused.
    """

    def __init__(self, app: ASGIApp, trimtab: Trimtab, exposed: bool) -> None:
        self._app, self._trimtab, self._exposed = app, trimtab, exposed
        self._keys: dict[str, Key] = {}
        self._loaded = float("-inf")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"] not in PROBES and not is_public(scope["path"]):
            try:
                verdict = await self._identify(Headers(scope=scope))
            except StoreUnavailable as error:
                verdict = failure(503, str(error))
            if isinstance(verdict, Response):
                return await verdict(scope, receive, send)
            scope["key"] = verdict
        return await self._app(scope, receive, send)

    async def _identify(self, headers: Headers) -> Key | Response:
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        claimed = digest(secret.strip()) if scheme.lower() == "bearer" else None
        if time.monotonic() - self._loaded > FRESH or (claimed and claimed not in self._keys):
            # In a thread, or a database that doesn't answer would hold up the probes too.
            self._loaded, self._keys = time.monotonic(), await run_in_threadpool(all_keys, self._trimtab)
        if claimed in self._keys:
            return self._keys[claimed]
        if self._keys or self._exposed:
            message = "Send a valid key as 'Authorization: Bearer KEY'. 'trimtab keys create' makes one."
            return failure(401, message, headers={"WWW-Authenticate": "Bearer"})
        if not _is_local(headers):
            return failure(403, "Other hosts and origins are served only with a key. See 'trimtab keys create'.")
        return _OPERATOR


def _is_local(headers: Headers) -> bool:
    host, origin = headers.get("host", ""), headers.get("origin")
    with suppress(ValueError):
        ours = origin is None or urlsplit(origin).netloc == host
        return ours and is_loopback(urlsplit(f"//{host}").hostname or "")
    return False
