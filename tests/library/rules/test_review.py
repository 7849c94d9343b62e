"""Rules stay met as things change around them."""

import math
import time
from datetime import UTC, datetime, timedelta

import pytest

from trimtab import Trimtab
from trimtab.index import building
from trimtab.index.quantised import Quantised


def top(collection):
    return [hit.id for hit in collection.search("java", k=5).hits]


@pytest.mark.parametrize("deleted", [False, True])
def test_a_rule_that_leant_on_a_global_one_is_mended_when_that_expires(trimtab, sample, deleted):
    push = sample.view.encoder.documents([sample.get("java-island-2").text])[0]
    broad = sample.correct(scope="global", shift=(2 * push).tolist())
    leaning = sample.correct("java", prefer=["java-island-2"], within=1, strength=0.01)
    expiry = datetime.now(UTC) + timedelta(seconds=0.5)
    sample.rules.update(broad.id, {"expires_at": expiry})
    time.sleep(max(0, expiry.timestamp() - time.time()))
    if deleted:
        sample.rules.delete(broad.id)
    assert top(sample)[0] == "java-island-2"
    assert sample.rules.history(leaning.id)[0].action == "solved again"
    with Trimtab(trimtab.settings) as other:  # and no process reviews it again
        view = other.collection("sample").view
        view.catch_up()
        assert view.next_expiry == math.inf


def test_a_rule_is_made_and_kept_on_a_quantised_index(sample, monkeypatch):
    plain = top(sample)
    monkeypatch.setattr(building, "EXACT_BYTES", 1000)
    assert top(sample) == plain
    sample.view.tend()
    assert isinstance(sample.view.index.kind, Quantised) and top(sample) == plain
    rule = sample.correct("java", prefer=["java-island-2"], avoid=plain[:1], within=1)
    assert top(sample)[0] == "java-island-2"
    document = sample.delete("java-island-2")
    assert sample.rules.get(rule.id).state == "suspended"
    sample.add([document])
    assert top(sample)[0] == "java-island-2"
