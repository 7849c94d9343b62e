"""Who may call the API, and how much they may send."""

import hmac
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trimtab_service.api.errors import failure

MAX_BODY = 128 * 2**20
_TOO_LARGE = f"The body is over {MAX_BODY >> 20} MiB. Send smaller batches."
_PROBES = ("/healthz", "/readyz")


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ip_address(host).is_loopback
    return False


class Access:
    """With a key, every request must carry it. Without one, only this machine's own programs are served:
    a web page on another origin, or one that has pointed its own host name here, is refused."""

    def __init__(self, app: ASGIApp, key: SecretStr | None) -> None:
        self._app, self._key = app, key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (
            scope["type"] == "http"
            and scope["path"] not in _PROBES
            and (refusal := self._refusal(Headers(scope=scope)))
        ):
            return await refusal(scope, receive, send)
        size = 0

        async def counted() -> Message:  # a chunked body declares no length
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > MAX_BODY:
                raise HTTPException(413, _TOO_LARGE)
            return message

        return await self._app(scope, counted, send)

    def _refusal(self, headers: Headers) -> Response | None:
        if self._key:
            scheme, _, token = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not hmac.compare_digest(
                token.encode("latin-1"), self._key.get_secret_value().encode()
            ):
                return failure(
                    401,
                    "Send the key as 'Authorization: Bearer KEY'.",
                    headers={"WWW-Authenticate": "Bearer"},
                )
        elif not _is_local(headers.get("host", ""), headers.get("origin")):
            return failure(403, "Other hosts and origins are served only with a key. Set TRIMTAB_API_KEY.")
        return failure(413, _TOO_LARGE) if int(headers.get("content-length", 0)) > MAX_BODY else None


def _is_local(host: str, origin: str | None) -> bool:
    with suppress(ValueError):
        return is_loopback(urlsplit(f"//{host}").hostname or "") and (origin is None or urlsplit(origin).netloc == host)
    return False
