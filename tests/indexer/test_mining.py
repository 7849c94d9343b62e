import json

import pytest

from tests.programs import run
from trimtab.errors import InvalidInput
from trimtab.progress import silent
from trimtab.rules.authoring import RuleFile
from trimtab_indexer.judgements import Judged, Triplet
from trimtab_indexer.mining import mine
from trimtab_indexer.mining.cases import from_qrels, from_triplets


def ranking(collection, query):
    return [hit.id for hit in collection.search(query, k=300).hits]


@pytest.fixture
def pairs(sample):
    """For each query a (positive, negative): two false retrievals, and one that is right."""
    queries = {"java coffee from the island": (4, 0), "python care": (3, 1), "bank loan": (0, 9)}
    return {query: [ranking(sample, query)[rank] for rank in ranks] for query, ranks in queries.items()}


@pytest.mark.parametrize("method", ["concepts", "paper"])
def test_mined_rules_repair_false_retrievals_in_real_searches(sample, pairs, method):
    triplets = [Triplet(query, *(sample.get(id).text for id in ids)) for query, ids in pairs.items()]
    mined = mine(sample.view, from_triplets(sample.view, triplets, silent), method)
    assert (mined.pairs, mined.false_retrievals, mined.broken, sample.info().rules) == (3, 2, 0, 0)
    assert mined.fixed == len(mined.rules) >= (2 if method == "concepts" else 1)
    assert mined.features[0].label

    sample.rules.load(RuleFile(rules=mined.rules))
    for rule in sample.rules.find()[0]:
        positive, negative = pairs[rule.query]
        assert ranking(sample, rule.query).index(positive) < ranking(sample, rule.query).index(negative)
        assert all(edit.add == 0 for edit in rule.edits) == (method == "paper")


def test_a_repair_is_fenced_off_from_a_rewording_that_it_would_break(sample):
    island, language = (sample.get(id).text for id in ("java-island-2", "java-language-1"))
    triplets = [Triplet("java", island, language), Triplet("javas", language, island)]
    mined = mine(sample.view, from_triplets(sample.view, triplets[::-1], silent))
    assert (mined.fixed, mined.broken) == (1, 0)
    assert mined.rules[0].never_fire_for == ["javas"]


def judged(sample, relevant):
    """Each title as a query, with the documents that `relevant` picks for its document."""
    documents = sample.page(limit=300)
    return [Judged(d.id, d.title, dict.fromkeys(relevant(d, documents), 1)) for d in documents]


def test_concept_rules_are_proposed_where_they_help_unseen_queries(sample):
    def house_favourites(document, documents):
        return [f"{document.metadata['word']}-{document.metadata['sense']}-{n}" for n in (1, 2)]

    mined = mine(sample.view, from_qrels(sample.view, judged(sample, house_favourites), silent))
    broad = [rule for rule in mined.rules if rule.scope == "concept"]
    assert mined.held_out.with_concept_rules > mined.held_out.before + 0.02
    assert broad
    assert all(0 < len(rule.edits) <= 8 for rule in broad)
    assert sample.rules.load(RuleFile(rules=broad)).created == len(broad)
    assert sample.search("roasting coffee beans").rules_applied


def test_concept_rules_leave_queries_of_another_domain_alone(sample):
    coffee = ["java-coffee-1", "java-coffee-2"]
    verbs = ["brew", "roast", "grind", "store", "buy", "sweeten", "filter", "chill", "taste", "serve", "blend"]
    drinks = ["espresso", "latte", "mocha", "decaf", "cappuccino", "arabica", "robusta", "dark roast", "iced coffee"]
    asked = [f"{lead} {verb} {drink}" for lead in ("how to", "best way to") for verb in verbs for drink in drinks]
    evidence = from_qrels(sample.view, [Judged(query, query, dict.fromkeys(coffee, 1)) for query in asked], silent)
    sample.rules.load(RuleFile(rules=mine(sample.view, evidence, repair=False).rules))

    assert sample.search("how to steep arabica coffee").rules_applied
    foreign = sample.search("how to compile a java program", explain=True)
    assert not foreign.rules_applied
    assert "outside its domain" in foreign.explanation.near_misses[0].reason


def test_and_not_where_there_is_nothing_to_gain(sample):
    mined = mine(sample.view, from_qrels(sample.view, judged(sample, lambda document, _: [document.id]), silent))
    assert mined.held_out.queries == 60
    assert {rule.scope for rule in mined.rules} <= {"similar"}


def test_judgements_of_another_corpus_are_refused(sample):
    with pytest.raises(InvalidInput, match="Index the judged corpus"):
        from_qrels(sample.view, [Judged("1", "java", {"elsewhere": 1})], silent)


def test_the_command_proposes_a_file_to_review_and_import(sample, data, tmp_path):
    (tmp_path / "triplets.tsv").write_text(
        "java\tA text about an Indonesian island.\tJava is a programming language.\n"
    )
    out = tmp_path / "proposals.json"
    assert "1 of 1 judged pairs" in run("mine", tmp_path / "triplets.tsv", "--out", out, "--data", data).stdout
    assert json.loads(out.read_text())["rules"][0]["prefer"] == [{"text": "A text about an Indonesian island."}]
    assert "1 created" in run("rules", "import", out, "--data", data).stdout
    assert sample.search("java").rules_applied
