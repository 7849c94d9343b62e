"""Long work in the background, where callers can watch it. A server runs jobs of one kind one at a time."""

import logging
import queue
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field
from sqlalchemy import Row

from trimtab import Collection, TrimtabError
from trimtab.errors import Conflict, StoreUnavailable
from trimtab.progress import Progress
from trimtab.store import jobs
from trimtab.store.database import Store
from trimtab_indexer.learning import learn_concepts, learning_is_due, learning_lock

MAX_WAITING = 20  # of one kind that callers send; each holds its input until it runs
_ABANDONED = "The server that had this job stopped before its end. Start it again."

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

    @property
    def open(self) -> bool:
        return self.state in ("queued", "running")


class Jobs:
    """A job runs in the server that took it. That server keeps its record in the store, for every server to show."""

    def __init__(self, store: Store, threads: int) -> None:
        self._store, self._threads = store, threads
        self._own: dict[str, Job] = {}  # until their ends are stored
        self._queues = {kind: queue.SimpleQueue[tuple[Job, Work]]() for kind in get_args(Kind)}
        self._queuing, self._saving = threading.Lock(), threading.Lock()
        for waiting in self._queues.values():
            threading.Thread(target=self._work, args=(waiting,), daemon=True).start()

    def latest(self) -> list[Job]:
        """The newest first, without their results."""
        with self._store.connect() as db:
            return [self._shown(row).model_copy(update={"result": None}) for row in jobs.load(db)]

    def get(self, id: str) -> Job | None:
        with self._store.connect() as db:
            return next(map(self._shown, jobs.load(db, id)), None)

    def submit(self, kind: Kind, collection: Collection, key: str, work: Work) -> Job:
        """Queue work on input that only this process has."""
        with self._queuing:
            if self._queues[kind].qsize() >= MAX_WAITING:
                raise Conflict(f"{MAX_WAITING} such jobs are waiting already. Try again when some have finished.")
            return self._queue(Job(kind=kind, collection=collection.name, key=key), collection, work)

    def learn(self, collection: Collection) -> Job:
        """Queue a job, unless one for this collection is waiting here already."""
        with self._queuing:
            for job in list(self._own.values()):
                if (job.kind, job.collection, job.state) == ("learn", collection.name, "queued"):
                    return job
            return self._queue(Job(collection=collection.name), collection, partial(self._learn, collection, False))

    def learn_if_due(self, collection: Collection) -> bool:
        """Queue a job if one is due. False means that a server has one under way: ask again, in case it dies."""
        with self._store.lock("queuing"):
            if any((job.kind, job.collection) == ("learn", collection.name) and job.open for job in self.latest()):
                return False
            if learning_is_due(collection):
                self._queue(Job(collection=collection.name), collection, partial(self._learn, collection, True))
            return True

    def save(self) -> None:
        """Store how far this server's jobs are, which also shows that it is alive. Call it every few seconds."""
        with self._saving:
            if current := [job.model_copy() for job in list(self._own.values())]:
                with self._store.connect(write=True) as db:
                    for job in current:
                        jobs.update(db, job.id, _record(job), job.result)
                for ended in (job for job in current if not job.open):
                    del self._own[ended.id]

    def forget_expired(self) -> None:
        with self._store.connect() as db:
            ids = jobs.expired(db)
        if ids:
            with self._store.connect(write=True) as db:
                jobs.delete(db, ids)

    def abandon(self) -> None:
        """Tell callers at once that this server is stopping."""
        for job in list(self._own.values()):
            if job.open:
                job.error, job.state = _ABANDONED, "failed"
        with suppress(StoreUnavailable):
            self.save()

    def _shown(self, row: Row[Any]) -> Job:
        if own := self._own.get(row.record["id"]):
            return own.model_copy()
        job = Job(**row.record, result=getattr(row, "result", None))
        if job.open and row.silent:
            job.error, job.state = _ABANDONED, "failed"
        return job

    def _queue(self, job: Job, collection: Collection, work: Work) -> Job:
        with self._store.write(collection.view.collection) as tx:
            jobs.add(tx.db, tx.collection, job.id, _record(job))
        self._own[job.id] = job
        self._queues[job.kind].put((job, work))
        return job

    def _learn(self, collection: Collection, if_due: bool, progress: Progress) -> None:
        with learning_lock(collection):
            if not if_due or learning_is_due(collection):
                learn_concepts(collection, self._threads, progress)

    def _work(self, waiting: queue.SimpleQueue[tuple[Job, Work]]) -> None:
        while True:
            _run(*waiting.get())
            with suppress(StoreUnavailable):  # the next `save` covers it
                self.save()


def _record(job: Job) -> dict[str, Any]:
    return job.model_dump(mode="json", exclude={"result"})


def _run(job: Job, work: Work) -> None:
    def report(stage: str, done: int, total: int | None) -> None:
        job.stage, job.done, job.total = stage, done, total

    job.state = "running"
    log.info("Started the '%s' job of '%s'.", job.kind, job.collection)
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
