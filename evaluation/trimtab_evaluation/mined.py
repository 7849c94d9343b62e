"""What rules mined from a BEIR folder's training split do for its test split."""

from pathlib import Path

from trimtab import Settings
from trimtab.arrays import unit
from trimtab.progress import Progress
from trimtab.rules.authoring import RuleFile
from trimtab_evaluation.corrections.testbed import open_testbed
from trimtab_indexer.judgements import read_qrels
from trimtab_indexer.mining import mine
from trimtab_indexer.mining.cases import from_qrels
from trimtab_indexer.mining.concept_rules import fit_moves
from trimtab_indexer.relevance import ndcg

ADAPTER_GAIN = 3  # gives a query's own vector about the length of its list of active concepts
ADAPTER_DECAY = 0.03


def measure_mining(folder: Path, settings: Settings, repair: bool, progress: Progress) -> list[dict[str, object]]:
    """The baseline is a dense linear adapter, trained by the same code on the query's vector in place of concepts."""
    train, test = read_qrels(folder, "train"), read_qrels(folder, "test")
    with open_testbed(folder, settings, progress) as bed:
        collection = bed.collection
        evidence = from_qrels(collection.view, train, progress)
        rules = mine(collection.view, evidence, progress=progress, repair=repair).rules
        collection.rules.load(RuleFile(rules=rules), progress)
        adapter = fit_moves(
            evidence, range(len(evidence.cases)), ADAPTER_GAIN * evidence.queries, progress, ADAPTER_DECAY
        )
        steered = [collection.search(query.query) for query in test]
        rankings = {
            "no rules": [bed.plain(query.query, 10, None) for query in test],
            "mined rules": [[hit.id for hit in results.hits] for results in steered],
            "linear adapter": [
                bed.nearest(unit(x + ADAPTER_GAIN * x @ adapter), 10) for x in map(bed.vector, (q.query for q in test))
            ],
        }
    rows: list[dict[str, object]] = [
        {"method": method, "nDCG@10": 100 * sum(map(ndcg, found, (q.grades for q in test))) / len(test)}
        for method, found in rankings.items()
    ]
    broad = sum(rule.scope == "concept" for rule in rules)
    fired = sum(bool(results.rules_applied) for results in steered)
    rows[1] |= {"concept_rules": broad, "query_rules": len(rules) - broad, "fired_on": f"{fired} of {len(test)}"}
    return rows
