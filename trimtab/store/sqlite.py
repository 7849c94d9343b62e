"""SQLite: one file in the data folder, for the processes of one machine."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event


class Sqlite:
    mend = "Check the disk's free space and the folder's permissions."
    erase = "PRAGMA wal_checkpoint(TRUNCATE)"

    def __init__(self, file: Path) -> None:
        self.name, self._folder = f"'{file.parent}'", file.parent
        url = URL.create("sqlite", database=str(file))
        self.engine = create_engine(
            url, connect_args={"timeout": 300}, pool_size=8, max_overflow=-1, hide_parameters=True
        )
        event.listen(self.engine, "connect", _configure)

    def begin(self, db: Connection, write: bool, collection: int) -> None:
        db.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")

    def prepare(self, db: Connection) -> None:
        """The file is made by opening it."""

    def lock(self, name: str) -> AbstractContextManager[object]:
        return FileLock(self._folder / f"{name}.lock")


def _configure(connection: Any, _: object) -> None:
    connection.isolation_level = None  # sqlite3 would put off BEGIN until the first write
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
