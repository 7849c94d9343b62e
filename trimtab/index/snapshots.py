"""A quantised index on disk, so that a start needn't read every vector. It can always be made again."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

import faiss
import numpy as np
from filelock import FileLock
from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from trimtab.errors import NotFound, TrimtabError
from trimtab.index.quantised import Quantised
from trimtab.index.table import Arrays, Table
from trimtab.index.vectors import Index
from trimtab.store import documents
from trimtab.store.database import Store, Transaction
from trimtab.store.schema import collections

FOLDER = "indexes"
FORMAT = f"1, FAISS {faiss.__version__}"
STALE_SHARE, STALE_VERSIONS = 0.02, 10_000  # past these, catching up adds much to a start

Taken = TypeVar("Taken")
log = logging.getLogger(__name__)


class Header(BaseModel):
    format: str = FORMAT
    version: int
    stamp: str  # that version's, which no other database has
    next_passage: int
    passages: int

    def is_stale(self, now: "Header") -> bool:
        added = now.next_passage - self.next_passage
        removed = self.passages + added - now.passages
        return added + removed > STALE_SHARE * now.passages or now.version > self.version + STALE_VERSIONS


class Snapshot:
    """One collection's file. It is a NumPy archive, whose checksums are verified as it is read."""

    def __init__(self, store: Store, collection: int) -> None:
        self._store, self._collection = store, collection
        self._file = store.folder / FOLDER / f"{collection}.npz"
        self._draft = self._file.with_suffix(".draft")

    def header(self, tx: Transaction) -> Header | None:
        """If there is a file, and it is of this very collection."""
        return self._read(tx, lambda header, _: header)

    def load(self, tx: Transaction) -> tuple[Index, int] | None:
        """The index and its version."""

        def index(header: Header, saved: Arrays) -> tuple[Index, int]:
            kind = Quantised(saved, partial(documents.vectors_of, self._store, self._collection))
            return Index(tx.state().dimensions, kind, Table(saved)), header.version

        return self._read(tx, index)

    def save(self, header: Header, arrays: Arrays) -> None:
        """A failure is only logged, since all it costs is a slower start."""
        try:
            self._file.parent.mkdir(exist_ok=True)
            with FileLock(self._file.parent / "saving.lock"):
                try:
                    with self._draft.open("wb") as draft:
                        described = np.frombuffer(header.model_dump_json().encode(), np.uint8)
                        np.savez(draft, allow_pickle=False, header=described, **arrays)
                    with suppress(FileNotFoundError):  # a purge has taken the draft
                        self._draft.replace(self._file)
                finally:
                    self._draft.unlink(missing_ok=True)
        except OSError as error:
            log.warning("Can't write '%s': %s. The next start will be slow.", self._file, error.strerror)
        try:  # the collection may have been purged or dropped meanwhile
            with self._store.read(self._collection) as tx:
                tx.state()
                self.discard_if_purged(tx)
        except NotFound:
            self.discard()

    def discard(self) -> None:
        for file in (self._draft, self._file):
            with suppress(FileNotFoundError, NotADirectoryError):
                file.unlink()

    def discard_if_purged(self, tx: Transaction) -> None:
        header = self.header(tx)
        if not header or any(change.purged for change in tx.changes(header.version)):
            self.discard()

    def _read(self, tx: Transaction, take: Callable[[Header, Arrays], Taken]) -> Taken | None:
        try:
            with self._file.open("rb") as file, np.load(file, allow_pickle=False) as saved:
                header = Header.model_validate_json(saved["header"].tobytes())
                if header.format == FORMAT and tx.stamp(header.version) == header.stamp:
                    return take(header, saved)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (TrimtabError, SQLAlchemyError, MemoryError):
            raise
        except Exception as error:  # NumPy and zipfile have many ways to say so
            log.warning("'%s' is damaged, and will be made again: %s", self._file, error)
            with suppress(OSError):
                self._file.unlink()
        return None


def sweep(store: Store) -> None:
    """Remove the files of collections that have been dropped."""
    files = [file for file in (store.folder / FOLDER).glob("*.*") if file.stem.isdecimal()]
    if files:
        with store.connect() as db:
            present = set(db.scalars(select(collections.c.id)))
        for file in files:
            if int(file.stem) not in present:
                file.unlink(missing_ok=True)
