"""Reading and writing guard queries and the search log."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema
from sqlalchemy import select

from trimtab.store.database import Transaction
from trimtab.store.documents import from_blobs, to_blob
from trimtab.store.schema import queries


class KnownQuery(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    time: datetime
    query: str
    filter: dict[str, Any] | None
    vector: SkipJsonSchema[Any] = Field(exclude=True)


def add(tx: Transaction, known: Sequence[KnownQuery], *, guard: bool) -> None:
    rows = [
        {
            **dict(q),
            "collection": tx.collection,
            "guard": guard,
            "time": q.time.timestamp(),
            "vector": to_blob(q.vector),
        }
        for q in known
    ]
    if rows:
        tx.db.execute(queries.insert(), rows)


def load(
    tx: Transaction, *, guard: bool, since: float = 0, id: str | None = None, limit: int | None = None
) -> list[KnownQuery]:
    """Guards or logged searches, the newest first."""
    query = select(*queries.c[*KnownQuery.model_fields]).where(
        queries.c.collection == tx.collection, queries.c.guard == guard, queries.c.time >= since
    )
    rows = tx.db.execute(
        (query if id is None else query.where(queries.c.id == id)).order_by(queries.c.time.desc()).limit(limit)
    )
    return [
        KnownQuery(
            **{
                **row._asdict(),
                "time": datetime.fromtimestamp(row.time, UTC),
                "vector": from_blobs([row.vector])[0],
            }
        )
        for row in rows
    ]


def forget(tx: Transaction, *, guard: bool, before: float = 1e308) -> None:
    mine = (queries.c.collection == tx.collection) & (queries.c.guard == guard)
    tx.db.execute(queries.delete().where(mine, queries.c.time < before))
