"""What a passage costs each database, which docs/deployment.md sizes a cluster from."""

import os
import random
import time
from contextlib import closing

import numpy as np
import pytest
from pydantic import SecretStr

from trimtab.arrays import unit
from trimtab.documents import Document, Passage
from trimtab.store import documents, schema
from trimtab.store.database import FILE, Store

pytestmark = pytest.mark.cluster
PASSAGES, BATCH, DIMENSIONS, CHARACTERS = int(os.environ.get("TIMED_PASSAGES", "5000")), 1000, 768, 350


def test_the_cost_of_storing_and_reading_passages(store, report):
    rng, writing = random.Random(0), 0
    with store.connect(write=True) as db:
        db.execute(schema.collections.insert().values(name="c", encoder={}, dimensions=DIMENSIONS))
    for first in range(0, PASSAGES, BATCH):
        vectors = unit(np.random.default_rng(first).normal(size=(BATCH, DIMENSIONS)))
        batch = [
            (Document(id=str(first + n), text=rng.randbytes(CHARACTERS // 2).hex()), [Passage(0, CHARACTERS, vector)])
            for n, vector in enumerate(vectors)
        ]
        start = time.perf_counter()
        with store.write(1) as tx:
            documents.put(tx, batch)
        writing += time.perf_counter() - start

    start = time.perf_counter()
    with store.read(1) as tx:
        assert sum(len(rows.ids) for rows in documents.vectors_from(tx, 0)) == PASSAGES
    reading = time.perf_counter() - start

    store.empty_log()
    with store.connect() as db:
        tables = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
        name = db.dialect.name
        size = (store.folder / FILE).stat().st_size if name == "sqlite" else db.exec_driver_sql(tables).scalar()
    report(
        f"{name}: {size / PASSAGES:,.0f} bytes a passage; {PASSAGES / writing:,.0f} written and "
        f"{PASSAGES / reading:,.0f} read a second."
    )


def test_postgresql_keeps_to_its_indexes_when_a_small_collection_grows(postgres, tmp_path):
    """Counts the rows that it reads, before its statistics have caught up."""

    def write(ids):
        with store.write(1) as tx:
            batch = [Document(id=str(id), text="t", metadata={"group": id % 100}) for id in ids]
            documents.put(tx, [(document, [Passage(0, 1, unit(np.ones(2)))]) for document in batch])
            documents.vectors_at(tx, 0, 10), documents.passages_after(tx, "", 10)
            for statement in (documents._HITS, documents._VECTORS):
                tx.db.execute(statement, {"collection": 1, "ids": list(range(50, 60))})
            return tx.db.exec_driver_sql(
                "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables"
            ).scalar()

    with closing(Store(tmp_path, SecretStr(postgres.emptied()))) as store:
        with store.connect(write=True) as db:
            db.execute(schema.collections.insert().values(name="c", encoder={}, dimensions=2))
        write(range(100))
        postgres.execute("ANALYZE")
        for _ in range(12):  # by now the driver has prepared its statements, and the server could keep their plans
            write(range(10))
        write(range(100, 10_000))
        with store.connect() as db:
            db.exec_driver_sql("SELECT pg_stat_force_next_flush()")  # or the counts would include earlier writes'
        assert write(range(10)) < 500
