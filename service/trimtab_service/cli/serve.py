"""`trimtab serve`."""

import logging
import multiprocessing
import signal
import socket
from typing import Annotated

import typer

from trimtab.errors import InvalidInput
from trimtab_service.cli.options import Data, settings

log = logging.getLogger(__name__)


def serve(
    host: Annotated[str, typer.Option(envvar="TRIMTAB_HOST", help="Beyond loopback, a key is needed.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(envvar="TRIMTAB_PORT", min=0, max=65535)] = 8000,
    data: Data = None,
) -> None:
    """Serve the HTTP API."""
    import uvicorn

    from trimtab import Trimtab
    from trimtab_service.api import create_app
    from trimtab_service.api.access import all_keys, is_loopback
    from trimtab_service.running import act_as_a_server

    act_as_a_server()
    with Trimtab(settings(data)) as trimtab:
        exposed = not is_loopback(host)
        if exposed and not all_keys(trimtab):
            raise InvalidInput(
                f"Anyone who can reach {host} could read and change your data. Make a key first, with "
                "'trimtab keys create --role admin', or set TRIMTAB_API_KEY."
            )
        listener = _listen(host, port)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        log.info("Serving on %s", address)
        log.info("The console is at %s/console/", address)
        # Uvicorn's own access log would hold document ids and search words.
        config = uvicorn.Config(create_app(trimtab, exposed=exposed), access_log=False, log_config=None, ws="none")
        server = uvicorn.Server(config)
        for number in (signal.SIGINT, signal.SIGTERM):  # it raises these again once it has finished its requests
            signal.signal(number, server.handle_exit)
        server.run([listener])
    for child in multiprocessing.active_children():  # a job in training starts over at the next start
        child.kill()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InvalidInput(
            f"Can't listen on {host}:{port} ({error.strerror}). Choose another --host or --port."
        ) from None
