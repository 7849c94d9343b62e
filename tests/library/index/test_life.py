"""An index's life: changing kind, snapshots, and writes that come in the middle of things."""

import shutil
import threading
from contextlib import closing

import numpy as np
import pytest

from tests.library.index.vectors import DIMENSIONS, create, reopen, scattered, write
from trimtab.errors import NotFound
from trimtab.filters import NO_FILTER, parse_filter
from trimtab.index import building, snapshots
from trimtab.index.exact import Exact
from trimtab.index.quantised import Quantised
from trimtab.store import documents, schema
from trimtab.store.database import FILE, Store

LIMIT = 100
VECTORS = scattered(np.random.default_rng(0), 600)


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    monkeypatch.setattr(building, "EXACT_BYTES", 4 * DIMENSIONS * LIMIT)
    monkeypatch.setattr(building, "SPARE_ROWS", 10)


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "data")) as store:
        create(store)
        yield store


@pytest.fixture
def file(store):
    """The snapshot of 300 documents."""
    write(store, VECTORS[:300])
    reopen(store).view.settle()
    return store.folder / snapshots.FOLDER / "1.npz"


@pytest.fixture
def builds(monkeypatch):
    calls, build = [], building.build
    monkeypatch.setattr(building, "build", lambda *args: calls.append(args) or build(*args))
    return calls


def best(view, vector, filter=NO_FILTER):
    view.catch_up()
    return view.rank(vector, 1, filter)[0].document


def test_the_kind_follows_the_size(store):
    collection = reopen(store)
    view, file = collection.view, store.folder / snapshots.FOLDER / "1.npz"
    view.catch_up()
    write(store, VECTORS[:150])
    assert best(view, VECTORS[7]) == "d7" and isinstance(view.index.kind, Exact)
    view.tend()
    assert best(view, VECTORS[7]) == "d7" and isinstance(view.index.kind, Quantised) and file.exists()
    collection.delete_many([f"d{n}" for n in range(20, 150)])
    view.tend()
    assert best(view, VECTORS[7]) == "d7" and isinstance(view.index.kind, Exact) and not file.exists()
    write(store, VECTORS)  # with nothing to tend it
    assert best(view, VECTORS[500]) == "d500" and isinstance(view.index.kind, Quantised)


def test_searches_and_writes_go_on_during_a_rebuild(store, monkeypatch):
    collection, build = reopen(store), building.build
    collection.view.catch_up()
    write(store, VECTORS[:150])
    built, go_on = threading.Event(), threading.Event()
    monkeypatch.setattr(building, "build", lambda *args: (build(*args), built.set(), go_on.wait(30))[0])
    tending = threading.Thread(target=collection.view.tend)
    tending.start()
    assert built.wait(30)
    write(store, VECTORS[200:201])
    collection.delete("d1")
    assert best(collection.view, VECTORS[200]) == "d0" and isinstance(collection.view.index.kind, Exact)
    go_on.set()
    tending.join()
    assert best(collection.view, VECTORS[200]) == "d0" and isinstance(collection.view.index.kind, Quantised)
    assert len(collection.view.index) == 149 and "d1" not in collection.view.index


@pytest.mark.parametrize("size", [50, 300])
def test_a_filtered_search_ends_though_the_index_keeps_growing(store, monkeypatch, size):
    write(store, VECTORS[:size])
    view, searches = reopen(store).view, []
    view.catch_up()
    search = view.index.search

    def interrupted(*args):
        searches.append(write(store, VECTORS[:1]))
        if not view._lock.locked():
            view.catch_up()
        return search(*args)

    monkeypatch.setattr(view.index, "search", interrupted)
    assert view.rank(VECTORS[0], 1, parse_filter({"a": {"$ne": 1}}))[0].document == "d0"
    assert len(searches) == 2


def test_a_start_uses_the_snapshot_and_the_writes_since(store, file, builds):
    write(store, VECTORS[300:302])
    reopen(store).delete("d2")
    view = reopen(store).view
    assert [best(view, VECTORS[n]) for n in (300, 301, 9)] == ["d0", "d1", "d9"]
    assert (len(view.index), "d2" in view.index, builds) == (299, False, [])


def test_it_is_saved_again_only_when_stale(store, file):
    view, saved = reopen(store).view, file.stat().st_mtime_ns
    for count, stale in ((1, False), (50, True)):
        write(store, VECTORS[300 : 300 + count], "new")
        view.tend(pause=0)
        assert (file.stat().st_mtime_ns != saved) == stale


