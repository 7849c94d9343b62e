"""Reading and writing documents and their passages."""

import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Row, bindparam, func, select

from trimtab.arrays import Floats, Ints
from trimtab.documents import Document, Passage
from trimtab.filters import Exists, OneOf, Range, flatten, key
from trimtab.store.database import Transaction
from trimtab.store.schema import documents, fields, passages

_CHUNK = 4096  # well under the limit on a statement's parameters
_COMPARE = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_HITS = (
    select(*passages.c["id", "document", "start", "end", "text"], *documents.c["title", "metadata"])
    .join(documents, (documents.c.collection == passages.c.collection) & (documents.c.id == passages.c.document))
    .where(passages.c.collection == bindparam("collection"), passages.c.id.in_(bindparam("ids", expanding=True)))
)


class Rows(NamedTuple):
    """Passages in the form that an index takes."""

    ids: Ints
    documents: list[str]
    vectors: Floats


def to_blob(vector: Floats) -> bytes:
    return vector.astype("<f4").tobytes()


def from_blobs(blobs: Sequence[bytes]) -> Floats:
    return np.frombuffer(b"".join(blobs), "<f4").reshape(len(blobs), -1)


def put(tx: Transaction, batch: Sequence[tuple[Document, Sequence[Passage]]], source: str = "") -> None:
    """Add documents, replacing any with the same ids."""
    if not batch:
        return
    delete(tx, [document.id for document, _ in batch])
    first = number = tx.state().next_passage
    owner = {"collection": tx.collection}
    document_rows, passage_rows, field_rows = [], [], []
    for document, pieces in batch:
        document_rows.append({**owner, **document.model_dump(), "digest": document.digest(), "source": source})
        values = {(field, key(value)): _number(value) for field, value in flatten(document.metadata)}
        for start, end, vector in pieces:
            place = {"document": document.id, "start": start, "end": end, "text": document.text[start:end]}
            passage_rows.append({**owner, **place, "id": number, "vector": to_blob(vector)})
            field_rows += [
                {**owner, "passage": number, "field": field, "key": value, "number": size}
                for (field, value), size in values.items()
            ]
            number += 1
    for table, rows in ((documents, document_rows), (passages, passage_rows), (fields, field_rows)):
        if rows:
            tx.db.execute(table.insert(), rows)
    tx.update(next_passage=number)
    tx.change.added += range(first, number)
    tx.change.documents = list({*tx.change.documents, *(document.id for document, _ in batch)})


def delete(tx: Transaction, ids: Sequence[str]) -> list[str]:
    """Delete documents, and return the ids that were there."""
    gone: list[Row[Any]] = []
    for chunk in _chunks(ids):
        theirs = (passages.c.collection == tx.collection) & passages.c.document.in_(chunk)
        numbers = select(passages.c.id).where(theirs)
        tx.db.execute(fields.delete().where(fields.c.collection == tx.collection, fields.c.passage.in_(numbers)))
        gone += tx.db.execute(passages.delete().where(theirs).returning(passages.c.id, passages.c.document))
        tx.db.execute(documents.delete().where(documents.c.collection == tx.collection, documents.c.id.in_(chunk)))
    deleted = list({row.document for row in gone})
    tx.change.removed += [row.id for row in gone]
    tx.change.documents += deleted
    return deleted


def get(tx: Transaction, id: str) -> Document | None:
    query = select(*documents.c["id", "title", "text", "metadata"])
    row = tx.db.execute(query.where(documents.c.collection == tx.collection, documents.c.id == id)).first()
    return Document.model_construct(**row._asdict()) if row else None


def summaries(tx: Transaction, ids: Sequence[str]) -> dict[str, Row[Any]]:
    """The `digest`, `source` and `metadata` of those documents that exist."""
    query = select(*documents.c["id", "digest", "source", "metadata"]).where(documents.c.collection == tx.collection)
    return {row.id: row for chunk in _chunks(ids) for row in tx.db.execute(query.where(documents.c.id.in_(chunk)))}


