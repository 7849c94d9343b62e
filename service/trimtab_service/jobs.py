"""Long work in the background, where callers can watch it. Jobs of one kind run one at a time."""

import logging
import queue
import secrets
import threading
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field

from trimtab import Collection, TrimtabError
from trimtab.errors import Conflict
from trimtab.progress import Progress
from trimtab_indexer.learning import learn_concepts, learning_is_due, learning_lock

MAX_WAITING = 20  # of one kind that callers send; each holds its input until it runs

Kind = Literal["learn", "upload", "mine"]
Work = Callable[[Progress], dict[str, Any] | None]
"""Does a job, and returns its result as plain JSON."""

log = logging.getLogger(__name__)


class Job(BaseModel):
    id: str = Field(default_factory=lambda: f"j{secrets.token_hex(4)}")
    kind: Kind = "learn"
    collection: str
    key: str | None = Field(None, description="The id of the key that sent its input, if it has any.")
    state: Literal["queued", "running", "done", "failed"] = "queued"
    stage: str = ""
    done: int = 0
    total: int | None = None
    error: str | None = None
    result: dict[str, Any] | None = Field(None, description="Of an upload or of mining. Lists of jobs leave it out.")
    created_at: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Jobs:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._latest: deque[Job] = deque(maxlen=100)
        self._queues = {kind: queue.SimpleQueue[tuple[Job, Work]]() for kind in get_args(Kind)}
        self._lock = threading.Lock()
        for waiting in self._queues.values():
            threading.Thread(target=_work, args=(waiting,), daemon=True).start()

    def latest(self) -> list[Job]:
        with self._lock:
            return list(self._latest)

    def submit(self, kind: Kind, collection: Collection, key: str, work: Work) -> Job:
        """Queue work on input that only this process has."""
        with self._lock:
            if self._queues[kind].qsize() >= MAX_WAITING:
                raise Conflict(f"{MAX_WAITING} such jobs are waiting already. Try again when some have finished.")
            return self._queue(Job(kind=kind, collection=collection.name, key=key), work)

    def learn(self, collection: Collection, *, if_due: bool = False) -> Job:
        """Queue a job, unless one for this collection is waiting already."""

        def work(progress: Progress) -> None:
            with learning_lock(collection):
                if not if_due or learning_is_due(collection):
                    learn_concepts(collection, self._threads, progress)

        with self._lock:
            for job in self._latest:
                if (job.kind, job.collection, job.state) == ("learn", collection.name, "queued"):
                    return job
            return self._queue(Job(collection=collection.name), work)

    def _queue(self, job: Job, work: Work) -> Job:
        self._latest.appendleft(job)
        self._queues[job.kind].put((job, work))
        return job


def _work(waiting: queue.SimpleQueue[tuple[Job, Work]]) -> None:
    while True:
        _run(*waiting.get())


def _run(job: Job, work: Work) -> None:
    def report(stage: str, done: int, total: int | None) -> None:
        job.stage, job.done, job.total = stage, done, total

    job.state = "running"
    try:
        job.result = work(report)
        job.state = "done"
        log.info("The '%s' job of '%s' is done.", job.kind, job.collection)
    except Exception as error:
        job.error = str(error) if isinstance(error, TrimtabError) else "Trimtab failed. See the server's log."
        job.state = "failed"
        # What is wrong with a caller's input may quote it, and so stays out of the log.
        trace = not (job.key and isinstance(error, TrimtabError))
        log.error("The '%s' job of '%s' failed.", job.kind, job.collection, exc_info=trace)
