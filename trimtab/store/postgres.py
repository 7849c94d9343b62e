"""PostgreSQL: a schema of Trimtab's own, for processes on any number of machines."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError

from trimtab.errors import InvalidInput, StoreUnavailable

SCHEMA = "trimtab"  # apart from the user's own tables, which may well include `documents` and `alembic_version`
_WRITERS, _NAMED = 0x7472_696D, 0x7472_696E  # the first halves of our advisory locks' keys

# Each side notices within 15 seconds that the other's machine is gone, and so frees its locks or connects anew.
_CLIENT = {
    "application_name": "trimtab",
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "5",
    "tcp_user_timeout": "15000",
}
_SESSION = f"""
    SET search_path = {SCHEMA};
    SET tcp_keepalives_idle = 5;
    SET tcp_keepalives_interval = 2;
    SET tcp_keepalives_count = 5;
    SET default_transaction_isolation = 'read committed';
    -- An acknowledged write is on disk, whatever the server's default.
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
    -- A plan kept from when a table was small can take minutes once it has grown.
    SET plan_cache_mode = force_custom_plan;
    -- Every statement has its index, which also gives its rows in order, however few the planner expects.
    SET enable_seqscan = off;
    SET enable_bitmapscan = off;
    SET jit = off;
"""


class Postgres:
    mend = "Check TRIMTAB_DATABASE_URL, and that the server is up and has free space and connections."
    erase = None  # autovacuum reuses the space of deleted rows in its own time

    def __init__(self, secret_url: str) -> None:
        url = _parse(secret_url)
        self.name = URL.create("postgresql", host=url.host, port=url.port, database=url.database).render_as_string()
        try:
            self.engine = create_engine(
                url.set(drivername="postgresql+psycopg", query={**_CLIENT, **url.query}),
                connect_args={"autocommit": True, "client_encoding": "utf8"},
                pool_size=4,
                max_overflow=16,
                pool_pre_ping=True,  # so that the first request after a restart finds a live connection
                hide_parameters=True,
                use_native_hstore=False,
            )
        except ImportError:
            raise StoreUnavailable('PostgreSQL needs an extra. Run: pip install ".[postgres]"') from None
        event.listen(self.engine, "connect", _configure)

    def begin(self, db: Connection, write: bool, collection: int) -> None:
        # A writer takes no snapshot, which would date from before its wait. Nobody else writes what it reads.
        turn = f"BEGIN; SET LOCAL lock_timeout = '300s'; SELECT pg_advisory_xact_lock({_WRITERS}, {collection})"
        db.exec_driver_sql(turn if write else "BEGIN ISOLATION LEVEL REPEATABLE READ")

    def prepare(self, db: Connection) -> None:
        if (encoding := db.exec_driver_sql("SHOW server_encoding").scalar()) != "UTF8":
            raise StoreUnavailable(f"{self.name} is in {encoding}. Use a database made with ENCODING 'UTF8'.")
        if not inspect(db).has_schema(SCHEMA):  # IF NOT EXISTS would need the privilege even where it does
            db.exec_driver_sql(f"CREATE SCHEMA {SCHEMA}")

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        with self.engine.connect() as db:
            try:
                db.exec_driver_sql(f"SELECT pg_advisory_lock({_NAMED}, {zlib.crc32(name.encode()) >> 1})")
                yield
            finally:
                db.invalidate()  # closing frees the lock, and can't fail if the server has restarted meanwhile


def _parse(secret_url: str) -> URL:
    """Where a password has a bare '@', part of it would be taken for the host, and so be shown in errors."""
    try:
        url = make_url(secret_url)
        if url.get_backend_name() in ("postgres", "postgresql") and "@" not in f"{url.host}{url.database}{url.query}":
            return url
    except (ArgumentError, ValueError):
        pass
    raise InvalidInput(
        "TRIMTAB_DATABASE_URL must look like postgresql://user:password@host:5432/database, with any '@' in the "
        "password written as %40. For SQLite, unset it."
    )


def _configure(connection: Any, _: object) -> None:
    connection.execute(_SESSION)
