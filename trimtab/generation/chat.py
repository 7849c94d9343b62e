"""The language model as its callers see it. It runs in a worker, so nothing here imports torch."""

import threading
from collections.abc import Iterator, Sequence
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Literal, Self

from pydantic import BaseModel, Field

from trimtab.collection import Collection
from trimtab.concepts.catalogue import Edit, Phrase
from trimtab.errors import InvalidInput, ModelUnavailable, NotFound, TrimtabError
from trimtab.filters import NO_FILTER, Filter
from trimtab.generation.exchange import Aim, Event, Finished, Order, Topic
from trimtab.generation.features import PREFIX, Features
from trimtab.generation.passages import passage_topic
from trimtab.generation.settings import ChatSettings
from trimtab.worker import Worker
from trimtab.workspace import Trimtab

MAX_AIMS = 8
MAX_PHRASE = 300


class Applied(BaseModel):
    """One item of `steer`, as it was applied."""

    source: Literal["phrase", "collection", "model"]
    concept: str | None
    label: str = Field(description="The phrase, or the concept's label.")
    scale: float
    add: float
    layers: list[int] = Field([], description="Whose outputs were moved, counted from 0.")
    words: list[str] = Field([], description="Those that it brings on, or holds back.")


def is_feature(item: Edit | Phrase) -> bool:
    return isinstance(item, Edit) and item.concept.startswith(PREFIX)


class Reply:
    """An order's events. Closing it early stops the writing."""

    def __init__(self, line: Connection) -> None:
        self.line = line

    def receive(self) -> Event:
        """The next event, which is waited for unless `line` is readable."""
        try:
            event = self.line.recv()
        except (EOFError, OSError):
            raise ModelUnavailable("The language model's process died. Is memory short? Try again.") from None
        if isinstance(event, TrimtabError):
            raise event
        return event

    def __iter__(self) -> Iterator[Event]:
        with self.line:
            while not isinstance(event := self.receive(), Finished):
                yield event
            yield event


class Chat:
    """Safe to share between threads. The model's process starts with the first order."""

    def __init__(self, trimtab: Trimtab, settings: ChatSettings | None = None) -> None:
        self.settings, self._shared = settings or ChatSettings.from_environment(), trimtab.settings
        self.features = Features(trimtab, self.settings.model)
        self._worker: Worker | None = None
        self._lock = threading.Lock()

    def aims(
        self, steer: Sequence[Edit | Phrase], collection: Collection | None = None, confined: Filter = NO_FILTER
    ) -> tuple[tuple[Aim, ...], list[Applied]]:
        """A `steer` list as the model takes it, and as an answer reports it."""
        if len(steer) > MAX_AIMS:
            raise InvalidInput(f"An answer can be steered by {MAX_AIMS} things at most.", "steer")
        pairs = [
            self._phrase(item) if isinstance(item, Phrase) else self._edit(item, collection, confined) for item in steer
        ]
        return tuple(Aim(topic, told.add, told.scale) for topic, told in pairs), [told for _, told in pairs]

    def submit(self, order: Order) -> Reply:
        ours, theirs = Pipe()
        call = "trimtab.generation.engine:submit", self.settings, self._shared.device, self._shared.cache, order, theirs
        with self._lock, theirs:
            self._worker = self._worker or Worker(self._shared.threads)
            try:
                self._worker.call(*call)
            except ModelUnavailable:  # the process had died, and that call has started another
                self._worker.call(*call)
        return Reply(ours)

    def close(self) -> None:
        if self._worker:
            self._worker.close(interrupted=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _phrase(self, phrase: Phrase) -> tuple[Topic, Applied]:
        if len(text := " ".join(phrase.text.split())) > MAX_PHRASE:
            raise InvalidInput(f"A phrase that steers an answer has {MAX_PHRASE} characters at most.", "steer")
        return Topic(text), Applied(source="phrase", concept=None, label=text, scale=1, add=phrase.add)

    def _edit(self, edit: Edit, collection: Collection | None, confined: Filter) -> tuple[Topic, Applied]:
        if own := is_feature(edit):
            try:
                topic, label = self.features.topic(edit.concept)
            except NotFound as error:
                raise InvalidInput(str(error), error.field) from None
        elif collection:
            topic, label = passage_topic(collection.view, edit.concept, confined)
        else:
            raise InvalidInput(f"Name the collection that has the concept '{edit.concept[:100]}'.", "collection")
        label = "" if confined else label  # it is made of every tenant's words
        return topic, Applied(
            source="model" if own else "collection", concept=edit.concept, label=label, scale=edit.scale, add=edit.add
        )
