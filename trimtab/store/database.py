"""Connections, transactions and the change log."""

import secrets
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from pydantic import SecretStr
from sqlalchemy import Connection, Engine, Row, Select, bindparam, exc, inspect, select, text

from trimtab.errors import NotFound, StoreUnavailable
from trimtab.store.postgres import Postgres
from trimtab.store.reads import Reader
from trimtab.store.schema import REVISION, changes, collections
from trimtab.store.sqlite import Sqlite

FILE = "trimtab.sqlite"
_STATE = select(collections).where(collections.c.id == bindparam("id"))
_VERSION = _STATE.with_only_columns(collections.c.version)
_PAGE = 100
_LATER = (
    select(changes.c.version, changes.c.change)
    .where(changes.c.collection == bindparam("id"), changes.c.version > bindparam("version"))
    .order_by(changes.c.version)
    .limit(_PAGE)
)


class Backend(Protocol):
    """All that differs between the databases, besides the column types in `strings`."""

    engine: Engine
    name: str  # for messages, so without any password
    mend: str

    @property
    def erase(self) -> str | None:
        """The statement that clears the last copies of deleted rows from the disk."""

    def begin(self, db: Connection, write: bool, collection: int) -> None:
        """Start a snapshot, or wait for the turn to write to a collection (0: to what belongs to none)."""

    def prepare(self, db: Connection) -> None:
        """Make a place for the tables."""

    def lock(self, name: str) -> AbstractContextManager[object]: ...


@dataclass
class Change:
    """What a write did, or a run of writes together."""

    added: list[int] = field(default_factory=list)  # passage ids
    removed: list[int] = field(default_factory=list)
    documents: list[str] = field(default_factory=list)  # added, replaced or deleted
    rules: list[str] = field(default_factory=list)
    concepts: bool = False
    settings: bool = False
    purged: bool = False


@dataclass
class Transaction:
    """One collection, seen through one connection. A write notes what it does in `change`."""

    db: Connection
    collection: int
    change: Change = field(default_factory=Change)

    def state(self) -> Row[Any]:
        """The collection's own row."""
        return _existing(self.db.execute(_STATE, {"id": self.collection}).first())

    def update(self, **values: object) -> None:
        self.db.execute(collections.update().where(collections.c.id == self.collection).values(**values))

    def stamp(self, version: int) -> str | None:
        """A version's random mark. Two databases that have the same one have had the same writes up to it."""
        return self.db.scalar(select(changes.c.stamp).filter_by(collection=self.collection, version=version))

    def changes(self, version: int) -> Iterator[Change]:
        """Each write after a version, the oldest first."""
        while True:
            page = self.db.execute(_LATER, {"id": self.collection, "version": version}).all()
            yield from (Change(**entry.change) for entry in page)
            if len(page) < _PAGE:
                return
            version = page[-1].version


class Store:
    """The database at `url`, or else SQLite in `folder`. Either way, derived files are kept in `folder`."""

    def __init__(self, folder: Path, url: SecretStr | None = None, *, create: bool = True) -> None:
        self.folder = folder
        self._backend: Backend = Postgres(url.get_secret_value()) if url else Sqlite(folder / FILE)
        self.name, self._engine = self._backend.name, self._backend.engine
        self._reader = Reader(self._engine)
        self._failures = (exc.DBAPIError, exc.TimeoutError, self._engine.dialect.loaded_dbapi.Error)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self.lock("open"):
                self._migrate(create)
        except OSError as error:
            raise StoreUnavailable(f"Can't use '{folder}' as the data folder: {error.strerror}.") from error

    @contextmanager
    def connect(self, *, write: bool = False, collection: int = 0) -> Iterator[Connection]:
        """A transaction. Readers see one snapshot, and a collection's writers take turns, across processes too."""
        with self._bare() as db:
            self._backend.begin(db, write, collection)
            yield db

    @contextmanager
    def read(self, collection: int) -> Iterator[Transaction]:
        with self.connect() as db:
            yield Transaction(db, collection)

    @contextmanager
    def write(self, collection: int) -> Iterator[Transaction]:
        """A transaction that, if it notes a change, logs it under the collection's next version."""
        with self.connect(write=True, collection=collection) as db:
            tx = Transaction(db, collection)
            version = tx.state().version + 1  # fails early if the collection has been dropped
            yield tx
            if change := {name: value for name, value in vars(tx.change).items() if value}:
                tx.update(version=version)
                entry = {"collection": collection, "version": version, "stamp": secrets.token_hex(8), "change": change}
                db.execute(changes.insert(), entry)

    def fetch(self, statement: Select[Any], **values: object) -> list[Any]:
        """The rows of one statement as named tuples, with every write committed so far, at the least cost.

        The statement is compiled once and kept, so make it once too, with `bindparam` and `among`.
        """
        try:
            return self._reader.fetch(statement, values)
        except self._failures as error:
            raise self._unavailable(error) from error

    def version(self, collection: int) -> int:
        return _existing(next(iter(self.fetch(_VERSION, id=collection)), None)).version

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Wait until no other process that uses this database holds `name`. One that dies lets go."""
        with self._reporting(), self._backend.lock(name):
            yield

    def empty_log(self) -> None:
        """Clear SQLite's write-ahead log, which still holds copies of what was deleted."""
        if statement := self._backend.erase:
            with self._bare() as db:
                db.exec_driver_sql(statement)

    def copy_to(self, file: Path) -> None:
        """Write a consistent, compact copy of SQLite's file without stopping other readers or writers."""
        with self._bare() as db:
            db.exec_driver_sql("VACUUM INTO ?", (str(file),))

    def close(self) -> None:
        self._reader.close()
        self._engine.dispose()

    @contextmanager
    def _bare(self) -> Iterator[Connection]:
        with self._reporting(), self._engine.begin() as db:
            yield db

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except exc.IntegrityError:
            raise
        except self._failures as error:
            raise self._unavailable(error) from error

    def _unavailable(self, error: Exception) -> StoreUnavailable:
        cause = str(getattr(error, "orig", error)).partition("\n")[0].rstrip(".")  # later lines may quote a row
        return StoreUnavailable(f"The database in {self.name} failed: {cause}. {self._backend.mend}")

    def _migrate(self, create: bool) -> None:
        with self.connect() as db:
            tracked = inspect(db).has_table("alembic_version")
            revision = db.scalar(text("SELECT version_num FROM alembic_version")) if tracked else ""
        if not revision and not create:
            raise StoreUnavailable(f"{self.name} holds no Trimtab data.")
        if revision > REVISION:
            raise StoreUnavailable(f"A newer Trimtab wrote the data in {self.name}. Upgrade to open it.")
        if revision < REVISION:
            from alembic import command, config  # slow to import, and rarely needed

            with self.connect(write=True) as db:
                self._backend.prepare(db)
                settings = config.Config(attributes={"connection": db})
                settings.set_main_option("script_location", "trimtab.store:migrations")
                command.upgrade(settings, "head")


def _existing(row: Row[Any] | None) -> Row[Any]:
    if row is None:
        raise NotFound("The collection has been dropped.", "collection")
    return row
