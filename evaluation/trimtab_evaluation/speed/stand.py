"""A server to time, and the stopwatch."""

import os
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

import httpx

from trimtab import Client, Settings, TrimtabError

Item = TypeVar("Item")


@contextmanager
def serving(command: Sequence[str], settings: Settings) -> Iterator[Client]:
    """Run `command serve` until the block ends, and give a client once it is ready."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, env = f"http://127.0.0.1:{port}", {**os.environ, "TRIMTAB_MODEL": settings.model, "TRIMTAB_API_KEY": ""}
    arguments = [*command, "serve", "--host", "127.0.0.1", "--port", str(port), "--data", str(settings.data)]
    with subprocess.Popen(arguments, env=env, stderr=subprocess.DEVNULL) as server, Client(url) as client:
        try:
            with httpx.Client(base_url=url, trust_env=False) as probe:
                while not _ready(probe):
                    if server.poll() is not None:
                        raise TrimtabError("The server to be timed didn't start. Run 'trimtab serve' to see why.")
                    time.sleep(0.02)
            yield client
        finally:
            server.terminate()


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def timings(action: Callable[[Item], object], items: Iterable[Item]) -> list[float]:
    return [seconds(lambda: action(item)) for item in items]  # noqa: B023 (each is called at once)


def median_ms(times: Iterable[float]) -> float:
    return round(1000 * statistics.median(times), 1)


def _ready(probe: httpx.Client) -> bool:
    try:
        return probe.get("/readyz").is_success
    except httpx.TransportError:
        return False
