"""The benchmarks of large collections, run on a small one."""

import numpy as np
import pytest

from tests.programs import TRIMTAB
from trimtab import Settings
from trimtab.arrays import unit
from trimtab.index import building, quantised
from trimtab_evaluation.speed.filling import BATCH, blends
from trimtab_evaluation.speed.footprint import measure_memory
from trimtab_evaluation.speed.material import COLLECTION, Material
from trimtab_evaluation.speed.million import filled, time_million
from trimtab_evaluation.subject import Subject


@pytest.fixture
def material(sample, encoder, tmp_path):
    documents = sample.page(limit=30)
    return Material([str(TRIMTAB)], Subject(encoder, Settings(), sample), tmp_path, documents, [])


def test_blends_start_with_the_real_vectors_and_can_be_resumed():
    real = unit(np.random.default_rng(0).normal(1, 1, size=(50, 8)))
    whole, rest = (np.vstack([made for _, made in blends(real, first, BATCH + 9)]) for first in (0, 70))
    assert (whole[:50] == real).all() and (whole[70:] == rest).all()
    assert len(np.unique(whole, axis=0)) == len(whole) == BATCH + 9


def test_recall_is_measured_and_would_show_a_loss(material, monkeypatch, tmp_path):
    monkeypatch.setattr(building, "EXACT_BYTES", 1_000_000)
    tables = time_million(material, [3000], tmp_path / "kept", 5)
    assert min(row["recall"] for row in tables["searches at 3,000"]) >= 0.98
    assert tables["index size"][0]["kind"] == "quantised"
    monkeypatch.setattr(quantised.Signs, "scan", lambda *_, inside: (np.arange(1000), np.full(1000, -1)))
    monkeypatch.setattr("trimtab_evaluation.speed.million.fill", None)  # the kept folder serves
    assert time_million(material, [3000], tmp_path / "kept", 5)["searches at 3,000"][0]["recall"] < 0.6


def test_the_servers_memory_is_measured_on_a_copy(material, tmp_path):
    with material.open(filled(material, 200, tmp_path / "kept")) as trimtab:
        material.give_concepts(trimtab.collection(COLLECTION))
        rows = measure_memory(material, 200, tmp_path / "kept", 2)
        assert [row["server MB"] > 50 for row in rows] == [True] * 3
        assert trimtab.collection(COLLECTION).info().documents == 200