@pytest.mark.parametrize("damage", ["empty", "cut", "flipped", "text"])
def test_a_damaged_snapshot_is_made_again(store, file, builds, damage):
    whole = file.read_bytes()
    flipped = whole[:-5000] + bytes([whole[-5000] ^ 1]) + whole[-4999:]
    file.write_bytes({"empty": b"", "cut": whole[:-5000], "flipped": flipped, "text": b"notes"}[damage])
    file.with_suffix(".draft").write_bytes(whole[:100])  # as kill -9 leaves it
    assert [best(reopen(store).view, VECTORS[5]) for _ in range(2)] == ["d5", "d5"]
    assert len(builds) == 1 and not file.with_suffix(".draft").exists()


def test_another_databases_snapshot_isnt_trusted(store, file, tmp_path):
    with closing(Store(tmp_path / "other")) as other:
        create(other)
        write(other, VECTORS[300:], "other")  # the same collection id, version and size
        shutil.copytree(file.parent, other.folder / snapshots.FOLDER)
        assert best(reopen(other).view, VECTORS[305]) == "other5"


def test_nor_is_one_from_a_future_that_the_database_was_put_back_from(store, file, tmp_path):
    store.copy_to(tmp_path / FILE)
    write(store, VECTORS[300:400], "lost")
    view = reopen(store).view
    view.settle()
    with closing(Store(tmp_path)) as earlier:
        write(earlier, VECTORS[400:500], "new")
        shutil.copytree(file.parent, earlier.folder / snapshots.FOLDER)
        assert best(reopen(earlier).view, VECTORS[405]) == "new5"
        write(earlier, VECTORS[500:501], "last")
        view.store = earlier  # a server that ran on
        assert best(view, VECTORS[405]) == "new5" and "lost5" not in view.index


def traces(view, document):
    """A document's id and code, as a snapshot would hold them."""
    view.catch_up()
    (row,) = view.index.table.rows_of(document)
    return [document.encode(), view.index.kind.arrays()["codes"][row].tobytes()]


def on_disk(folder, traces):
    return [any(trace in file.read_bytes() for file in folder.iterdir()) for trace in traces]


@pytest.mark.parametrize("deleted_first", [False, True])
def test_a_purge_leaves_nothing_in_any_snapshot(store, file, tmp_path, deleted_first):
    write(store, VECTORS[300:320], "secret")
    server, command = reopen(store), reopen(store)
    secrets = traces(server.view, "secret19")
    replica = shutil.copytree(file.parent, tmp_path / "replica")
    assert on_disk(file.parent, secrets) == [True, True]
    if deleted_first:
        command.delete("secret19")
        with pytest.raises(NotFound):
            command.purge("secret19")
    else:
        command.purge("secret19")
    assert not file.exists()
    server.view.tend(pause=0)
    assert file.exists() and on_disk(file.parent, secrets) == [False, False]
    shutil.copy(replica / file.name, file)  # as a replica that was down has it
    assert best(reopen(store).view, VECTORS[318]) == "secret18"
    assert file.exists() and on_disk(file.parent, secrets) == [False, False]


def test_nor_does_one_that_comes_while_a_snapshot_is_on_its_way(store, file, monkeypatch):
    file.unlink()
    command, view = reopen(store), reopen(store).view
    command.view.catch_up()
    view.catch_up()
    file.unlink()
    save = view.snapshot.save
    monkeypatch.setattr(view.snapshot, "save", lambda *args: (command.purge("d5"), save(*args)))
    view.tend(pause=0)
    assert not file.exists()


def test_a_dropped_collections_files_are_swept(store, file):
    write(store, VECTORS[:300], id=create(store, "kept"))
    reopen(store, 2).view.settle()
    with store.connect(write=True) as db:
        db.execute(schema.collections.delete().filter_by(id=1))
    snapshots.sweep(store)
    assert [path.name for path in file.parent.glob("*.npz")] == ["2.npz"]


def test_a_snapshot_that_cant_be_written_stops_nothing(store, caplog):
    (store.folder / snapshots.FOLDER).touch()
    write(store, VECTORS[:300])
    assert best(reopen(store).view, VECTORS[5]) == "d5"
    assert "The next start will be slow" in caplog.text


def test_a_passage_deleted_under_a_search_is_still_answered_for(store, file):
    view = reopen(store).view
    view.catch_up()
    with store.write(1) as tx:
        documents.delete(tx, ["d5"])
    for k in (1, 3):
        gone = view.rank(VECTORS[5], k, NO_FILTER)[0]
        assert (gone.document, gone.score) == ("d5", pytest.approx(1, abs=0.02))
        assert view.texts([gone.passage]) == {}  # which tells the search to catch up and ask again
