"""Reading and writing documents and their passages."""

import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Row, Text, bindparam, cast, func, select

from trimtab.arrays import Floats, Ints
from trimtab.documents import Document, Passage
from trimtab.filters import Exists, OneOf, Range, flatten, key
from trimtab.store.database import Store, Transaction
from trimtab.store.reads import among
from trimtab.store.schema import collections, documents, fields, passages

_CHUNK = 4096  # well under the limit on a statement's parameters
_COMPARE = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_FEW_KEYS = 16  # with more, looking up each pair of a key and a passage is slower than reading the keys' matches
_CHOSEN = (passages.c.collection == bindparam("collection")) & among(passages.c.id, "ids")
_TEXTS = select(*passages.c["id", "document", "text"], documents.c.title).join(
    documents, (documents.c.collection == passages.c.collection) & (documents.c.id == passages.c.document)
)
_HITS = _TEXTS.add_columns(*passages.c["start", "end"], documents.c.metadata).where(_CHOSEN)
_VECTORS = select(*passages.c["id", "vector"]).where(_CHOSEN).order_by(passages.c.id)
_RUN = (
    select(*passages.c["id", "document", "vector"])
    .where(passages.c.collection == bindparam("collection"), passages.c.id >= bindparam("first"))
    .order_by(passages.c.id)
    .limit(bindparam("limit"))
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
    _recount(tx, len(batch), number - first, next_passage=number)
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
    if gone:
        _recount(tx, -len(deleted), -len(gone))
    tx.change.removed += [row.id for row in gone]
    tx.change.documents += deleted
    return deleted


def get(tx: Transaction, id: str) -> Document | None:
    return get_many(tx, [id]).get(id)


def get_many(tx: Transaction, ids: Sequence[str]) -> dict[str, Document]:
    query = select(*documents.c["id", "title", "text", "metadata"]).where(documents.c.collection == tx.collection)
    rows = (row for chunk in _chunks(ids) for row in tx.db.execute(query.where(documents.c.id.in_(chunk))))
    return {row.id: Document.model_construct(**row._asdict()) for row in rows}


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
    return {row.id: row.source for row in tx.db.execute(query.execution_options(yield_per=_CHUNK))}


def first_passages(tx: Transaction, ids: Sequence[str]) -> dict[str, int]:
    """Those of the documents that exist, each with one of its passages."""
    query = select(passages.c.document, passages.c.id).where(passages.c.collection == tx.collection)
    rows = (row for chunk in _chunks(ids) for row in tx.db.execute(query.where(passages.c.document.in_(chunk))))
    return {row.document: row.id for row in rows}


def passages_after(tx: Transaction, after: str, limit: int) -> dict[str, int]:
    """Up to `limit` documents whose ids come after one, in order, each with one of its passages."""
    query = select(passages.c.document, passages.c.id).order_by(passages.c.document).limit(limit)
    rows = tx.db.execute(query.where(passages.c.collection == tx.collection, passages.c.document > after))
    return {row.document: row.id for row in rows}


def passages_of(tx: Transaction, id: str) -> list[Passage]:
    query = select(*passages.c["start", "end", "vector"])
    rows = tx.db.execute(query.where(passages.c.collection == tx.collection, passages.c.document == id))
    return [Passage(start, end, from_blobs([blob])[0]) for start, end, blob in sorted(rows)]


def texts(store: Store, collection: int, ids: list[int]) -> dict[int, Any]:
    """The `document`, `start`, `end`, `text`, `title` and `metadata` of those passages that exist."""
    return {row.id: row for row in store.fetch(_HITS, collection=collection, ids=ids)}


def all_texts(tx: Transaction) -> Iterator[Any]:
    """Every passage's `id`, `document`, `text` and `title`."""
    everything = _TEXTS.where(passages.c.collection == tx.collection).order_by(passages.c.id)
    yield from tx.db.execute(everything, execution_options={"yield_per": _CHUNK})


def vectors_of(store: Store, collection: int, ids: Ints) -> tuple[Ints, Floats]:
    """Those of the passages that exist, in order, and their vectors."""
    rows = store.fetch(_VECTORS, collection=collection, ids=ids.tolist())
    vectors = from_blobs([row.vector for row in rows]) if rows else np.zeros(0, np.float32)
    return np.array([row.id for row in rows], np.int64), vectors


def vectors_at(tx: Transaction, first: int, limit: int = _CHUNK) -> Rows | None:
    """The next passages from the id `first` on, if there are any."""
    if not (rows := tx.db.execute(_RUN, {"collection": tx.collection, "first": first, "limit": limit}).all()):
        return None
    ids, owners, blobs = zip(*rows, strict=True)
    return Rows(np.array(ids, np.int64), list(owners), from_blobs(blobs))


def vectors_from(tx: Transaction, first: int) -> Iterator[Rows]:
    """Every passage whose id is `first` or later, a chunk at a time."""
    while rows := vectors_at(tx, first):
        yield rows
        first = int(rows.ids[-1]) + 1


def counts(tx: Transaction) -> tuple[int, int]:
    """How many documents and passages there are."""
    state = tx.state()
    return state.document_count, state.passage_count


def owners(tx: Transaction, ids: Ints) -> set[str]:
    """The documents of those passages that exist."""
    query, mine = select(passages.c.document).where(_CHOSEN), {"collection": tx.collection}
    return {id for chunk in _chunks(ids.tolist()) for id in tx.db.scalars(query, {**mine, "ids": chunk})}


def matching(
    tx: Transaction, condition: OneOf | Range | Exists, only: Ints | None = None, limit: int | None = None
) -> Ints:
    """The passages that meet one condition of a filter, with repeats. Those outside `only` may be left out."""
    query = select(fields.c.passage).where(fields.c.collection == tx.collection, fields.c.field == condition.field)
    match condition:
        case OneOf(keys=keys):
            query = query.where(fields.c.key.in_(keys))
            only = only if len(keys) <= _FEW_KEYS else None
        case Range(operator=name, bound=str(bound)):
            query = query.where(_COMPARE[name](fields.c.key, key(bound)), fields.c.key >= key(""))
        case Range(operator=name, bound=bound):
            number = fields.c.number if only is None else fields.c.number + 0  # keeps SQLite off that column's index
            query = query.where(_COMPARE[name](number, float(bound)))
    if only is not None:
        query = query.where(among(fields.c.passage, "ids")).params(ids=only.tolist())
    # As one string, since a row for each would take ten times as long.
    joined = tx.db.scalar(select(func.aggregate_strings(cast(query.limit(limit).subquery().c.passage, Text), ",")))
    return np.fromstring(joined, np.int64, sep=",") if joined else np.zeros(0, np.int64)


def _recount(tx: Transaction, more_documents: int, more_passages: int, **values: int) -> None:
    tx.update(
        document_count=collections.c.document_count + more_documents,
        passage_count=collections.c.passage_count + more_passages,
        **values,
    )


def _number(value: object) -> float | None:
    return float(max(-1e308, min(value, 1e308))) if type(value) in (int, float) else None  # type: ignore[call-overload]


def _chunks(items: Sequence[Any]) -> Iterator[Sequence[Any]]:
    return (items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK))
