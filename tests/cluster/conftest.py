"""A user's way from one machine to several: a SQLite folder with rules, backed up and restored into PostgreSQL."""

import shutil

import pytest

from tests.cluster.promises import FIXES, KEY
from tests.programs import run
from trimtab import Settings, Trimtab


@pytest.fixture(scope="package")
def alone(tmp_path_factory, sample_template):
    """The sample on one machine."""
    with Trimtab(Settings(data=shutil.copytree(sample_template, tmp_path_factory.mktemp("alone") / "data"))) as trimtab:
        for fix in FIXES:
            trimtab.collection("sample").correct(**fix)
        run("backup", trimtab.store.folder / "backup", "--data", trimtab.store.folder)
        yield trimtab.collection("sample")


@pytest.fixture(scope="module")
def moved(tmp_path_factory, alone, postgres):
    """The variables of a server on PostgreSQL, which holds a copy of `alone`."""
    env = {"TRIMTAB_DATABASE_URL": postgres.emptied(), "TRIMTAB_API_KEY": KEY}
    run("restore", alone.view.store.folder / "backup", "--data", tmp_path_factory.mktemp("moved"), **env)
    return env


@pytest.fixture
def report(capsys):
    """Prints a measured figure among the results."""

    def show(line):
        with capsys.disabled():
            print(f"\n{line}")

    return show
