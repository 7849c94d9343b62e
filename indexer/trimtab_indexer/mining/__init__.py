"""Mine rules from relevance judgements: repairs of known queries, and concept rules for unseen ones."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field

from trimtab.arrays import Floats, largest
from trimtab.errors import Conflict, InvalidInput
from trimtab.filters import NO_FILTER
from trimtab.progress import Progress, silent
from trimtab.rules.authoring import Exported
from trimtab.rules.book import Rulebook
from trimtab.rules.drafting import draft, refined_by
from trimtab.rules.fitting import fit
from trimtab.rules.intent import MAX_TARGETS, Method
from trimtab.rules.rule import Rule
from trimtab.rules.wording import canonical
from trimtab.view import View
from trimtab_indexer.mining import concept_rules
from trimtab_indexer.mining.cases import Evidence
from trimtab_indexer.mining.domain import domain_of
from trimtab_indexer.relevance import ndcg

AUTHOR = "trimtab mine"
HELD_OUT = 0.2
MIN_HELD_OUT = 20  # queries; with fewer, no gain can be told from chance
CONFIDENCE = 1.65  # standard errors that a gain must exceed: 95%, one-sided


class Feature(BaseModel):
    concept: str
    label: str
    false_retrievals: int = Field(description="In how many it is active in the query and favours the wrong passage.")
    weight: float = Field(description="Its activation in those queries times the wrong passage's lead, summed.")


class HeldOut(BaseModel):
    """nDCG@10 on queries that played no part in the rules being measured."""

    queries: int
    before: float
    with_query_rules: float
    with_concept_rules: float | None


class Mined(BaseModel):
    pairs: int
    false_retrievals: int
    fixed: int = Field(description="False retrievals that the proposed rules put right. This is repair of known cases.")
    broken: int = Field(description="Pairs that were right, and are wrong under the proposed rules.")
    features: list[Feature]
    held_out: HeldOut | None
    rules: list[Exported]


def mine(
    view: View, evidence: Evidence, method: Method = "concepts", progress: Progress = silent, *, repair: bool = True
) -> Mined:
    """Propose rules beside the collection's own. Nothing is stored."""
    book, everyone = view.catch_up().unpaused(), range(len(evidence.cases))
    if not book.catalogue.concepts:
        raise InvalidInput("The collection has no concepts yet. Run 'trimtab concepts learn' first.")
    held = np.random.default_rng(0).permutation(everyone)[: int(HELD_OUT * len(everyone))].tolist()
    held = held if len(held) >= MIN_HELD_OUT else []
    before = _steered(book, evidence, everyone)
    was_right = [evidence.right(i, before[i]) for i in everyone]

    def score(rules: Rulebook) -> Floats:
        queries = zip(held, _steered(rules, evidence, held), strict=True)
        return np.array([ndcg(evidence.top(x), evidence.cases[i].gains) for i, x in queries], np.float32)

    broad: list[Rule] = []
    plain, lifted = score(book), None
    if held and method == "concepts":
        trial = _concept_rules(view, book, evidence, sorted({*everyone} - {*held}), progress)
        lifted = score(book.changed(trial))
        if np.mean(lifted - plain) > CONFIDENCE * np.std(lifted - plain, ddof=1) / np.sqrt(len(held)):
            broad = _concept_rules(view, book, evidence, list(everyone), progress)

    # Repairs are solved on top of the concept rules, so they also mend what those break.
    proposed, repairs = book.changed(broad), {}
    for i, query in enumerate(_steered(proposed, evidence, everyone)):
        progress("Solving rules", i + 1, len(everyone))
        if repair and not all(evidence.right(i, query)) and (rule := _repair(view, proposed, evidence, i, method)):
            proposed, repairs[i] = proposed.changed([rule]), rule
    others = book.changed(repairs[i] for i in repairs.keys() - {*held})  # before they learn of held-out queries
    proposed = _fenced(proposed, evidence, {rule.id for rule in repairs.values()})
    after = _steered(proposed, evidence, everyone)
    outcomes = [pair for i in everyone for pair in zip(was_right[i], evidence.right(i, after[i]), strict=True)]
    return Mined(
        pairs=len(outcomes),
        false_retrievals=sum(not was for was, _ in outcomes),
        fixed=outcomes.count((False, True)),
        broken=outcomes.count((True, False)),
        features=_features(book, evidence, was_right),
        held_out=HeldOut(
            queries=len(held),
            before=plain.mean(),
            with_query_rules=score(others).mean(),
            with_concept_rules=None if lifted is None else lifted.mean(),
        )
        if held
        else None,
        rules=[
            Exported.model_construct(**dict(rule.intent), id=rule.id)
            for rule in (proposed.rules[r.id] for r in [*broad, *repairs.values()])
        ],
    )


