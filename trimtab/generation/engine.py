"""The model's process: it takes orders, and writes their answers a token each in turn.

Each order comes with its own connection. Events go out on it, and when the other end is closed the order ends.
"""

import logging
import os
import select
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING

from trimtab.errors import ModelUnavailable, TrimtabError
from trimtab.generation.exchange import Event, Order
from trimtab.generation.settings import ChatSettings

if TYPE_CHECKING:
    from trimtab.generation.author import Author

log = logging.getLogger(__name__)


def submit(settings: ChatSettings, device: str, cache_folder: Path, order: Order, line: Connection) -> None:
    """Returns at once, even while the model loads."""
    _engine(settings, device, cache_folder).orders.put((order, line))


@dataclass(eq=False)
class _Task:
    line: Connection
    events: Iterator[Event | None]


class _Engine:
    """One thread does all of the computing: torch would give each further one its own pool, to fight over cores."""

    def __init__(self, settings: ChatSettings, device: str, cache_folder: Path) -> None:
        self._settings, self._device, self._cache_folder = settings, device, cache_folder
        self._author: Author | None = None
        self._tasks: deque[_Task] = deque()
        self.orders: SimpleQueue[tuple[Order, Connection]] = SimpleQueue()
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        os.nice(10)  # searches come first
        while True:
            while not self._tasks or not self.orders.empty():
                self._admit(*self.orders.get())
            poll = select.poll()
            for place, task in enumerate(self._tasks):
                poll.register(task.line, select.POLLIN | select.POLLOUT * (place < self._settings.parallel))
            ready = dict(poll.poll(50))  # a reader who lags isn't written to, and holds up no one else
            for task in [task for task in self._tasks if task.line.fileno() in ready]:
                if ready[task.line.fileno()] != select.POLLOUT or not self._advance(task):
                    self._tasks.remove(task)
                    task.line.close()

    def _admit(self, order: Order, line: Connection) -> None:
        try:
            if self._author is None:
                from trimtab.generation.author import Author

                self._author = Author(self._settings, self._device, self._cache_folder)
            self._tasks.append(_Task(line, self._author.accept(order)))
        except Exception as error:
            _report(line, error)
            line.close()

    def _advance(self, task: _Task) -> bool:
        """Take one step, and say whether there is another."""
        try:
            if event := next(task.events):
                task.line.send(event)
        except (StopIteration, ConnectionError):
            return False
        except Exception as error:
            _report(task.line, error)
            return False
        return True


def _report(line: Connection, error: Exception) -> None:
    if not isinstance(error, TrimtabError):
        log.error("The language model failed.", exc_info=error)
        error = ModelUnavailable(f"The language model failed ({type(error).__name__}). The server's log has the place.")
    with suppress(ConnectionError):
        line.send(error)


_engine = cache(_Engine)
