import json

import pytest

from tests.programs import run
from trimtab.errors import InvalidInput
from trimtab_evaluation.replay import replay
from trimtab_indexer.judgements import Judged

CATS = {f"jaguar-cat-{n}": 1 for n in range(1, 10)}
CARS = {f"jaguar-car-{n}": 1 for n in range(1, 9)}


@pytest.fixture
def rule(sample):
    return sample.correct("jaguar", prefer=["jaguar-cat-3"], avoid=["jaguar-car-1"])


def verdicts(collection):
    return [check.verdict for check in replay(collection, [], 0.05).rules]


def test_a_query_regresses_only_if_rules_cost_it_more_than_the_tolerance(sample, rule):
    judged = [Judged("cat", "jaguar", CATS), Judged("car", "jaguar", CARS), Judged("far", "river bank", CARS)]
    result = replay(sample, judged, 0.05)
    cat, car, far = result.queries
    assert cat.rules_on > cat.rules_off and cat.fired == [rule.id]
    assert (cat.regressed, car.regressed, far.regressed, far.fired, result.regressions) == (False, True, False, [], 1)
    assert replay(sample, judged, 1).regressions == 0


def test_a_rule_whose_document_is_gone_is_broken_unless_it_is_paused(sample, rule):
    sample.correct("python", pin=["python-snake-1"])
    assert verdicts(sample) == ["holds", "holds"]
    sample.delete("jaguar-cat-3")
    sample.delete("python-snake-1")
    assert verdicts(sample) == ["broken", "broken"]
    sample.rules.update(rule.id, {"paused": True})
    assert verdicts(sample) == ["skipped", "broken"]


def test_a_rule_that_is_stored_as_active_is_still_replayed(sample, rule, monkeypatch):
    # Without the review that `add` ends with, as when a process dies between the two.
    monkeypatch.setattr("trimtab.collection.review_documents", lambda view: None)
    best = sample.get(next(hit.id for hit in sample.search("jaguar").hits if hit.id != "jaguar-cat-3"))
    view, book = sample.view, sample.view.catch_up()
    vector = book.steered(view.encoder.queries(["jaguar"])[0], book.rules.values()).tolist()
    rivals = [best.model_copy(update={"id": f"new-{n}", "text": best.text * 40, "vector": vector}) for n in range(5)]
    sample.add(rivals)
    assert sample.rules.get(rule.id).state == "active"
    assert verdicts(sample) == ["broken"]


def test_qrels_of_another_corpus_are_refused(sample):
    with pytest.raises(InvalidInput, match="None of the judged documents"):
        replay(sample, [Judged("q", "jaguar", {"elsewhere": 1})], 0.05)


def test_the_command_fails_on_a_regression_and_changes_nothing(sample, rule, data, tmp_path):
    def dump():
        with sample.view.store.connect() as db:
            return list(db.connection.iterdump())

    (tmp_path / "queries.jsonl").write_text(json.dumps({"_id": "q", "text": "jaguar"}))
    qrels, before = tmp_path / "qrels.tsv", dump()
    for grades, code in ((CATS, 0), (CARS, 1)):
        qrels.write_text("".join(f"q\t{id}\t1\n" for id in grades))
        done = run("eval", "rules", "-c", "sample", "--data", data, "--qrels", qrels, "--out", tmp_path, check=False)
        assert done.returncode == json.loads((tmp_path / "rules.json").read_text())["regressions"] == code
    assert rule.id in done.stdout and "<svg" in (tmp_path / "rules.html").read_text()
    assert dump() == before
