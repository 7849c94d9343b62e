import gzip
import json

import pytest

from tests.programs import run
from trimtab import Settings, Trimtab
from trimtab.errors import InvalidInput
from trimtab.ingest import Ingested
from trimtab_indexer import indexing
from trimtab_indexer.indexing import index_files

ROWS = [{"_id": str(i), "text": text} for i, text in enumerate(["Cats purr.", "Cars race.", "Tea is hot.", "Ice."])]


@pytest.fixture
def trimtab(tmp_path):
    with Trimtab(Settings(data=tmp_path / "data")) as trimtab:
        yield trimtab


@pytest.fixture
def embedded(trimtab, monkeypatch):
    """Every text that the real encoder is given."""
    texts, runtime = [], trimtab.encoder().runtime
    embed = runtime.run
    monkeypatch.setattr(runtime, "run", lambda inputs: texts.extend(item.text for item in inputs) or embed(inputs))
    return texts


def jsonl(file, rows):
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def test_a_beir_folder_is_indexed_and_a_second_run_embeds_only_what_changed(trimtab, tmp_path, embedded):
    (folder := tmp_path / "beir").mkdir()
    jsonl(folder / "queries.jsonl", [{"_id": "0", "text": "A query"}])
    (folder / "corpus.jsonl.gz").write_bytes(gzip.compress(jsonl(tmp_path / "rows", ROWS).read_bytes()))
    collection, counts = index_files(trimtab, "c", [folder])
    assert counts == Ingested(added=4) and collection.get("0").text == "Cats purr."
    embedded.clear()
    assert index_files(trimtab, "c", [folder])[1] == Ingested(unchanged=4) and not embedded

    changed = [ROWS[0] | {"lang": "en"}, ROWS[1] | {"text": "Cars rust."}, *ROWS[2:]]
    (folder / "corpus.jsonl.gz").write_bytes(gzip.compress(jsonl(tmp_path / "rows", changed).read_bytes()))
    assert index_files(trimtab, "c", [folder])[1] == Ingested(replaced=2, unchanged=2)
    assert embedded == ["Cars rust."]


def test_an_interrupted_run_resumes(trimtab, tmp_path, embedded, monkeypatch):
    def interrupt(stage, done, total):
        if (stage, done) == ("Embedding", 2):
            raise KeyboardInterrupt

    monkeypatch.setattr(indexing, "BATCH_DOCUMENTS", 2)
    file = jsonl(tmp_path / "a.jsonl", ROWS)
    with pytest.raises(KeyboardInterrupt):
        index_files(trimtab, "c", [file], progress=interrupt)
    embedded.clear()
    assert index_files(trimtab, "c", [file])[1] == Ingested(added=2, unchanged=2)
    assert sorted(embedded) == ["Ice.", "Tea is hot."]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        ('{"id": "x", "text": ', r"b\.jsonl, line 2 is not valid JSON"),
        ('{"id": "0", "text": "Other"}', r"b\.jsonl, line 2: an earlier, different document in .*a\.jsonl has the id"),
        ('{"id": "x", "text": "a", "vector": [1, 2]}', "'x': its vector has 2 dimensions"),
    ],
)
def test_a_bad_last_line_writes_nothing_and_makes_no_collection(trimtab, tmp_path, last, message):
    (bad := tmp_path / "b.jsonl").write_text('{"id": "fine", "text": "Fine."}\n' + last)
    with pytest.raises(InvalidInput, match=message):
        index_files(trimtab, "c", [jsonl(tmp_path / "a.jsonl", ROWS), bad])
    assert trimtab.names() == []


def test_an_exact_repeat_counts_once_and_ids_taken_from_another_file_are_reported(trimtab, tmp_path, caplog):
    assert index_files(trimtab, "c", [jsonl(tmp_path / "a.jsonl", ROWS * 2)])[1] == Ingested(added=4)
    assert "taken over" not in caplog.text
    index_files(trimtab, "c", [jsonl(tmp_path / "b.jsonl", [{"id": 0, "text": "Another export."}])])
    assert "taken over: 1, such as '0'" in caplog.text


def test_the_command_indexes_a_mixed_folder_that_holds_the_data_folder(trimtab, tmp_path):
    (tmp_path / "shop.csv").write_text("SKU;Blurb;price\n007;A red shoe;12,5\n008;A blue shoe;99\n")
    (tmp_path / "leave.md").write_text("# Leave\n\nStaff get thirty days.")
    (tmp_path / "empty.txt").touch()
    options = ["--id-column", "sku", "--text-column", "blurb", "--decimal", ",", "--root", tmp_path, "--no-learn"]
    done = run("index", tmp_path, "-c", "c", "--data", tmp_path / "data", "--json", *options)
    printed = json.loads(done.stdout)
    assert printed["added"] == 3 and "empty.txt" in done.stderr
    assert printed["skipped"] == {
        str(tmp_path / "data"): "the data folder",
        str(tmp_path / "empty.txt"): "no text in it",
    }
    collection = trimtab.collection("c")
    assert [hit.id for hit in collection.search("shoe", filter={"price": {"$lt": 50}}).hits] == ["007"]
    assert collection.search("holidays").hits[0].id == "leave.md"
