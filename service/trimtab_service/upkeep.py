"""What a server does besides answering: warming up, storing counters, and noticing when to learn concepts."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

from trimtab import Collection, Trimtab, TrimtabError
from trimtab.rules.review import review_documents
from trimtab_indexer.learning import learning_is_due
from trimtab_service.jobs import Jobs

TICK = 1  # seconds
QUIET = 5  # seconds without a write before concepts are learned

log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, trimtab: Trimtab, ingesting: Callable[[], bool]) -> None:
        self.not_ready: str | None = "The encoders and indexes are still loading."
        self.jobs = Jobs(max(1, trimtab.settings.threads // 2))  # the other cores stay with search
        self._trimtab, self._ingesting = trimtab, ingesting
        self._stopping = threading.Event()
        self._written: dict[int, tuple[int, float]] = {}  # each collection's next passage, and since when

    def start(self) -> None:
        threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def _run(self) -> None:
        self._warm_up()
        import_module("scipy.optimize")  # or else the first correction would wait for it
        while not self._stopping.wait(TICK):
            with _surviving("Upkeep"):
                for collection in self._trimtab.collections():
                    self.not_ready = None
                    with _surviving(f"Upkeep of '{collection.name}'"):
                        collection.traffic.flush()
                        review_documents(collection.view)  # in case a writer died before it could
                        self._learn_when_quiet(collection)

    def _warm_up(self) -> None:
        """A broken collection is logged and answers with its error, while the others are served."""
        for collection in self._trimtab.collections():
            with _surviving(f"Loading '{collection.name}'"):
                collection.view.catch_up()
                collection.traffic.forget_expired()
                review_documents(collection.view)
                _ = collection.view.encoder.neutral
        if not self._trimtab.names():
            try:
                _ = self._trimtab.encoder().neutral
            except TrimtabError as error:
                self.not_ready = str(error)
                log.error("%s", error)
                return
        self.not_ready = None
        log.info("Ready.")

    def _learn_when_quiet(self, collection: Collection) -> None:
        view = collection.view
        view.catch_up()
        written, since = self._written.get(view.collection, (-1, 0))
        if written != view.next_passage:
            self._written[view.collection] = view.next_passage, time.monotonic()
        elif time.monotonic() - since > QUIET and not self._ingesting():
            self._written[view.collection] = written, float("inf")  # nothing more to do until the next write
            if learning_is_due(collection):
                self.jobs.learn(collection, if_due=True)


@contextmanager
def _surviving(task: str) -> Iterator[None]:
    try:
        yield
    except TrimtabError as error:
        log.error("%s failed: %s", task, error)
    except Exception:
        log.exception("%s failed.", task)
