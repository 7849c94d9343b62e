"""Timed requests. The client shares the servers' cores, so it is a light one, with bodies made beforehand."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any, NamedTuple

from trimtab import TrimtabError
from trimtab_evaluation.speed.stand import HOST, PATIENCE, last_words


class Request(NamedTuple):
    method: str
    path: str
    body: bytes | None = None
    content_type: str = "application/json"


class Answer(NamedTuple):
    seconds: float
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


def request(method: str, path: str, body: object = None) -> Request:
    return Request(method, path, None if body is None else json.dumps(body).encode())


def send(port: int, requests: Iterable[Request]) -> list[Answer]:
    """One after the other, on one connection."""
    with closing(HTTPConnection(HOST, port, timeout=PATIENCE)) as connection:
        try:
            connection.connect()
            return [_exchange(connection, one) for one in requests]
        except (OSError, HTTPException) as error:
            raise TrimtabError(f"The server being timed stopped answering: {error!r}") from None


def send_together(port: int, requests: Sequence[Request], clients: int) -> tuple[float, list[Answer]]:
    """The seconds that all take, when each client sends the next one as soon as it has an answer."""
    waiting: Iterator[Request] = iter(requests)
    with ThreadPoolExecutor(clients) as pool:
        start = time.perf_counter()
        answers = [answer for some in pool.map(send, [port] * clients, [waiting] * clients) for answer in some]
        return time.perf_counter() - start, answers


def _exchange(connection: HTTPConnection, one: Request) -> Answer:
    start = time.perf_counter()
    connection.request(one.method, one.path, one.body, {"Content-Type": one.content_type})
    response = connection.getresponse()
    body = response.read()
    if response.status >= 400:
        raise TrimtabError(f"{one.method} {one.path[:80]} answered {response.status}: {last_words(body)}")
    return Answer(time.perf_counter() - start, body)
