import math
import subprocess
import sys

import numpy as np
import pytest

import trimtab as package
from trimtab.errors import Conflict, InvalidInput, NotFound


def ids(results):
    return [hit.id for hit in results.hits]


def test_the_public_names():
    assert [getattr(package, name).__name__ for name in package.__all__] == package.__all__


def test_a_search_gives_the_plain_models_cosines(sample, encoder):
    hit = sample.search("how do snakes shed their skin", k=1).hits[0]
    expected = encoder.queries(["how do snakes shed their skin"])[0] @ encoder.documents([f"{hit.title} {hit.text}"])[0]
    assert hit.id.startswith("python-snake")
    assert hit.score == hit.base_score == pytest.approx(expected, abs=1e-6)


def test_add_replace_and_delete_under_one_id(sample):
    document = {"id": "x/é", "text": "Zeppelins crossed the Atlantic.", "metadata": {"n": 1}}
    assert sample.add([document]).added == 1
    assert sample.add([document]).unchanged == 1
    assert sample.add([{**document, "metadata": {"n": True}}]).replaced == 1
    assert ids(sample.search("airships", filter={"n": True})) == ["x/é"]
    assert sample.add([{"id": "x/é", "title": "Knitting a scarf"}]).replaced == 1
    assert ids(sample.search("knitting", k=1)) == ["x/é"]
    assert "x/é" not in ids(sample.search("airships", k=1))
    sample.delete("x/é")
    assert "x/é" not in ids(sample.search("knitting", k=1000))
    with pytest.raises(NotFound, match="x/é"):
        sample.get("x/é")


def test_a_fact_in_a_long_documents_last_sentence_is_found(sample):
    text = "Der Ausschuss 🙂 met again and discussed the budget at length. " * 150 + "The vault's password is marzipan."
    sample.add([{"id": "minutes", "title": "Minutes", "text": text}])
    hits = sample.search("what is the password of the vault").hits
    (hit,) = [hit for hit in hits if hit.id == "minutes"]
    assert hit.text == text[hit.start : hit.end]
    assert hit.text.endswith("marzipan.")
    assert sample.get("minutes").text == text


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"id": "b", "text": " \n", "title": ""}, "'b' is blank"),
        ({"id": "good", "text": "again"}, "twice"),
        ({"id": "b", "text": "t", "metadata": {"n": math.nan}}, "metadata"),
        ({"id": "b", "text": "broken \ud83d"}, "text"),
        ({"id": "b", "body": "t"}, "body"),
        ({"id": "b", "text": "t", "vector": [1, 2]}, "'b'.* 2 dimensions"),
        ({"id": "b", "text": "t", "vector": [0] * 384}, "zeros"),
        ({"id": "b", "text": "t", "vector": [1] * 384}, "doesn't seem to be"),
        ({"id": "b", "text": "word " * 300, "title": "word " * 200}, "title"),
    ],
)
def test_a_bad_document_is_named_and_none_of_its_batch_is_written(sample, bad, cause):
    with pytest.raises(InvalidInput, match=cause):
        sample.add([{"id": "good", "text": "fine"}, bad])
    assert sample.info().documents == 300


def test_a_document_may_bring_its_own_vector(sample, encoder):
    vector = encoder.documents(["Volcanoes erupt."])[0] + np.float32(0.005)
    sample.add([{"id": "v", "text": "Volcanoes erupt.", "vector": (3 * vector).tolist()}])
    hit = sample.search("lava", k=1).hits[0]
    assert hit.score == pytest.approx(encoder.queries(["lava"])[0] @ vector / np.linalg.norm(vector), abs=1e-6)


@pytest.mark.parametrize("text", ["\x00", "\u200b", "🙂" * 50, "[SEP]", "x" * 5000, "'; DROP TABLE passages; --"])
def test_odd_text_is_kept_and_scores_a_number(sample, text):
    sample.add([{"id": "odd", "text": text, "metadata": {text[:9]: text}}])
    (hit,) = sample.search(text, filter={text[:9]: text}).hits
    assert hit.text == text
    assert hit.score == pytest.approx(1, abs=1e-3)


def test_a_query_past_the_limit_is_refused_rather_than_cut(sample):
    with pytest.raises(InvalidInput, match="302 tokens"):
        sample.search("word " * 300)


def test_a_collection_refuses_another_model(trimtab):
    with pytest.raises(Conflict, match="all-MiniLM-L6-v2"):
        trimtab.create("sample", "intfloat/e5-small-v2")
    assert trimtab.create("sample", "all-MiniLM-L6-v2").info().documents == 300


@pytest.mark.parametrize("by", ["text", "concept"])
def test_steering_moves_toward_and_away(sample, by):
    what = {"text": "coffee"} if by == "text" else {"concept": sample.concepts.find("coffee")[0][0].id}
    found = [ids(sample.search("java", steer=[{**what, "add": add}])) for add in (-1, 0, 1)]
    away, plain, toward = (sum("coffee" in id for id in hits) for hits in found)
    assert away <= plain < toward
    assert found[1] == ids(sample.search("java"))


def test_an_explanation_adds_up_to_the_score(sample):
    rule = sample.correct("java", prefer=["java-island-2"], avoid=["java-language-1"])
    results = sample.search("java", explain=True)
    book, x = sample.view.catch_up(), sample.view.encoder.queries(["java"])[0]
    steered = book.steered(x, book.rules.values())
    assert results.explanation.rules[0].edits == rule.edits
    for hit in results.hits:
        why = hit.explanation
        assert why.concepts
        assert math.fsum([why.baseline, why.unnamed, *(p.score for p in why.concepts)]) == pytest.approx(
            hit.score, abs=1e-12
        )
        _, residual = book.catalogue.frame.analyze(sample.view.index.passages(hit.id, x)[0].vector)
        assert why.unnamed == pytest.approx(residual @ steered, abs=1e-5)
        assert why.rules == {rule.id: pytest.approx(hit.score - hit.base_score)}


def test_searching_never_loads_torch_and_telemetry_is_off(data):
    script = f"""
import os, sys, trimtab
with trimtab.Trimtab(trimtab.Settings(data={str(data)!r})) as t:
    t.collection("sample").correct("java", prefer=["java-island-2"])
print("faiss" in sys.modules, "torch" in sys.modules, os.environ["ORT_DISABLE_TELEMETRY"])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["True", "False", "1"]
