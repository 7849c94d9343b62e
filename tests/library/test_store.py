"""The store, the index and the filters together, against brute force, on both databases and both kinds of index."""

import operator
import random
from contextlib import closing

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given, settings
from hypothesis import strategies as st

from trimtab.arrays import unit
from trimtab.documents import Document, Passage
from trimtab.errors import InvalidInput, StoreUnavailable
from trimtab.filters import parse_filter, strays
from trimtab.index import bitmaps, building, quantised
from trimtab.store import documents, schema
from trimtab.store.database import FILE, Store
from trimtab.view import View
from trimtab.worker import Worker

DIMENSIONS = 6
VALUES = ["a", "b", "1", "é", "B", "a\0", "a b", 1, 1.0, 2.5, -3, 2**60, 2**60 + 1, True, False, None]
RANGES = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


@pytest.fixture(params=["exact", "quantised"])
def kind(request, monkeypatch):
    """Limits so low that a few documents meet them all, and margins so wide that the answers must be exact."""
    monkeypatch.setattr(building, "SPARE_ROWS", 20)
    if request.param == "quantised":
        monkeypatch.setattr(building, "EXACT_BYTES", 4 * DIMENSIONS * 20)
        monkeypatch.setattr(quantised, "SCAN_SIGMAS", 5)
        monkeypatch.setattr(bitmaps, "FEW", 16)


def open_view(store):
    with store.connect(write=True) as db:
        db.execute(schema.collections.insert().values(name="c", encoder={}, dimensions=DIMENSIONS))
    return View(store, 1, DIMENSIONS, None)


def random_write(rng):
    """Documents to put, as {id: (metadata, vectors)}, and ids to delete. Few distinct vectors make many ties."""

    def document():
        metadata = {name: rng.choice([*VALUES, rng.sample(VALUES, 2)]) for name in "xy" if rng.random() < 0.8}
        vectors = [[1, *rng.choices([-1, 1], k=DIMENSIONS - 1)] for _ in range(rng.choice([1, 1, 2, 30]))]
        return metadata, unit(vectors)

    ids = [f"d{n}" for n in range(40)]
    return {id: document() for id in rng.sample(ids, rng.randrange(12))}, rng.sample(ids, rng.randrange(6))


def apply_write(where, puts, deletes):
    with closing(Store(*where)) as store, store.write(1) as tx:
        batch = [
            (Document(id=id, text="t", metadata=metadata), [Passage(0, 1, vector) for vector in vectors])
            for id, (metadata, vectors) in puts.items()
        ]
        documents.put(tx, batch)
        documents.delete(tx, deletes)


def random_filter(rng, depth=0):
    if depth < 2 and rng.random() < 0.3:
        return {rng.choice(["$and", "$or"]): [random_filter(rng, depth + 1) for _ in range(2)]}
    test = rng.choice(
        [
            rng.choice(VALUES),
            {"$ne": rng.choice(VALUES)},
            {rng.choice(["$in", "$nin"]): rng.sample(VALUES, rng.randrange(4))},
            {rng.choice(list(RANGES)): rng.choice(["a", "1", 1, 2.5])},
            {"$exists": rng.random() < 0.5},
        ]
    )
    return {rng.choice("xy"): test}


def passes(filter, metadata):
    ((name, test),) = filter.items()
    if name in ("$and", "$or"):
        return (all if name == "$and" else any)(passes(branch, metadata) for branch in test)
    ((op, operand),) = test.items() if isinstance(test, dict) else [("$eq", test)]
    held = metadata.get(name)
    held = held if isinstance(held, list) else [held]

    def kind(value):
        return float if type(value) is int else type(value)

    if op == "$exists":
        return (name in metadata) == operand
    if op in RANGES:
        return any(kind(value) is kind(operand) and RANGES[op](value, operand) for value in held)
    wanted = operand if op in ("$in", "$nin") else [operand]
    return any(kind(a) is kind(b) and a == b for a in held for b in wanted) == (op in ("$eq", "$in"))


