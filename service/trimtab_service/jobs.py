"""Learning concepts in the background, one collection at a time, where callers can watch it."""

import logging
import queue
import secrets
import threading
from collections import deque
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel, Field

from trimtab import Collection, TrimtabError
from trimtab_indexer.learning import learn_concepts, learning_is_due, learning_lock

log = logging.getLogger(__name__)


class Job(BaseModel):
    id: str = Field(default_factory=lambda: f"j{secrets.token_hex(4)}")
    kind: Literal["learn"] = "learn"
    collection: str
    state: Literal["queued", "running", "done", "failed"] = "queued"
    stage: str = ""
    done: int = 0
    total: int | None = None
    error: str | None = None
    created_at: datetime = Field(default_factory=lambda: datetime.now(UTC))


class Jobs:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._latest: deque[Job] = deque(maxlen=100)
        self._queue: queue.SimpleQueue[tuple[Job, Collection, bool]] = queue.SimpleQueue()
        self._lock = threading.Lock()
        threading.Thread(target=self._work, daemon=True).start()

    def latest(self) -> list[Job]:
        with self._lock:
            return list(self._latest)

    def learn(self, collection: Collection, *, if_due: bool = False) -> Job:
        """Queue a job, unless one for this collection is waiting already."""
        with self._lock:
            for job in self._latest:
                if job.collection == collection.name and job.state == "queued":
                    return job
            self._latest.appendleft(job := Job(collection=collection.name))
        self._queue.put((job, collection, if_due))
        return job

    def _work(self) -> None:
        while True:
            job, collection, if_due = self._queue.get()
            try:
                self._run(job, collection, if_due)
                job.state = "done"
                log.info("Learned the concepts of '%s'.", job.collection)
            except Exception as error:
                job.state = "failed"
                job.error = str(error) if isinstance(error, TrimtabError) else "Trimtab failed. See the server's log."
                log.exception("Learning the concepts of '%s' failed.", job.collection)

    def _run(self, job: Job, collection: Collection, if_due: bool) -> None:
        def report(stage: str, done: int, total: int | None) -> None:
            job.stage, job.done, job.total = stage, done, total

        with learning_lock(collection):
            job.state = "running"
            if not if_due or learning_is_due(collection):
                learn_concepts(collection, self._threads, report)
