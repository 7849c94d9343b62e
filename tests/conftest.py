"""Tests run on a real small model, a real database and a real server."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from tests.programs import SMALL_MODEL, Server
from trimtab import Settings, Trimtab
from trimtab.encoder import load_encoder
from trimtab_indexer.indexing import index_files
from trimtab_indexer.learning import learn_concepts
from trimtab_service.cli.index import SAMPLE

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("TRIMTAB_") and name != "TRIMTAB_CACHE"]:
    del os.environ[name]
os.environ.update(TRIMTAB_MODEL=SMALL_MODEL, TRIMTAB_DEVICE="cpu")


@pytest.fixture(scope="session")
def encoder():
    return load_encoder(SMALL_MODEL, Settings())


@pytest.fixture(scope="session")
def shared_data():
    """The public evaluation sets, which are kept beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public evaluation sets are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def sample_template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    with Trimtab(Settings(data=folder)) as trimtab:
        collection, _ = index_files(trimtab, "sample", [SAMPLE])
        learn_concepts(collection, threads=2)
    return folder


@pytest.fixture
def data(tmp_path, sample_template):
    """A data folder of the test's own, holding the collection "sample" with its concepts."""
    return shutil.copytree(sample_template, tmp_path / "data")


@pytest.fixture
def trimtab(data):
    with Trimtab(Settings(data=data)) as trimtab:
        yield trimtab


@pytest.fixture
def sample(trimtab):
    return trimtab.collection("sample")


@pytest.fixture
def server(data):
    with Server(data) as server:
        yield server
