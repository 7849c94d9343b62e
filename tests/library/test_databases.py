"""What the store promises, whichever the database."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from alembic import command, config
from pydantic import SecretStr
from sqlalchemy import bindparam, create_engine, select

from trimtab import Settings
from trimtab.arrays import unit
from trimtab.documents import Document, Passage
from trimtab.errors import InvalidInput
from trimtab.filters import parse_filter
from trimtab.index.bitmaps import next_inside
from trimtab.keys import Key, create_key, load_keys, revoke_key
from trimtab.store import documents, schema
from trimtab.store.backup import back_up, restore_into
from trimtab.store.database import FILE, Store
from trimtab.store.reads import among


def noise(length, seed):
    """Four bytes to a character, and no pattern to compress."""
    rng = random.Random(seed)
    return "".join(chr(rng.randrange(0x10000, 0x110000)) for _ in range(length))


AWKWARD = ["a", "B", "a b", "ab", "a\0", "a\0b", "a\1", "a\1\1", "a\1\2", "a\2", "é", "%_\\'", "\uffff", "😀"]
AWKWARD += [noise(1024, 1), noise(1024, 2), noise(650, 2), noise(651, 2)]
NUMBERS = {"z": 10**40, "a": -0.0, "m": [1.0, 1, 5e-324, 1e300, 0.1]}


def create(store):
    with store.connect(write=True) as db:
        db.execute(schema.collections.insert().values(name="c", encoder={}, dimensions=2))


def put(tx, *batch):
    documents.put(tx, [(document, [Passage(0, len(document.text), unit(np.ones(2)))]) for document in batch])


def awkward(text):
    return Document(id=text, title=text, text=f"<{text}>", metadata={"v": text, text * 9: text * 9, **NUMBERS})


def check_awkward(store):
    def matching(filter, after=""):
        return next_inside(tx, parse_filter(filter), after, 1000)

    with store.read(1) as tx:
        assert matching(None) == sorted(AWKWARD)
        for text in AWKWARD:
            assert repr(documents.get(tx, text)) == repr(awkward(text))  # which holds key order, and 1.0 apart from 1
            assert matching({"v": text}) == matching({text * 9: text * 9}) == [text]
            assert matching({text * 9: text * 9 + "x"}) == []
            if len(text) < 100:
                assert matching({"v": {"$gt": text}}) == matching(None, text) == sorted(t for t in AWKWARD if t > text)
        assert matching({"z": 10**40 + 1}) == []
        assert len(matching({"z": 10**40, "m": {"$lt": 1e-300}})) == len(AWKWARD)
    query = select(*schema.passages.c["document", "text"]).where(among(schema.passages.c.id, "ids"))
    assert sorted(store.fetch(query, ids=list(range(100)))) == sorted((text, f"<{text}>") for text in AWKWARD)


def test_any_text_and_number_is_kept_ordered_and_matched_exactly(store):
    create(store)
    with store.write(1) as tx:
        put(tx, *map(awkward, AWKWARD))
    check_awkward(store)
    with store.write(1) as tx:
        assert sorted(documents.delete(tx, AWKWARD)) == sorted(AWKWARD)


def test_a_backup_carries_everything_out_of_sqlite_and_back(place, tmp_path):
    key, (folder, url) = Key(role="search", note="\0", filter={"b": 1, "a": 10**30}), place()
    with closing(Store(tmp_path / "first")) as first:
        create(first)
        create_key(first, key)
        with first.write(1) as tx:
            put(tx, *map(awkward, AWKWARD))
            tx.db.execute(
                schema.chat_dictionaries.insert().values(model="m", id="", description={}, sae=b"s", meanings=b"")
            )
    back_up(Settings(data=first.folder), tmp_path / "out")
    with closing(Store(folder, url)) as second, closing(Store(tmp_path / "third")) as third:
        assert restore_into(second, tmp_path / "out") == ["c"]
        check_awkward(second)
        back_up(Settings(data=folder, database_url=url), tmp_path / "back")
        restore_into(third, tmp_path / "back")
        check_awkward(third)
        with first.connect() as before, third.connect() as after:
            for table in schema.metadata.sorted_tables:
                query = select(table).order_by(*table.primary_key)
                assert before.execute(query).all() == after.execute(query).all()
        assert list(load_keys(second).values()) == [key]
        revoke_key(second, key.id)
        assert not load_keys(second)


def test_a_read_keeps_its_snapshot_while_a_fetch_sees_each_commit(store):
    create(store)
    titles = select(schema.documents.c.title).where(schema.documents.c.id == bindparam("id"))
    with store.read(1) as reading:
        assert reading.state().version == store.version(1) == 0
        with store.write(1) as tx:
            put(tx, Document(id="a\0", title="new"))
            assert store.fetch(titles, id="a\0") == []
        assert (store.version(1), store.fetch(titles, id="a\0")[0].title) == (1, "new")
        assert (reading.state().version, documents.get(reading, "a\0")) == (0, None)


def test_writers_take_turns_and_each_version_has_its_own_stamp(place):
    where = place()

    def write(writer):
        with closing(Store(*where)) as store:  # all four find it empty, and one migrates it
            with store.connect(write=True) as db:
                if not db.execute(select(schema.collections)).first():
                    db.execute(schema.collections.insert().values(name="c", encoder={}, dimensions=2))
            for n in range(30):
                with store.write(1) as tx:
                    put(tx, Document(id=f"{writer}-{n}", text="t"))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    with closing(Store(*where)) as store, store.read(1) as tx:
        assert [id for change in tx.changes(0) for id in change.added] == list(range(120))
        assert len({tx.stamp(version) for version in range(1, 121)} - {None}) == 120


def test_a_lock_has_one_holder(place):
    where, held = place(), threading.Event()

    def take():
        with other.lock("learning"):
            held.set()

    with closing(Store(*where)) as one, closing(Store(*where)) as other, ThreadPoolExecutor() as pool:
        with one.lock("learning"), other.lock("something else"):
            pool.submit(take)
            assert not held.wait(0.2)
        assert held.wait(30)


def test_a_folder_from_the_first_release_opens_whole(tmp_path):
    with create_engine(f"sqlite:///{tmp_path / FILE}").begin() as db:
        settings = config.Config(attributes={"connection": db})
        settings.set_main_option("script_location", "trimtab.store:migrations")
        command.upgrade(settings, "0001")
        db.exec_driver_sql("INSERT INTO collections VALUES (1, 'c', '{}', 2, 1, 2, '', 1, 0)")
        db.exec_driver_sql("""INSERT INTO changes VALUES (1, 1, '{"added": [0, 1], "documents": ["a"]}')""")
        db.exec_driver_sql("INSERT INTO documents VALUES (1, 'a', '', '', '', '{}', 'xy')")
        for n, text in enumerate("xy"):
            db.exec_driver_sql("INSERT INTO passages VALUES (1, ?, 'a', ?, ?, ?, ?)", (n, n, n + 1, text, bytes(8)))
    with closing(Store(tmp_path)) as store, store.read(1) as tx:
        assert (tx.state().document_count, tx.state().passage_count) == (1, 2)
        assert documents.get(tx, "a").text == "xy"
        assert [id for change in tx.changes(0) for id in change.added] == [0, 1]
        assert tx.stamp(1) and len(tx.state().secret) == 64


@pytest.mark.parametrize(
    "url",
    ["postgresql://me:a@sesame@db/x", "postgresql://me:a@b/sesame@db/x", "postgresql://me:sesame", "mysql://:sesame@x"],
)
def test_a_malformed_url_is_refused_without_being_shown(tmp_path, url):
    with pytest.raises(InvalidInput, match="must look like") as refusal:
        Store(tmp_path, SecretStr(url))
    assert "sesame" not in f"{refusal.value} {refusal.value.__context__}"
