"""`trimtab serve`."""

import socket
from typing import Annotated

import typer

from trimtab.errors import InvalidInput
from trimtab_service.cli.options import Data, settings
from trimtab_service.cli.output import notices


def serve(
    host: Annotated[
        str, typer.Option(envvar="TRIMTAB_HOST", help="Beyond loopback, set TRIMTAB_API_KEY.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(envvar="TRIMTAB_PORT", min=0, max=65535)] = 8000,
    data: Data = None,
) -> None:
    """Serve the HTTP API."""
    import uvicorn
    from threadpoolctl import threadpool_limits

    from trimtab import Trimtab
    from trimtab_service.api import create_app
    from trimtab_service.api.access import is_loopback

    chosen = settings(data)
    if not is_loopback(host) and not chosen.api_key:
        raise InvalidInput(f"Anyone who can reach {host} could read and change your data. Set TRIMTAB_API_KEY.")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InvalidInput(
            f"Can't listen on {host}:{port} ({error.strerror}). Choose another --host or --port."
        ) from None
    threadpool_limits(1, "blas")  # after each small product, idle BLAS threads would spin on the encoder's cores
    with Trimtab(chosen) as trimtab:
        notices.print(f"Serving on http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        # The access log would hold document ids and search words, so it stays off.
        config = uvicorn.Config(create_app(trimtab), access_log=False, log_level="warning", ws="none")
        uvicorn.Server(config).run([listener])