def set_source(tx: Transaction, ids: Sequence[str], source: str) -> None:
    for chunk in _chunks(ids):
        chosen = (documents.c.collection == tx.collection) & documents.c.id.in_(chunk)
        tx.db.execute(documents.update().where(chosen).values(source=source))


def sources(tx: Transaction) -> dict[str, str]:
    """The file that each document came from, for those that came from one."""
    query = select(*documents.c["id", "source"]).where(
        documents.c.collection == tx.collection, documents.c.source != ""
    )
    return {row.id: row.source for row in tx.db.execute(query)}


def first_passages(tx: Transaction, ids: Sequence[str] | None = None, after: str = "") -> Iterator[tuple[str, int]]:
    """Documents in order of id, each with one of its passages: those of `ids`, or all that come `after` one."""
    query = select(passages.c.document, func.min(passages.c.id)).where(passages.c.collection == tx.collection)
    query = query.group_by(passages.c.document).order_by(passages.c.document)
    limits = (
        [passages.c.document > after] if ids is None else [passages.c.document.in_(c) for c in _chunks(sorted(ids))]
    )
    for limit in limits:
        with tx.db.execute(query.where(limit)) as rows:
            yield from ((id, passage) for id, passage in rows)


def passages_of(tx: Transaction, id: str) -> list[Passage]:
    query = select(*passages.c["start", "end", "vector"])
    rows = tx.db.execute(query.where(passages.c.collection == tx.collection, passages.c.document == id))
    return [Passage(start, end, from_blobs([blob])[0]) for start, end, blob in sorted(rows)]


def texts(tx: Transaction, ids: Sequence[int]) -> dict[int, Row[Any]]:
    """The `document`, `start`, `end`, `text`, `title` and `metadata` of those passages that exist."""
    return {
        row.id: row
        for chunk in _chunks(ids)
        for row in tx.db.execute(_HITS, {"collection": tx.collection, "ids": chunk})
    }


def vectors_from(tx: Transaction, first: int) -> Iterator[Rows]:
    """Every passage whose id is `first` or later, a chunk at a time."""
    query = select(*passages.c["id", "document", "vector"])
    result = tx.db.execute(
        query.where(passages.c.collection == tx.collection, passages.c.id >= first).order_by(passages.c.id)
    )
    for rows in result.partitions(_CHUNK):
        ids, owners, blobs = zip(*rows, strict=True)
        yield Rows(np.array(ids, np.int64), list(owners), from_blobs(blobs))


def counts(tx: Transaction) -> tuple[int, int]:
    """How many documents and passages there are."""
    query = select(func.count(passages.c.document.distinct()), func.count())
    document_count, passage_count = tx.db.execute(query.where(passages.c.collection == tx.collection)).one()
    return document_count, passage_count


def owners(tx: Transaction) -> Iterator[tuple[int, str]]:
    """Each passage's id and document."""
    rows = tx.db.execute(select(passages.c.id, passages.c.document).where(passages.c.collection == tx.collection))
    return ((id, document) for id, document in rows)


def matching(tx: Transaction, condition: OneOf | Range | Exists, first: int, end: int) -> Ints:
    """The passages, from id `first` up to `end`, that meet one condition of a filter."""
    # Over many passages the index of values is the selective one, and `+ 0` keeps the planner on it.
    passage = fields.c.passage + 0 if end - first > _CHUNK else fields.c.passage
    query = select(fields.c.passage).where(
        fields.c.collection == tx.collection, fields.c.field == condition.field, passage >= first, passage < end
    )
    match condition:
        case OneOf(keys=keys):
            query = query.where(fields.c.key.in_(keys))
        case Range(operator=name, bound=str(bound)):
            query = query.where(_COMPARE[name](fields.c.key, key(bound)), fields.c.key >= key(""))
        case Range(operator=name, bound=bound):
            query = query.where(_COMPARE[name](fields.c.number, float(bound)))
    return np.array(tx.db.scalars(query).all(), np.int64)


def _number(value: object) -> float | None:
    return float(max(-1e308, min(value, 1e308))) if type(value) in (int, float) else None  # type: ignore[call-overload]


def _chunks(items: Sequence[Any]) -> Iterator[Sequence[Any]]:
    return (items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK))
