"""What happens to a rule after it is made."""

from datetime import UTC, datetime, timedelta

import pytest

from trimtab import Trimtab
from trimtab.errors import Conflict, InvalidInput, NotFound
from trimtab.rules.authoring import RuleFile


@pytest.fixture
def rule(sample):
    return sample.correct("java", prefer=["java-island-2"], avoid=["java-language-1"], author="ops")


def top(collection):
    return [hit.id for hit in collection.search("java", k=5).hits]


def fires(collection):
    return bool(collection.search("java").rules_applied)


def test_pause_pause_all_and_expiry(sample, rule):
    assert sample.rules.update(rule.id, {"paused": True}).state == "paused"
    assert not fires(sample)
    assert sample.rules.update(rule.id, {"paused": False}).edits == rule.edits
    sample.rules.pause_all(True)
    assert not fires(sample)
    sample.rules.pause_all(False)
    for days, state in [(1, "active"), (-1, "expired")]:
        assert sample.rules.update(rule.id, {"expires_at": datetime.now(UTC) + timedelta(days)}).state == state
        assert fires(sample) == (state == "active")


def test_firings_are_counted_and_outlast_the_process(trimtab, sample, rule):
    for query in ("java", "Java", "python"):
        sample.search(query)
    assert sample.rules.get(rule.id).firings == 2
    trimtab.close()
    with Trimtab(trimtab.settings) as reopened:
        assert reopened.collection("sample").rules.get(rule.id).firings == 2


def test_it_is_suspended_while_its_target_is_gone(sample, rule):
    document = sample.delete("java-island-2")
    assert sample.rules.get(rule.id).state == "suspended"
    assert "java-island-2" in sample.rules.get(rule.id).reason
    assert not fires(sample)
    sample.add([{"id": "java-island-2", "text": "An unrelated text under the old id."}])
    assert sample.rules.get(rule.id).state == "suspended"
    sample.add([document])
    assert "java-island-2" in top(sample)
    assert [event.action for event in sample.rules.history()] == ["restored", "suspended", "created"]


def test_it_follows_its_passage_through_an_edit_and_a_rechunking(sample, rule):
    old = sample.get("java-island-2")
    sample.add([{**old.model_dump(), "text": old.text.replace(" the ", " a ", 1)}])
    assert sample.rules.get(rule.id).state == "active"
    sample.add(
        [
            {"id": "java-island-2", "text": sample.get("mouse-rodent-1").text},
            {"id": "moved", "title": old.title, "text": f"{old.text} Buses leave hourly."},
        ]
    )
    assert [target.id for target in sample.rules.get(rule.id).prefer] == ["moved"]
    assert "moved" in top(sample)


def test_it_is_solved_again_when_new_documents_push_the_fix_out(sample, rule):
    texts = ["Java island", "Java, Indonesia", "Java: temples", "Java travel", "Central Java", "Visit Java", "On Java"]
    suffix = ", the Indonesian island of volcanoes, Yogyakarta and Buddhist temples."
    sample.add([{"id": text, "text": text + suffix} for text in texts])
    assert "java-island-2" in top(sample)
    assert sample.rules.history()[0].action == "solved again"


def test_a_hide_holds_while_the_rule_is_suspended(sample, rule):
    sample.correct("java", hide=["java-language-2"])
    sample.delete("java-island-2")
    assert "java-language-2" not in [hit.id for hit in sample.search("java", k=1000).hits]


def test_undo_walks_back_through_the_audit_log(sample, rule):
    fixed = top(sample)
    sample.rules.update(rule.id, {"prefer": ["java-coffee-1"]})
    sample.rules.delete(rule.id)
    deleted, changed, created = sample.rules.history()
    assert created.author == "ops"
    with pytest.raises(Conflict, match="later changes"):
        sample.rules.undo(changed.id)
    sample.rules.undo(deleted.id)
    assert "java-coffee-1" in top(sample)
    sample.rules.undo(changed.id)
    assert top(sample) == fixed
    sample.rules.undo(created.id)
    assert sample.info().rules == 0
    with pytest.raises(NotFound):
        sample.rules.undo(99)


def test_an_export_carries_intent_to_another_collection(trimtab, sample, rule):
    sample.correct("python", prefer=["python-snake-1"])
    text = sample.rules.export().model_dump_json(exclude_defaults=True)
    assert rule.edits[0].concept not in text
    other = trimtab.create("other")
    ids = [hit.id for hit in sample.search("java", k=25, filter={"word": "java"}).hits]
    other.add([{**sample.get(id).model_dump(), "id": f"new-{id}"} for id in ids])
    imported = other.rules.load(RuleFile.model_validate_json(text))
    assert (imported.created, len(imported.suspended)) == (2, 1)
    assert "new-java-island-2" in top(other)
    assert sample.rules.load(RuleFile.model_validate_json(text)).unchanged == 2


def test_an_import_is_all_or_nothing(sample):
    file = RuleFile(rules=[{"query": "java", "prefer": ["java-island-2"]}, {"query": "python"}])
    with pytest.raises(InvalidInput, match=r"rules\[1\]"):
        sample.rules.load(file)
    assert sample.rules.find() == ([], 0)


@pytest.mark.parametrize(("days", "kept"), [(0, False), (1, True), (1e-9, False)])
def test_searches_are_stored_only_with_a_log_and_only_for_its_period(trimtab, days, kept):
    settings = trimtab.settings.model_copy(update={"search_log_days": days})
    with Trimtab(settings) as first:
        first.collection("sample").search("a private question")
    with Trimtab(trimtab.settings) as second:
        assert [search.query for search in second.collection("sample").traffic.recent()] == [
            "a private question"
        ] * kept
