"""A server to time, and the stopwatch."""

import os
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

from trimtab import Client, Settings, TrimtabError

HOST = "127.0.0.1"
PATIENCE = 900  # seconds for a server to start, or to answer

Rows = list[dict[str, object]]
Tables = dict[str, Rows]
Process = subprocess.Popen[bytes]


class Program(NamedTuple):
    """A server: its command line less `--host` and `--port`, and the path that answers 200 once it is ready."""

    arguments: Sequence[object]
    env: dict[str, str]
    ready: str
    folder: Path | None = None


def our_server(command: Sequence[str], settings: Settings) -> Program:
    """Empty variables override the user's, so that it asks for no key and opens none of their databases."""
    env = {"TRIMTAB_MODEL": settings.model, "TRIMTAB_API_KEY": "", "TRIMTAB_DATABASE_URL": ""}
    return Program([*command, "serve", "--data", settings.data], env, "/readyz")


@contextmanager
def running(program: Program) -> Iterator[tuple[int, Process]]:
    """Run a server on loopback until the block ends, and give its port and process once it is ready."""
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    arguments = [*map(str, program.arguments), "--host", HOST, "--port", str(port)]
    with (
        TemporaryFile() as log,
        subprocess.Popen(arguments, cwd=program.folder, env=os.environ | program.env, stdout=log, stderr=log) as server,
    ):
        try:
            deadline = time.monotonic() + PATIENCE
            while not _answers(port, program.ready):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise TrimtabError(f"The server to be timed didn't start: {last_words(log.read())}")
                time.sleep(0.02)
            yield port, server
        finally:
            server.terminate()
            try:
                server.wait(30)
            finally:
                server.kill()


@contextmanager
def serving_process(command: Sequence[str], settings: Settings) -> Iterator[tuple[Client, Process]]:
    with (
        running(our_server(command, settings)) as (port, server),
        Client(f"http://{HOST}:{port}", trust_env=False) as client,
    ):
        yield client, server


@contextmanager
def serving(command: Sequence[str], settings: Settings) -> Iterator[Client]:
    """Run `command serve` until the block ends, and give a client once it is ready."""
    with serving_process(command, settings) as (client, _):
        yield client


def last_words(output: bytes) -> str:
    """The end of what a failed program wrote, on one line."""
    return " ".join(output.decode(errors="replace").split())[-400:]


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_ms(times: Iterable[float]) -> float:
    return round(1000 * statistics.median(times), 1)


def _answers(port: int, path: str) -> bool:
    with closing(HTTPConnection(HOST, port, timeout=PATIENCE)) as probe:
        try:
            probe.request("GET", path)
            return probe.getresponse().status == 200
        except ConnectionError:
            return False