def _steered(book: Rulebook, evidence: Evidence, cases: Sequence[int]) -> Floats:
    queries = evidence.queries[list(cases)]
    for row, i in enumerate(cases):
        queries[row] = book.steered(
            queries[row], book.select(evidence.cases[i].query, queries[row], NO_FILTER).steering
        )
    return queries


def _concept_rules(view: View, book: Rulebook, evidence: Evidence, cases: list[int], progress: Progress) -> list[Rule]:
    """Each has an id made from its concept's, so that mining again replaces it."""
    catalogue, rules, domain = book.catalogue, [], domain_of(evidence.queries[cases])
    for j, steering in concept_rules.learn(catalogue.frame, evidence, cases, progress).items():
        trigger, shift = catalogue.concepts[j], np.asarray(steering.shift, float).round(5).tolist()
        intent = Exported(
            scope="concept",
            concept=trigger.id,
            edits=[*catalogue.edits(steering)],
            shift=shift,
            domain=domain,
            author=AUTHOR,
        )
        rules.append(fit(view, book, draft(view, catalogue, intent.intent(), id=f"mined-{trigger.id}")))
    return rules


def _repair(view: View, book: Rulebook, evidence: Evidence, i: int, method: Method) -> Rule | None:
    """A rule for one query, unless none can be met or the query has one already."""
    case = evidence.cases[i]
    prefer, avoid = (
        [evidence.targets[j] for j in dict.fromkeys(side)][:MAX_TARGETS] for side in zip(*case.pairs, strict=True)
    )
    intent = Exported(
        query=case.query, prefer=prefer, avoid=avoid, within=evidence.within, method=method, author=AUTHOR
    )
    try:
        return None if refined_by(book, intent) else fit(view, book, draft(view, book.catalogue, intent.intent()))
    except (InvalidInput, Conflict):
        return None


def _fenced(book: Rulebook, evidence: Evidence, repairs: set[str]) -> Rulebook:
    """Keep each repair from firing for another judged query that it would leave wrong."""
    for i, (case, x) in enumerate(zip(evidence.cases, evidence.queries, strict=True)):
        while not all(evidence.right(i, book.steered(x, steering := book.select(case.query, x, NO_FILTER).steering))):
            strays = [r for r in steering if r.id in repairs and r.query != canonical(case.query)]
            if not strays or len(strays[0].exceptions) >= MAX_TARGETS:
                break
            rule = strays[0]
            never = np.vstack([rule.vectors["never"], x])
            fenced = rule.with_intent(never_fire_for=[*rule.intent.never_fire_for, case.query])
            book = book.changed([fenced.with_solution(rule.solution, never=never)])
    return book


def _features(book: Rulebook, evidence: Evidence, right: list[list[bool]]) -> list[Feature]:
    """The paper's problematic features: active in the query, and more so in the wrong passage than the right."""
    sae = book.catalogue.frame.sae
    weights, counts = np.zeros((2, len(sae)))
    for case, x, verdicts in zip(evidence.cases, evidence.queries, right, strict=True):
        for (high, low), verdict in zip(case.pairs, verdicts, strict=True):
            if not verdict:
                query, positive, negative = sae.encode(np.vstack([x, evidence.passages[[high, low]]]))
                blame = query * np.maximum(negative - positive, 0)
                weights, counts = weights + blame, counts + (blame > 0)
    concepts = book.catalogue.concepts
    return [
        Feature(concept=concepts[j].id, label=concepts[j].label, false_retrievals=counts[j], weight=weights[j])
        for j in largest(weights, 20)
        if counts[j]
    ]
