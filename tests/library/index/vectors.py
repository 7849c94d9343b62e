"""Made-up vectors, and a collection to keep them in that needs no model."""

import numpy as np

from trimtab import Collection
from trimtab.arrays import unit
from trimtab.documents import Document, Passage
from trimtab.index.quantised import Quantised
from trimtab.index.vectors import Index
from trimtab.store import documents, schema
from trimtab.store.database import Transaction

DIMENSIONS = 128
IDENTITY = {"model": "none", "revision": "", "query_prefix": "", "document_prefix": "", "pooling": "mean"}


def scattered(rng, n, dimensions=DIMENSIONS):
    """With no structure at all, which is the hardest for an index."""
    return unit(rng.normal(size=(n, dimensions)))


def make_index(kind, vectors, names=None):
    made = Quantised.around(vectors[:500].mean(axis=0), lambda ids: (ids, vectors[ids]), len(vectors))
    index = Index(vectors.shape[1], made if kind == "quantised" else None)
    index.apply([], [(np.arange(len(vectors)), names or [str(n) for n in range(len(vectors))], vectors)])
    return index


def create(store, name="c"):
    with store.connect(write=True) as db:
        row = {"name": name, "encoder": IDENTITY, "dimensions": DIMENSIONS}
        return db.scalar(schema.collections.insert().values(row).returning(schema.collections.c.id))


def reopen(store, id=1):
    """The collection, as a new process would have it."""
    with store.connect() as db:
        return Collection(store, Transaction(db, id).state(), None, 0)


def write(store, vectors, prefix="d", id=1, metadata=None):
    batch = [
        (Document(id=f"{prefix}{n}", text="t", metadata=metadata), [Passage(0, 1, vector)])
        for n, vector in enumerate(vectors)
    ]
    with store.write(id) as tx:
        documents.put(tx, batch)
