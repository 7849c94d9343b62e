"""What a server does besides answering: warming up, storing counters, and learning concepts."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from filelock import Timeout

from trimtab import Collection, Trimtab, TrimtabError
from trimtab.rules.review import review_documents
from trimtab_indexer.learning import learn_concepts, learning_is_due, learning_lock

TICK = 2  # seconds
QUIET = 6  # seconds without a write before concepts are learned

log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, trimtab: Trimtab) -> None:
        self.not_ready: str | None = "The encoders and indexes are still loading."
        self._trimtab = trimtab
        self._stopping = threading.Event()
        self._written: dict[str, tuple[int, float]] = {}  # each collection's next passage, and since when

    def start(self) -> None:
        threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        for collection in self._collections():
            collection.traffic.flush()

    def _run(self) -> None:
        self._warm_up()
        for chore in (lambda collection: collection.traffic.flush(), self._learn):
            threading.Thread(target=self._repeat, args=(chore,), daemon=True).start()

    def _warm_up(self) -> None:
        """A broken collection is logged and answers with its error, while the others are served."""
        for collection in self._collections():
            with _surviving(f"Loading '{collection.name}'"):
                review_documents(collection.view)  # in case a crash came between a write and its review
                collection.view.catch_up()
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

    def _repeat(self, chore: Callable[[Collection], None]) -> None:
        while not self._stopping.wait(TICK):
            with _surviving("Listing collections"):
                for collection in self._collections():
                    with _surviving(f"Upkeep of '{collection.name}'"):
                        chore(collection)

    def _learn(self, collection: Collection) -> None:
        collection.view.catch_up()
        written, since = self._written.get(collection.name, (-1, 0))
        if written != collection.view.next_passage:
            self._written[collection.name] = collection.view.next_passage, time.monotonic()
        elif time.monotonic() - since > QUIET:
            self._written[collection.name] = written, float("inf")  # nothing more to do until the next write
            with suppress(Timeout), learning_lock(collection, wait=False):
                if learning_is_due(collection):
                    log.info("Learning the concepts of '%s'.", collection.name)
                    learn_concepts(collection, max(1, self._trimtab.settings.threads // 2))
                    log.info("Learned the concepts of '%s'.", collection.name)

    def _collections(self) -> list[Collection]:
        return [self._trimtab.collection(name) for name in self._trimtab.names()]


@contextmanager
def _surviving(task: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.error("%s failed: %s", task, error, exc_info=not isinstance(error, TrimtabError))
