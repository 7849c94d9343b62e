"""Reading and writing the records of background jobs."""

import time
from typing import Any

from sqlalchemy import Connection, Row, select

from trimtab.store.schema import jobs

KEPT = 100  # of those that have ended ...
KEPT_SECONDS = 86_400  # ... and for no longer than this, since a result can hold the caller's input
SILENCE = 15  # seconds after which a job's server counts as gone


def add(db: Connection, collection: int, id: str, record: dict[str, Any]) -> None:
    now = time.time()
    db.execute(jobs.insert().values(collection=collection, id=id, created=now, seen=now, record=record))


def update(db: Connection, id: str, record: dict[str, Any], result: dict[str, Any] | None) -> None:
    db.execute(jobs.update().where(jobs.c.id == id).values(seen=time.time(), record=record, result=result))


def load(db: Connection, id: str | None = None) -> list[Row[Any]]:
    """Each job's `record` and whether it has gone `silent`, the newest first. Or one job's, with its `result`."""
    query = select(jobs.c.record, (jobs.c.seen < time.time() - SILENCE).label("silent"))
    query = query.order_by(jobs.c.created.desc()) if id is None else query.add_columns(jobs.c.result).filter_by(id=id)
    return list(db.execute(query))


def expired(db: Connection) -> list[str]:
    rows, now = db.execute(select(jobs.c.id, jobs.c.seen).order_by(jobs.c.created.desc())), time.time()
    return [id for n, (id, seen) in enumerate(rows) if now - seen > (KEPT_SECONDS if n < KEPT else SILENCE)]


def delete(db: Connection, ids: list[str]) -> None:
    db.execute(jobs.delete().where(jobs.c.id.in_(ids)))
