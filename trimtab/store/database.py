"""Connections, transactions and the change log."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Row, bindparam, create_engine, event, inspect, select, text
from sqlalchemy.exc import DatabaseError, IntegrityError

from trimtab.errors import NotFound, StoreUnavailable
from trimtab.store.schema import REVISION, changes, collections

FILE = "trimtab.sqlite"
_VERSION = select(collections.c.version).where(collections.c.id == bindparam("id"))


@dataclass
class Change:
    """What a write did, or a run of writes together."""

    added: list[int] = field(default_factory=list)  # passage ids
    removed: list[int] = field(default_factory=list)
    documents: list[str] = field(default_factory=list)  # added, replaced or deleted
    rules: list[str] = field(default_factory=list)
    concepts: bool = False
    settings: bool = False


@dataclass
class Transaction:
    """One collection, seen through one connection. A write notes what it does in `change`."""

    db: Connection
    collection: int
    change: Change = field(default_factory=Change)

    def state(self) -> Row[Any]:
        """The collection's own row."""
        return _existing(self.db.execute(select(collections).where(collections.c.id == self.collection)).first())

    def update(self, **values: object) -> None:
        self.db.execute(collections.update().where(collections.c.id == self.collection).values(**values))

    def changes_since(self, version: int) -> Change:
        total = Change()
        later = (changes.c.collection == self.collection) & (changes.c.version > version)
        for entry in self.db.scalars(select(changes.c.change).where(later).order_by(changes.c.version)):
            for name, value in entry.items():
                if isinstance(value, list):
                    getattr(total, name).extend(value)
                else:
                    setattr(total, name, True)
        return total


class Store:
    def __init__(self, folder: Path, *, create: bool = True) -> None:
        self.folder = folder
        url = URL.create("sqlite", database=str(folder / FILE))
        self._engine = create_engine(
            url, connect_args={"timeout": 300}, pool_size=8, max_overflow=-1, hide_parameters=True
        )
        event.listen(self._engine, "connect", _configure)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(folder / "open.lock"):
                self._migrate(create)
        except OSError as error:
            raise StoreUnavailable(f"Can't use '{folder}' as the data folder: {error.strerror}.") from error

    @contextmanager
    def connect(self, *, write: bool = False) -> Iterator[Connection]:
        """A transaction. Readers see one snapshot, and writers take turns, across processes too."""
        with self._bare() as db:
            db.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
            yield db

    @contextmanager
    def read(self, collection: int) -> Iterator[Transaction]:
        with self.connect() as db:
            yield Transaction(db, collection)

    @contextmanager
    def write(self, collection: int) -> Iterator[Transaction]:
        """A transaction that, if it notes a change, logs it under the collection's next version."""
        with self.connect(write=True) as db:
            tx = Transaction(db, collection)
            tx.state()  # fails early if the collection has been dropped
            yield tx
            if entry := {name: value for name, value in asdict(tx.change).items() if value}:
                version = tx.state().version + 1
                tx.update(version=version)
                db.execute(changes.insert().values(collection=collection, version=version, change=entry))

    def version(self, collection: int) -> int:
        with self.connect() as db:
            return _existing(db.execute(_VERSION, {"id": collection}).first()).version

    def empty_log(self) -> None:
        """Clear the write-ahead log, which still holds copies of what was deleted."""
        with self._bare() as db:
            db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def copy_to(self, file: Path) -> None:
        """Write a consistent, compact copy without stopping other readers or writers."""
        with self._bare() as db:
            db.exec_driver_sql("VACUUM INTO ?", (str(file),))

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _bare(self) -> Iterator[Connection]:
        try:
            with self._engine.begin() as db:
                yield db
        except IntegrityError:
            raise
        except DatabaseError as error:
            raise StoreUnavailable(
                f"The database in '{self.folder}' failed: {error.orig}. Check the disk's free space and the "
                "folder's permissions."
            ) from error

    def _migrate(self, create: bool) -> None:
        with self.connect() as db:
            tracked = inspect(db).has_table("alembic_version")
            revision = db.scalar(text("SELECT version_num FROM alembic_version")) if tracked else ""
        if not revision and not create:
            raise StoreUnavailable(f"'{self.folder}' holds no Trimtab data.")
        if revision > REVISION:
            raise StoreUnavailable(f"A newer Trimtab wrote the data in '{self.folder}'. Upgrade to open it.")
        if revision < REVISION:
            from alembic import command, config  # slow to import, and rarely needed

            with self.connect(write=True) as db:
                settings = config.Config(attributes={"connection": db})
                settings.set_main_option("script_location", "trimtab.store:migrations")
                command.upgrade(settings, "head")


def _existing(row: Row[Any] | None) -> Row[Any]:
    if row is None:
        raise NotFound("The collection has been dropped.", "collection")
    return row


def _configure(connection: Any, _: object) -> None:
    connection.isolation_level = None  # sqlite3 would put off BEGIN until the first write
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