def check_against_brute_force(where, seed, write):
    rng, view, model = random.Random(seed), open_view(Store(*where)), {}
    filters = [None, *(random_filter(rng) for _ in range(5))]
    for _ in range(8):
        for _ in range(rng.randint(1, 3)):
            puts, deletes = random_write(rng)
            write(where, puts, deletes)
            model = {id: document for id, document in (model | puts).items() if id not in deletes}
        view = View(view.store, 1, DIMENSIONS, None) if rng.random() < 0.2 else view  # a restart
        view.tend(pause=0) if rng.random() < 0.5 else view.catch_up()
        for filter in filters:
            query, k = unit([rng.gauss() for _ in range(DIMENSIONS)]), rng.choice([1, 3, 10, 1000])
            scores = {
                id: round(float((vectors.astype(float) @ query).max()), 9)
                for id, (metadata, vectors) in model.items()
                if filter is None or passes(filter, metadata)
            }
            check_listing(view, parse_filter(filter), {id: len(model[id][1]) for id in scores}, rng)
            expected = sorted(scores, key=lambda id: (-scores[id], id))[:k]
            found = view.rank(query, k, parse_filter(filter))
            assert [match.document for match in found] == expected, filter
            assert [match.score for match in found] == pytest.approx([scores[id] for id in expected], abs=1e-8)
            rows = view.texts(match.passage for match in found)
            assert [rows[match.passage].metadata for match in found] == [model[id][0] for id in expected]
    view.store.close()


def check_listing(view, filter, sizes, rng):
    after, limit = rng.choice(["", "d2", "d25"]), rng.choice([1, 3, 100])
    with view.store.read(1) as tx:
        assert (view.count(filter) if filter else documents.counts(tx)) == (len(sizes), sum(sizes.values()))
        assert bitmaps.inside(tx, filter) == set(sizes)
        assert bitmaps.next_inside(tx, filter, after, limit) == [id for id in sorted(sizes) if id > after][:limit]


@settings(max_examples=8)
@given(seed=st.integers(0, 2**32))
def test_random_adds_replaces_and_deletes_match_brute_force(place, kind, seed):
    check_against_brute_force(place(), seed, apply_write)


def test_they_match_when_a_second_process_makes_them(place, kind):
    with Worker(1) as other:
        for seed in range(2):
            check_against_brute_force(
                place(), seed, lambda *args: other.call("tests.library.test_store:apply_write", *args)
            )


def test_a_very_selective_filter_still_fills_k(place, kind):
    where = place()
    view, vectors = open_view(Store(*where)), unit(np.random.default_rng(0).normal(size=(5000, 1, DIMENSIONS)))
    apply_write(where, {f"d{i}": ({"doc": {"n": i}}, vectors[i]) for i in range(5000)}, [])
    view.catch_up()
    assert len(view.rank(vectors[0, 0], 10, parse_filter({"doc.n": {"$gte": 4988}}))) == 10
    assert len(view.rank(vectors[0, 0], 10, parse_filter({"doc.n": {"$gte": 4997}}))) == 3


def test_a_failed_write_leaves_nothing(store):
    view = open_view(store)
    with pytest.raises(KeyError), view.store.write(1) as tx:
        documents.put(tx, [(Document(id="a", text="t"), [Passage(0, 1, unit(np.ones(DIMENSIONS)))])])
        raise KeyError
    with view.store.read(1) as tx:
        assert (documents.counts(tx), tx.state().version) == ((0, 0), 0)


@pytest.mark.parametrize(
    ("filter", "cause"),
    [
        ({"a": {"$regex": "x"}}, r"\$regex"),
        ({"a": {"b": 1}}, "dots"),
        ({"a": [1, 2]}, r"use \$in"),
        ({"a": {"$in": 1}}, "list"),
        ({"a": {"$gt": None}}, "number or a string"),
        ({"$or": []}, "at least one"),
        ({"$or": [{"a": 1}] * 2000}, "conditions"),
        ({"a": float("nan")}, "finite"),
    ],
)
def test_a_bad_filter_names_its_fault(filter, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse_filter(filter)


def test_a_list_cant_carry_a_document_past_a_filter_into_other_values():
    filter = parse_filter({"$or": [{"tenant": "a"}, {"public": True}]})
    assert strays(filter, {"tenant": ["a", "b"]})
    assert not strays(filter, {"tenant": ["a"], "public": False, "tags": ["x", "y"]})


def test_the_migrations_build_the_schema(store):
    with store.connect() as db:
        context = MigrationContext.configure(db)
        assert compare_metadata(context, schema.metadata) == []
        assert context.get_current_revision() == schema.REVISION


def test_data_from_a_newer_version_is_refused(place):
    where = place()
    with closing(Store(*where)) as store, store.connect(write=True) as db:
        db.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StoreUnavailable, match="newer Trimtab"):
        Store(*where)


def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    (tmp_path / FILE).write_text("my notes" * 100)
    with pytest.raises(StoreUnavailable, match="not a database"):
        Store(tmp_path)
    assert (tmp_path / FILE).read_text() == "my notes" * 100
