"""Each kind of index at its real settings, on data that is hard in different ways."""

from types import SimpleNamespace

import faiss
import numpy as np
import pytest

from tests.library.index.vectors import DIMENSIONS, make_index, scattered
from trimtab.arrays import unit
from trimtab.index import gpu, quantised, signs
from trimtab.index.table import Bitmap, pack
from trimtab.index.vectors import cosines
from trimtab.rules.book import Selection
from trimtab.view import ranked

SIZE = 12_000
kinds = pytest.mark.parametrize("kind", ["exact", "quantised"])


def clustered(rng, n):
    return unit(scattered(rng, 20)[rng.integers(20, size=n)] + 0.1 * scattered(rng, n))


def narrow(rng, n):
    """All in one cone, as some models' vectors are."""
    return unit(scattered(rng, n) + 2 * unit(np.ones(DIMENSIONS)))


def drifting(rng, n):
    """The first ones, which the centre is taken from, are unlike the rest."""
    return np.vstack([narrow(rng, 500), scattered(rng, n - 500)])


def lopsided(rng, n):
    """Most are in one cluster near the centre, which gives them high cosines and low scores."""
    return rng.permutation(np.vstack([scattered(rng, n // 5), narrow(rng, n - n // 5)]))


def spiky(rng, n):
    return unit(rng.normal(size=(n, DIMENSIONS)) * 0.85 ** np.arange(DIMENSIONS))


def recall(index, vectors, queries, k, passing=None):
    allowed, found = passing is not None and Bitmap(len(passing), pack(passing)), []
    for query in queries:
        scores = np.where(True if passing is None else passing, vectors @ query, -2)
        matches = index.search(query, k, allowed or None)
        assert len(matches) == k
        assert [m.score for m in matches] == cosines(vectors[[m.passage for m in matches]], query).tolist()
        found += [scores[m.passage] >= np.partition(scores, -k)[-k] - 1e-6 for m in matches]
    return np.mean(found)


@kinds
@pytest.mark.parametrize("data", [scattered, clustered, narrow, drifting, lopsided, spiky])
def test_recall_holds_whatever_the_data_and_the_query(kind, data):
    rng = np.random.default_rng(0)
    vectors = data(rng, SIZE)
    index, near = make_index(kind, vectors), unit(vectors[-10:] + scattered(rng, 10))
    queries = np.vstack([near, -near, scattered(rng, 10)])
    assert recall(index, vectors, queries, 10) >= 0.99
    assert recall(index, vectors, queries[::10], 1000) >= 0.99
    assert recall(index, vectors, queries, 10, rng.random(SIZE) < 0.5) >= 0.99
    assert recall(index, vectors, near[:1], 10, vectors @ near[0] < np.median(vectors @ near[0])) == 1
    assert recall(index, vectors, queries, 10, rng.random(SIZE) < 0.02) == 1


def test_filters_hold_where_the_scan_takes_no_selector(monkeypatch):
    monkeypatch.setattr(signs, "TAKES_SELECTORS", False)
    rng = np.random.default_rng(0)
    vectors, queries = scattered(rng, SIZE), scattered(rng, 10)
    assert recall(make_index("quantised", vectors), vectors, queries, 10, vectors @ queries[0] < 0) >= 0.99


@pytest.mark.parametrize("dimensions", [100, 1600])
def test_any_number_of_dimensions_will_do(dimensions):
    rng = np.random.default_rng(0)
    vectors = scattered(rng, 2000, dimensions)
    queries = unit(vectors[:20] + scattered(rng, 20, dimensions))
    assert recall(make_index("quantised", vectors), vectors, queries, 1) == 1


@kinds
def test_long_documents_dont_crowd_out_the_others(kind):
    rng = np.random.default_rng(0)
    query, vectors = scattered(rng, 1)[0], scattered(rng, SIZE)
    vectors[:6000] = unit(vectors[:6000] + query)
    names = [f"long{n // 2000}" if n < 6000 else str(n) for n in range(SIZE)]
    index, order = make_index(kind, vectors, names), np.argsort(-(vectors @ query))
    assert [m.document for m in index.search(query, 10)] == list(dict.fromkeys(names[n] for n in order))[:10]
    best = [n for n in order if n < 2000][:3]
    assert [m.passage for m in index.search(query, 12, each=3) if m.document == "long0"] == best
    assert [m.passage for m in index.passages("long0", query, limit=3)] == best


@kinds
@pytest.mark.parametrize("copies", [5000, 6000])
def test_thousands_of_copies_tie_by_id(kind, copies):
    vectors = scattered(np.random.default_rng(0), 6000)
    vectors[:copies] = vectors[0]
    names = [f"{n:04}" for n in reversed(range(6000))]
    assert [m.document for m in make_index(kind, vectors, names).search(vectors[0], 5)] == sorted(names[:copies])[:5]


@kinds
def test_a_query_of_zeros_ties_everything(kind):
    index = make_index(kind, scattered(np.random.default_rng(0), 1000))
    assert [m.document for m in index.search(np.zeros(DIMENSIONS, np.float32), 2)] == ["0", "1"]


def test_documents_are_found_by_id_among_many():
    names = ["plumless", *(f"é{n}" for n in range(40_000)), "buckeroo"]  # the two words have one CRC-32
    vectors = scattered(np.random.default_rng(0), len(names), 2)
    index = make_index("exact", vectors, names)
    assert [index.passages(name, vectors[0])[0].passage for name in names[::40_001]] == [0, 40_001]
    index.apply([0, 8], [(np.array([50_000]), ["é7"], vectors[:1])])
    assert [m.passage for m in index.passages("é7", vectors[0])] == [50_000]
    assert ("plumless" in index, "buckeroo" in index, "é" in index) == (False, True, False)


def test_a_removed_passages_signs_are_overwritten_and_no_others():
    vectors = scattered(np.random.default_rng(0), 200)
    index, sums = make_index("quantised", vectors), []
    for removed in ([], [0, 37, 100, 199]):
        index.apply(removed, [])
        scores, rows = faiss.deserialize_index(index.kind.arrays()["signs"]).search(vectors[:3], 200)
        sums.append(np.take_along_axis(scores, rows.argsort(), axis=1))
    assert np.flatnonzero((sums[0] != sums[1]).any(axis=0)).tolist() == removed


def test_a_scan_cant_miss_what_a_rule_relies_on(monkeypatch):
    monkeypatch.setattr(quantised, "SCAN_SIGMAS", -10)  # so that it misses a lot
    rng = np.random.default_rng(0)
    vectors = scattered(rng, SIZE)
    index = make_index("quantised", vectors)
    best = [(query, str(np.argmax(vectors @ query))) for query in scattered(rng, 30)]
    missed = [(query, id) for query, id in best if index.search(query, 1)[0].document != id]
    assert missed
    for query, id in missed:
        intent = SimpleNamespace(prefer=[SimpleNamespace(id=id)], pin=[], hide=[])
        rule = SimpleNamespace(intent=intent, solution=SimpleNamespace(top=[]))
        assert ranked(index, query, 1, None, Selection([rule], [rule]))[0].document == id


def test_the_gpu_path_on_a_cpu_stand_in(monkeypatch, caplog):
    """It holds our logic, and shows nothing of CUDA."""
    searches = []

    class StandIn(faiss.IndexFlatIP):
        def add(self, vectors):
            if self.ntotal + len(vectors) > SIZE:
                raise RuntimeError("out of memory")
            super().add(vectors)

        def search(self, queries, k):
            searches.append(k)
            return super().search(queries, k)

    stand_in = SimpleNamespace(
        get_num_gpus=lambda: 1, GpuIndexFlatConfig=SimpleNamespace, GpuIndexFlatIP=lambda _, d, __: StandIn(d)
    )
    monkeypatch.setattr(gpu, "faiss", stand_in)
    monkeypatch.setattr(gpu, "_resources", object)
    rng = np.random.default_rng(0)
    vectors, queries = scattered(rng, SIZE), scattered(rng, 5)
    index = make_index("quantised", vectors)
    index.kind = quantised.Quantised(index.kind.arrays(), lambda ids: (ids, vectors[ids]))
    assert recall(index, vectors, queries, 10) == recall(index, vectors, queries, 10, rng.random(SIZE) < 0.01) == 1
    assert searches == [gpu.DEPTH] * 5
    vectors = np.vstack([vectors, queries])
    index.apply([], [(np.arange(SIZE, SIZE + 5), list("abcde"), queries)])
    assert index.search(queries[0], 1)[0].document == "a"
    assert len(searches) == 5 and "doesn't fit the GPU" in caplog.text
