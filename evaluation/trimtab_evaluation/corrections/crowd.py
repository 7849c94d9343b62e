"""Many rules live together: do they all still hold, and are other queries left alone?"""

from dataclasses import dataclass
from statistics import median

from trimtab.progress import Progress, silent
from trimtab_evaluation.corrections.cases import WITHIN, Case, draw
from trimtab_evaluation.corrections.estimates import Estimate, share
from trimtab_evaluation.corrections.needs import JudgedSet, Need
from trimtab_evaluation.corrections.testbed import Testbed
from trimtab_indexer.relevance import TOP


@dataclass(frozen=True)
class Crowd:
    rules: int
    false_retrievals: int  # how many of the rules mend one
    refused: dict[str, str]  # why, by query
    seconds: float | None  # the median, for one rule
    holding: Estimate | None
    broken: list[str]
    others: int
    identical: Estimate | None
    changed: dict[str, list[str]]  # each other query whose top 10 changed, with those of the rules that it fired


def crowd(testbed: Testbed, judged: JudgedSet, rules: int, seed: int, progress: Progress = silent) -> Crowd:
    """Make up to `rules` rules, for half of the queries at most, and leave them live."""
    needs = list({need.query: need for need in judged.sample(None, seed)}.values())
    before: dict[str, list[str]] = {}
    for need in needs:
        before[need.query] = testbed.search(need.query, TOP)
        progress("Searching without rules", len(before), len(needs))

    # False retrievals come first. Where they run out, a right first answer is to lose its wrong runner-up.
    right = {need.id: case for need in needs if (case := _runner_up(need, before[need.query]))}
    false = (case for need in needs if need.id not in right for case in draw(need, testbed.plain, seed)[:1])
    wanted = min(rules, len(needs) // 2)
    live: dict[str, Case] = {}
    refused, times = {}, []
    for case in (case for source in (false, right.values()) for case in source):
        if len(live) == wanted:
            break
        attempt = testbed.correct(case.query, **case.correction)
        times.append(attempt.seconds)
        if attempt.rule and not attempt.rule.refined:
            live[attempt.rule.id] = case
        else:
            refused[case.query] = attempt.refusal or "It refined the rule of a query that is the same."
        progress("Making rules", len(live), wanted)

    held = [(case.query, case.met(testbed.search(case.query, WITHIN))) for case in live.values()]
    corrected = {*refused, *(case.query for case in live.values())}
    others = [query for query in before if query not in corrected]
    changed = {}
    for count, query in enumerate(others, 1):
        results = testbed.collection.search(query, k=TOP)
        if [hit.id for hit in results.hits] != before[query]:
            changed[query] = [live[id].query for id in results.rules_applied]
        progress("Searching with rules", count, len(others))
    return Crowd(
        rules=len(live),
        false_retrievals=sum(case.need.id not in right for case in live.values()),
        refused=refused,
        seconds=median(times) if times else None,
        holding=share(held, seed),
        broken=[query for query, met in held if not met],
        others=len(others),
        identical=share([(query, query not in changed) for query in others], seed),
        changed=changed,
    )


def _runner_up(need: Need, ranking: list[str]) -> Case | None:
    wrong = [id for id in ranking[:WITHIN] if need.is_wrong(id)]
    return Case(need, ranking[0], wrong[0]) if ranking[0] in need.relevant and wrong else None
