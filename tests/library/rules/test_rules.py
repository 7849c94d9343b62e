"""Making rules, and when they fire."""

import random

import pytest

from trimtab.errors import Conflict, InvalidInput, NotFound, Unsatisfiable

ISLAND = {"prefer": ["java-island-2"], "avoid": ["java-language-1"]}
WORDS = ["jaguar", "python", "mercury", "java", "crane", "bass", "apple", "bank", "shell", "seal", "spring", "mouse"]


def top(collection, query, k=5, **options):
    return [hit.id for hit in collection.search(query, k=k, **options).hits]


def test_a_correction_is_met_named_and_generalises(sample):
    before = sample.search("java")
    rule = sample.correct("java", **ISLAND)
    after = sample.search("java")
    assert after.rules_applied == [rule.id]
    assert "java-island-2" in top(sample, "java")
    assert sum(hit.id.startswith("java-island") for hit in after.hits[:5]) >= 4
    assert 0 < len(rule.edits) <= 8
    assert rule.unnamed < 0.5
    assert [hit.id for hit in rule.report.before] == [hit.id for hit in before.hits]
    assert [hit.id for hit in rule.report.after] == [hit.id for hit in after.hits]
    assert "java-island-2" in top(sample, "tell me about Java")
    assert "java-island-2" in top(sample, "java", rules=False, steer=rule.edits)
    sample.rules.delete(rule.id)
    assert sample.search("java").hits == before.hits


def test_other_queries_get_exactly_the_plain_results(sample):
    others = ["java programming", "java coffee", "python", "how fast is a jaguar"]
    before = [sample.search(query).hits for query in others]
    sample.correct("java", **ISLAND)
    assert [sample.search(query).hits for query in others] == before


def test_random_corrections_all_hold_together(sample):
    rng, made = random.Random(0), []
    for query in [form.format(word) for word in WORDS for form in ("{}", "tell me about {}", "the history of {}")]:
        ranking = top(sample, query, 100, rules=False)
        prefer, avoid = rng.sample(ranking[5:], rng.randint(0, 2)), rng.sample(ranking[:5], rng.randint(1, 2))
        sample.correct(query, prefer=prefer, avoid=avoid)
        made.append((query, prefer, avoid))
    for query, prefer, avoid in made:
        hits = set(top(sample, query))
        assert hits >= set(prefer)
        assert hits.isdisjoint(avoid)


def test_rules_work_before_there_are_concepts_even_on_three_documents(trimtab):
    tiny = trimtab.create("tiny")
    texts = {"cat": "The jaguar is a big cat.", "car": "Jaguar builds saloons.", "tea": "Green tea is steamed."}
    tiny.add([{"id": id, "text": text} for id, text in texts.items()])
    rule = tiny.correct("jaguar animal", prefer=["car"], avoid=["cat"])
    assert (rule.edits, rule.unnamed) == ([], 1)
    assert top(tiny, "jaguar animal")[-1] == "cat"


def test_a_text_can_stand_for_a_document(sample):
    sample.correct("java", prefer=[{"text": "Roasting beans and brewing coffee"}])
    assert top(sample, "java")[0].startswith("java-coffee")


def test_every_passage_of_an_avoided_document_is_pushed_out(sample):
    parts = [sample.get(f"java-{sense}-{n}").text for sense in ("language", "coffee") for n in range(1, 8)]
    sample.add([{"id": "long", "title": "Java", "text": "\n\n".join(parts)}])
    assert "long" in top(sample, "java")
    sample.correct("java", prefer=["java-coffee-2"], avoid=["long"])
    assert "long" not in top(sample, "java")


def test_a_dry_run_reports_the_same_and_stores_nothing(sample):
    sample.traffic.set_guards(["what is java", "python"])
    searched = sample.search("Java?")
    sample.search("tell me about java")
    preview = sample.correct(search_id=searched.search_id, dry_run=True, **ISLAND)
    assert (sample.rules.find(), sample.rules.history()) == (([], 0), [])
    assert preview.report == sample.correct(search_id=searched.search_id, **ISLAND).report
    assert preview.report.checked == 3
    assert {(q.query, q.source) for q in preview.report.affected} == {
        ("what is java", "guard"),
        ("tell me about java", "search"),
    }


def test_a_second_correction_refines_the_rule_and_a_contrary_one_is_refused(sample):
    first = sample.correct("java", note="travel site", **ISLAND)
    second = sample.correct("Java ", prefer=["java-coffee-1"])
    assert (second.id, second.refined, second.note) == (first.id, True, "travel site")
    assert {"java-island-2", "java-coffee-1"} <= set(top(sample, "java"))
    with pytest.raises(Conflict, match=first.id):
        sample.correct("java", prefer=["java-language-1"])


