import os
import pty
import subprocess

import pytest

from tests.programs import TRIMTAB
from trimtab import Settings, Trimtab
from trimtab_indexer.indexing import Import, index_files
from trimtab_indexer.pruning import Pruning, plan_pruning
from trimtab_indexer.reading import Layout


@pytest.fixture
def trimtab(tmp_path):
    with Trimtab(Settings(data=tmp_path / "data")) as trimtab:
        yield trimtab


@pytest.fixture
def docs(tmp_path):
    for name, ids in {"docs/a.csv": "abc", "docs/sub/d.csv": "d", "docs-old/e.csv": "e"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        save(tmp_path / name, ids)
    return tmp_path / "docs"


@pytest.fixture
def collection(trimtab, docs):
    collection, _ = index_files(trimtab, "c", [docs, docs.with_name("docs-old")])
    collection.add([{"id": "z", "text": "Not from a file."}])
    return collection


def save(file, ids):
    file.write_text("id,text\n" + "".join(f"{id},About {id}.\n" for id in ids))


def ids(collection):
    return "".join(document.id for document in collection.page())


def planned(trimtab, collection, path, exclude=()):
    with Import(trimtab, [path], exclude) as found:
        found.read(Layout())
        return plan_pruning(collection, found)


def test_only_what_is_gone_from_the_given_path_is_pruned(trimtab, collection, docs):
    save(docs / "a.csv", "a")
    save(docs / "moved.csv", "b")
    (docs / "sub/d.csv").unlink()
    (docs.with_name("docs-old") / "e.csv").unlink()
    assert not planned(trimtab, collection, docs / "moved.csv").gone
    pruning = planned(trimtab, collection, docs / "sub" / "..")
    assert (pruning.held, pruning.apply(collection), ids(collection)) == (4, 2, "abez")


def test_a_file_that_was_passed_over_keeps_its_documents(trimtab, collection, docs):
    assert not planned(trimtab, collection, docs, exclude=["sub"]).gone


def test_a_document_written_since_the_plan_is_kept(trimtab, collection, docs):
    save(docs / "a.csv", "a")
    pruning = planned(trimtab, collection, docs)
    collection.add([{"id": "b", "text": "Written meanwhile."}])
    assert (pruning.apply(collection), ids(collection)) == (1, "abdez")


@pytest.mark.parametrize(
    ("gone", "held", "much"),
    [(0, 0, False), (2, 4, False), (3, 4, True), (11, 200, False), (11, 100, True), (1001, 10**6, True)],
)
def test_much_is_a_large_share_or_a_large_number(gone, held, much):
    assert Pruning(dict.fromkeys(map(str, range(gone)), ""), held).is_much is much


def test_the_command_never_prunes_after_an_error_and_asks_before_it_removes_much(trimtab, collection, docs):
    def prune(*options, answer=None):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer or b"")
        command = [TRIMTAB, "index", docs, "-c", "c", "--data", trimtab.settings.data, "--prune", *options]
        done = subprocess.run(command, stdin=terminal if answer else subprocess.DEVNULL, capture_output=True, text=True)
        os.close(keyboard), os.close(terminal)
        return done

    (docs / "a.csv").write_text('id,text\nx,"cut short')
    assert "line 2" in prune("--yes").stderr and ids(collection) == "abcdez"
    save(docs / "a.csv", "x")
    refused = prune()
    assert refused.returncode == 1 and "3 of the 4" in refused.stderr and "--yes" in refused.stderr
    assert prune(answer=b"n\n").returncode == 1 and ids(collection) == "abcdez"
    assert "3 removed" in prune(answer=b"y\n").stdout and ids(collection) == "dexz"
    (docs / "a.csv").unlink()
    save(docs / "sub/d.csv", "y")
    assert prune("--yes").returncode == 0 and ids(collection) == "eyz"
