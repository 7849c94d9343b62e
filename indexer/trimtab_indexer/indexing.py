"""Put files of documents into a collection."""

import json
import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Self

from trimtab import Collection, Document, Trimtab
from trimtab.encoder import Encoder
from trimtab.errors import InvalidInput, StoreUnavailable
from trimtab.filters import NO_FILTER, Filter
from trimtab.ingest import Ingested, plan
from trimtab.progress import Progress, silent
from trimtab_indexer.reading import Layout, document_files, read_documents
from trimtab_indexer.reading.files import READABLE, located

log = logging.getLogger(__name__)

# A batch is what an interruption can lose, so it is sized by the work of embedding it.
BATCH_CHARACTERS = 30_000
BATCH_DOCUMENTS = 4096

Batch = tuple[str, list[Document]]
"""Documents after their source."""
Adder = Callable[[Collection, Iterable[Batch]], Iterator[Ingested]]
"""Embeds and writes batches, and yields the counts of each write."""


def add_here(collection: Collection, batches: Iterable[Batch], confined: Filter = NO_FILTER) -> Iterator[Ingested]:
    return (collection.add(batch, source, confined) for source, batch in batches)


def index_files(
    trimtab: Trimtab, name: str, paths: Sequence[Path], model: str | None = None, progress: Progress = silent
) -> tuple[Collection, Ingested]:
    with Import(trimtab, paths) as found:
        found.read(Layout(), progress)
        return found.write(name, model, progress)


class Import:
    """Every document is read and checked before any is written, so that a bad line leaves the store as it was.

    In between they wait on disk: a PDF is parsed once, and what is written is what was checked.
    """

    def __init__(
        self, trimtab: Trimtab, paths: Sequence[Path], exclude: Sequence[str] = (), *, lasting: bool = True
    ) -> None:
        """Unless the files are `lasting`, documents don't record which one they came from."""
        self.paths, self._lasting = paths, lasting
        self.files, self.skipped = document_files(paths, trimtab.settings.data, exclude)
        self.contents: dict[str, int] = {}
        """A hash of each document that was read, by id."""
        self._trimtab = trimtab
        self._waiting = tempfile.TemporaryFile("w+", encoding="ascii", dir=trimtab.settings.data)  # noqa: SIM115

    def read(self, layout: Layout, progress: Progress = silent) -> None:
        try:
            for file in self.files:
                self._read(file, layout, progress)
            self._waiting.flush()
        except OSError as error:
            raise StoreUnavailable(f"Can't write in {self._trimtab.settings.data}: {error.strerror}.") from None
        if not self.contents:
            reasons = "".join(f" Skipped {path}: {why}." for path, why in list(self.skipped.items())[:5])
            raise InvalidInput(f"There are no documents in {', '.join(map(str, self.paths))}.{reasons} {READABLE}.")
        progress("Reading", len(self.contents), len(self.contents))

    def write(
        self, name: str, model: str | None = None, progress: Progress = silent, add: Adder = add_here
    ) -> tuple[Collection, Ingested]:
        self.check(self._trimtab.encoder_of(name, model))
        collection = self._trimtab.create(name, model)
        self._warn_of_shared_ids(collection)
        return collection, self._add(collection, progress, add)

    def check(self, encoder: Encoder) -> None:
        """Only vectors and long titles can still be refused, and that takes the model."""
        for batch in _batches(d for _, d in self._documents() if d.vector is not None or not encoder.can_head(d.title)):
            plan(encoder, batch)

    def add_to(self, collection: Collection, progress: Progress = silent, confined: Filter = NO_FILTER) -> Ingested:
        return self._add(collection, progress, partial(add_here, confined=confined))

    def sources(self) -> set[str]:
        return set(map(_source, self.files))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # closing flushes, which fails again on a full disk
            self._waiting.close()

    def _add(self, collection: Collection, progress: Progress, add: Adder) -> Ingested:
        batches = (
            (source if self._lasting else "", batch)
            for source, documents in groupby(self._documents(), itemgetter(0))
            for batch in _batches(document for _, document in documents)
        )
        result = Ingested()
        progress("Embedding", 0, len(self.contents))
        for counts in add(collection, batches):
            result += counts
            progress("Embedding", result.added + result.replaced + result.unchanged, len(self.contents))
        return result

    def _read(self, file: Path, layout: Layout, progress: Progress) -> None:
        """Set a file's documents aside, less exact repeats."""
        source, empty = _source(file), True
        for place, document in read_documents(file, layout):
            content = hash((document.digest(), json.dumps(document.metadata, sort_keys=True)))
            empty = False
            if document.id not in self.contents:
                self.contents[document.id] = content
                self._waiting.write(json.dumps([source, dict(document)]) + "\n")
                progress("Reading", len(self.contents), None)
            elif self.contents[document.id] != content:
                earlier = next(source for source, other in self._documents() if other.id == document.id)
                raise InvalidInput(
                    f"{place}: an earlier, different document{f' in {earlier}' * (earlier != source)} has the id "
                    f"{document.id!r} too. Give each its own, or choose another --id-column."
                )
        if empty:
            self.skipped[file] = "no text in it"

    def _documents(self) -> Iterator[tuple[str, Document]]:
        """Each document after its source."""
        self._waiting.seek(0)
        for source, fields in map(json.loads, self._waiting):
            yield source, Document.model_construct(**fields)

    def _warn_of_shared_ids(self, collection: Collection) -> None:
        """Two exports that both count from 1 overwrite each other, which is seldom meant."""
        stored, ours = collection.sources(), self.sources()
        others = {source for source in set(stored.values()) - ours if Path(source).exists()}
        if shared := [id for id in self.contents if stored.get(id) in others]:
            message = "Ids that came from other files are taken over: %d, such as %r from %s."
            log.warning(message, len(shared), shared[0], stored[shared[0]])


def _source(file: Path) -> str:
    return str(located(file)).encode(errors="backslashreplace").decode()  # a file's name needn't be Unicode


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch, characters = [], 0
    for document in documents:
        batch.append(document)
        characters += 0 if document.vector else len(document.title) + len(document.text)
        if characters >= BATCH_CHARACTERS or len(batch) == BATCH_DOCUMENTS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
