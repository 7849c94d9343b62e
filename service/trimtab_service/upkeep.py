"""What a server does besides answering: warming up, storing counters, tending indexes, learning concepts."""

import gc
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module

from trimtab import Collection, Trimtab, TrimtabError
from trimtab.errors import StoreUnavailable
from trimtab.index.snapshots import sweep
from trimtab.rules.review import review_documents
from trimtab_indexer.learning import learning_is_due
from trimtab_service.jobs import Jobs

TICK = 1  # seconds
QUIET = 5  # seconds without a write before concepts are learned

log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, trimtab: Trimtab, ingesting: Callable[[], bool]) -> None:
        self.jobs = Jobs(trimtab.store, max(1, trimtab.settings.threads // 2))  # the other cores stay with search
        self._trimtab, self._ingesting = trimtab, ingesting
        self._cold: str | None = "The encoders and indexes are still loading."
        self._warmed = self._cut_off = False
        self._stopping = threading.Event()
        self._written: dict[int, tuple[int, float]] = {}  # each collection's next passage, and since when

    @property
    def not_ready(self) -> str | None:
        return "The database can't be reached. The server's log has the cause." if self._cut_off else self._cold

    def start(self) -> None:
        # A thread for each, so that a long task never holds up another.
        tasks = {self._tend: TICK, self._tend_indexes: TICK, self.jobs.save: TICK, self.jobs.forget_expired: 60}
        for task, seconds in tasks.items():
            threading.Thread(target=self._repeat, args=(task, seconds), daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        self.jobs.abandon()

    def warm_up(self) -> None:
        """A broken collection is logged and answers with its error, while the others are served."""
        for collection in self._trimtab.collections():
            with _surviving(f"Loading '{collection.name}'"):
                collection.search("warm up", record=False)
                collection.traffic.forget_expired()
                review_documents(collection.view)
        empty, self._warmed = not self._trimtab.names(), True
        if empty:
            try:
                _ = self._trimtab.encoder().neutral
            except TrimtabError as error:
                self._cold = str(error)
                log.error("%s", error)
                return
        self._cold = None
        _freeze()
        log.info("Ready.")

    def _repeat(self, task: Callable[[], None], seconds: float) -> None:
        while not self._stopping.is_set():
            with _surviving("Upkeep"), suppress(*[StoreUnavailable] * self._cut_off):  # an outage is logged once
                task()
            self._stopping.wait(seconds)

    def _tend(self) -> None:
        try:
            collections = list(self._trimtab.collections())
        except StoreUnavailable:
            self._cut_off = True
            raise
        if self._cut_off:
            self._cut_off = False
            log.info("The database is back.")
        if not self._warmed:
            return self.warm_up()
        import_module("scipy.optimize")  # or else the first correction would wait for it
        if dropped := self._written.keys() - {collection.view.collection for collection in collections}:
            self._written = {id: value for id, value in self._written.items() if id not in dropped}
            _freeze()  # which first frees their indexes
        for collection in collections:
            self._cold = None
            with _surviving(f"Upkeep of '{collection.name}'"):
                collection.traffic.flush()
                collection.view.catch_up()
                review_documents(collection.view)  # in case a writer died before it could
                self._learn_when_quiet(collection)
        return None

    def _tend_indexes(self) -> None:
        sweep(self._trimtab.store)
        for collection in self._trimtab.collections() if self._warmed else ():
            with _surviving(f"Tending the index of '{collection.name}'"):
                collection.view.tend()

    def _learn_when_quiet(self, collection: Collection) -> None:
        view = collection.view
        written, since = self._written.get(view.collection, (-1, 0))
        if written != view.next_passage:
            self._written[view.collection] = view.next_passage, time.monotonic()
        elif time.monotonic() - since > QUIET and not self._ingesting():
            settled = not learning_is_due(collection) or self.jobs.learn_if_due(collection)
            self._written[view.collection] = written, float("inf") if settled else time.monotonic()


def _freeze() -> None:
    """Keep what is loaded out of later garbage collections, which would stall searches to walk through it."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()


@contextmanager
def _surviving(task: str) -> Iterator[None]:
    try:
        yield
    except TrimtabError as error:
        log.error("%s failed: %s", task, error)
    except Exception:
        log.exception("%s failed.", task)
