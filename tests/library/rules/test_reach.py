import pytest

from trimtab.filters import NO_FILTER
from trimtab.rules import reach, report
from trimtab.rules.book import fires
from trimtab.rules.reach import Asked, reached


@pytest.mark.parametrize("scope", ["similar", "exact", "concept", "global"])
def test_the_quick_tests_leave_out_no_query_that_a_rule_fires_on(sample, scope, monkeypatch):
    monkeypatch.setattr(reach, "_CHUNK", 7)
    monkeypatch.setattr(reach, "_RIVALS", 20)
    texts = ["Java?", "jaav", "tell me about java", "about java", *(d.title for d in sample.page(limit=300)[::8])]
    queries = [Asked(text, x, NO_FILTER) for text, x in zip(texts, sample.view.encoder.queries(texts), strict=True)]
    sample.correct("about java", prefer=["java-coffee-3"])
    before = sample.view.catch_up()
    rule = sample.correct("java", prefer=["java-coffee-2"], scope=scope)
    after = sample.view.catch_up()
    expected = [i for i, query in enumerate(queries) if fires([after], rule.id, *query)]
    assert list(reached(before, after, rule.id, queries)) == expected != []
    assert list(reached(after, before, rule.id, queries)) == expected


def test_a_report_on_a_broad_rule_stops_early_and_says_how_many_queries_it_left(sample, monkeypatch):
    monkeypatch.setattr(report, "MAX_COMPARED", 2)
    for query in ("seal", "bass", "crane", "mouse"):
        sample.search(query)
    sample.traffic.set_guards(["bank"])
    effect = sample.correct(scope="global", edits=[{"text": "coffee", "add": 3}], dry_run=True).report
    assert (effect.checked, effect.unchecked) == (2, 3)
    assert [other.query for other in effect.affected] == ["bank", "mouse"]