@pytest.mark.parametrize(
    ("fields", "error", "cause"),
    [
        ({}, InvalidInput, "Say what"),
        ({"prefer": ["nope"]}, NotFound, "'nope'"),
        ({"hide": ["nope"]}, NotFound, "'nope'"),
        ({"prefer": ["java-island-1"], "avoid": ["java-island-1"]}, Unsatisfiable, "both"),
        ({"prefer": ["java-island-1", "java-island-2"], "within": 1}, Unsatisfiable, "top 1"),
        ({"prefer": ["java-island-1"], "avoid": ["copy"]}, Unsatisfiable, "can't tell"),
        ({"prefer": ["java-island-1"], "filter": {"sense": "coffee"}}, Unsatisfiable, "filter"),
        ({"edits": [{"concept": "nope", "add": 1}]}, InvalidInput, "no concept 'nope'"),
        ({"prefer": ["mouse-rodent-1"], "method": "paper"}, Unsatisfiable, "λ"),
    ],
)
def test_a_correction_that_cant_be_met_is_refused_with_the_reason(sample, fields, error, cause):
    sample.add([{**sample.get("java-island-1").model_dump(), "id": "copy"}])
    with pytest.raises(error, match=cause):
        sample.correct("java", **fields)
    assert sample.info().rules == 0


def test_the_papers_method_only_scales_and_takes_the_least_rate(sample):
    query = "java coffee from the island"
    ranking = top(sample, query, 30)
    fields = {"prefer": ["java-island-1"], "avoid": [next(id for id in ranking if "coffee" in id)], "within": None}
    assert ranking.index(fields["avoid"][0]) < ranking.index("java-island-1")
    rule = sample.correct(query, method="paper", dry_run=True, **fields)
    rate = rule.solved_strength
    assert rule.unnamed == 0
    assert all(edit.add == 0 and edit.scale in (rate, 1 / rate) for edit in rule.edits)
    assert rule.report.targets[0].after < rule.report.targets[1].after
    with pytest.raises(Unsatisfiable):
        sample.correct(query, method="paper", strength=1.001, **fields)


def test_the_operator_can_set_the_strength(sample):
    moves = [sample.correct("java", strength=s, dry_run=True, **ISLAND) for s in (0.3, 3)]
    assert [rule.solved_strength for rule in moves] == [0.3, 3]
    assert sum(abs(e.add) for e in moves[0].edits) < sum(abs(e.add) for e in moves[1].edits)


def test_pins_and_hides_are_hard_but_filters_win(sample):
    sample.correct("java", pin=["mouse-rodent-1"], hide=["java-language-1"])
    assert top(sample, "what is java")[0] == "mouse-rodent-1"
    assert len(top(sample, "java", 1000)) == 299
    assert "mouse-rodent-1" not in top(sample, "java", filter={"word": "java"})
    with pytest.raises(Conflict, match="pins or hides"):
        sample.correct("what is java", prefer=["java-language-1"])


@pytest.mark.parametrize(
    ("scope", "fires"),
    [("exact", [1, 0, 0, 0]), ("similar", [1, 1, 0, 0]), ("concept", [1, 1, 1, 0]), ("global", [1, 1, 1, 1])],
)
def test_scopes(sample, scope, fires):
    sample.correct("coffee beans", prefer=["java-coffee-2"], scope=scope)
    queries = ["Coffee beans?", "tell me about coffee beans", "roasting dark coffee beans at home", "bass guitar"]
    assert [len(sample.search(query).rules_applied) for query in queries] == fires


def test_also_and_never_and_the_reasons_for_a_near_miss(sample):
    rule = sample.correct("java", also_fire_for=["jawa"], never_fire_for=["what is java"], **ISLAND)
    assert sample.search("jawa").rules_applied == [rule.id]
    for query, reason in [("What is Java?", "never fires"), ("java compiler", "narrows it with 'compiler'")]:
        results = sample.search(query, explain=True)
        assert results.rules_applied == []
        assert reason in results.explanation.near_misses[0].reason


def test_a_name_in_any_sentence_fires_unless_the_sentence_picks_a_sense(sample):
    sample.correct("java", prefer=["java-coffee-2"], avoid=["java-language-1"])
    queries = ["have you heard of java", "find hotels in java", "how do I compile java"]
    assert [len(sample.search(query).rules_applied) for query in queries] == [1, 0, 0]


def test_a_rule_with_a_filter_leaves_other_tenants_alone(sample):
    mine, theirs = {"word": "java"}, {"word": {"$ne": "java"}}
    before = [sample.search("java", filter=filter, explain=True) for filter in (theirs, None)]
    rule = sample.correct("java", filter=mine, **ISLAND)
    after = [sample.search("java", filter=filter, explain=True) for filter in (theirs, None)]
    assert [(r.hits, r.explanation) for r in after] == [(r.hits, r.explanation) for r in before]
    narrower = {"$and": [{"sense": {"$ne": "x"}}, {"word": {"$in": ["java"]}}]}
    assert sample.search("java", filter=narrower).rules_applied == [rule.id]


def test_the_best_matching_query_steers_and_priority_breaks_the_tie_for_rewordings(sample):
    island = sample.correct("java", **ISLAND)
    coffee = sample.correct("what is java", prefer=["java-coffee-1"], priority=1)
    assert sample.search("java").rules_applied == [island.id]
    assert sample.search("javas").rules_applied == [coffee.id]


def test_a_broad_rule_never_silently_undoes_an_older_one(sample):
    sample.correct("java", **ISLAND)
    sample.correct(scope="global", edits=[{"text": "programming language compiler", "add": 6}])
    assert len(sample.search("java").rules_applied) == 2
    assert "java-island-2" in top(sample, "java")
    assert "java-language-1" not in top(sample, "java")
    with pytest.raises(Conflict, match="would undo"):
        sample.correct(scope="global", hide=["java-island-2"])
