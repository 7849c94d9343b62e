import json
import subprocess
import sys

import pytest

from tests.programs import run
from trimtab import Settings, Trimtab
from trimtab.store.database import FILE
from trimtab_service.cli.index import SAMPLE


@pytest.fixture
def cli(data):
    return lambda *args, **options: run(*args, TRIMTAB_DATA=str(data), **options)


def test_the_main_job(cli, tmp_path):
    def ranking():
        return [
            hit["id"] for hit in json.loads(cli("search", "java", "-c", "sample", "-k", 5, "--json").stdout)["hits"]
        ]

    before = ranking()
    shown = cli("correct", "java", "-c", "sample", "--prefer", "java-island-2", "--avoid", before[0]).stdout
    (rule,) = json.loads(cli("rules", "-c", "sample", "--json").stdout)["rules"]
    assert rule["edits"][0]["label"] in shown
    assert "java-island-2" in ranking()
    assert f"rule {rule['id']} changed the score" in cli("search", "java", "--explain").stdout

    (tmp_path / "rules.json").write_text(cli("rules", "export").stdout)
    cli("rules", "delete", rule["id"])
    assert ranking() == before
    assert "1 created" in cli("rules", "import", tmp_path / "rules.json").stdout
    cli("rules", "pause", "--all")
    assert "all paused" in cli("rules").stdout


def test_users_text_is_shown_as_text(cli, sample):
    sample.add([{"id": "[bold]x", "text": "[/red] zeppelin :smile: \x1b[2J"}])
    shown = cli("search", "zeppelin", "-k", 1).stdout
    assert all(text in shown for text in ("[bold]x", "[/red] zeppelin :smile:"))
    assert "\x1b" not in shown


def test_concepts_can_be_found_and_renamed(cli):
    concept = json.loads(cli("concepts", "-q", "coffee", "--json").stdout)["concepts"][0]
    cli("concepts", "rename", concept["id"], "Brews")
    assert all(text in cli("concepts", "show", concept["id"]).stdout for text in ("Brews", "java-coffee"))


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["search", "q", "-c", "nope"], "no collection 'nope'"),
        (["search", "q", "--filter", "{lang: en}"], "--filter is not valid JSON"),
        (["correct", "q", "--prefer", "nope"], "no document 'nope'"),
        (["index", SAMPLE, "-c", "new", "--model", "nobody/no-such-model"], "can't be downloaded"),
        (["index", SAMPLE, "-c", "sample", "--model", "intfloat/e5-small-v2"], "can't be mixed"),
    ],
)
def test_an_error_names_its_cause_and_writes_nothing(cli, trimtab, args, cause):
    done = cli(*args, check=False, HF_HUB_OFFLINE="1")
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
    assert trimtab.names() == ["sample"]


def test_a_backup_restores_whole_and_overwrites_nothing(cli, sample, tmp_path):
    rule = sample.correct("java", prefer=["java-island-2"])
    key = cli("keys", "create", "--role", "search").stdout.strip()
    file, elsewhere = tmp_path / "backup.sqlite", tmp_path / "elsewhere"
    cli("backup", file)
    assert key.encode() not in file.read_bytes()
    assert "exists already" in cli("backup", file, check=False).stderr
    assert "here already" in cli("restore", file, check=False).stderr
    for damaged in (file.read_bytes()[:300_000], b""):
        (tmp_path / "damaged").write_bytes(damaged)
        assert "whole Trimtab backup" in cli("restore", tmp_path / "damaged", "--data", elsewhere, check=False).stderr

    cli("restore", file, "--data", elsewhere)
    assert cli("keys", "list", "--data", elsewhere).stdout == cli("keys", "list").stdout
    with Trimtab(Settings(data=elsewhere)) as restored:
        copy = restored.collection("sample")
        assert copy.info() == sample.info()
        assert copy.rules.history() == sample.rules.history()
        results = [c.search("java", explain=True, filter={"word": "java"}) for c in (copy, sample)]
        assert (results[0].hits, results[0].rules_applied) == (results[1].hits, [rule.id])


def test_a_mistyped_data_folder_is_not_created(tmp_path):
    assert "no collection" in run("search", "q", "--data", tmp_path / "typo", check=False).stderr
    assert not (tmp_path / "typo" / FILE).exists()


def test_help_imports_nothing_heavy():
    script = "import sys, trimtab_service.cli; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert loaded.isdisjoint({"numpy", "faiss", "torch", "onnxruntime", "sqlalchemy", "fastapi", "pydantic"})
