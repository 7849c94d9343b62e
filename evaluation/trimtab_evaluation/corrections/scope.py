"""Where rules fire: on the same query in more words, but not on a near one that means something else."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from trimtab.progress import Progress, silent
from trimtab.settings import Settings
from trimtab_evaluation.corrections.cases import Case, draw
from trimtab_evaluation.corrections.crowd import Crowd, crowd
from trimtab_evaluation.corrections.estimates import Estimate, share
from trimtab_evaluation.corrections.methods import by_rule
from trimtab_evaluation.corrections.needs import JudgedSet, Rewording
from trimtab_evaluation.corrections.probes import GAP, Probes
from trimtab_evaluation.corrections.testbed import Testbed, open_testbed
from trimtab_evaluation.corrections.trials import Carry, carried

SENTENCE, CHAT = "one word in a sentence", "padded with chat"
CODE, OPPOSITE = "another code or version", "the opposite"
TEMPLATES = 8  # drawn for each case, since every one costs an embedding


@dataclass(frozen=True)
class Firing:
    template: str
    rule: str
    query: str
    fired: bool


@dataclass(frozen=True)
class Reach:
    """What rules do for one kind of query."""

    probes: int
    fired: Estimate | None
    fixed: Estimate | None = None  # for the kinds that they should reach


@dataclass(frozen=True)
class Scope:
    name: str
    model: str
    seed: int
    reach: dict[str, Reach]
    crowd: Crowd | None
    rewordings: list[Carry]
    firings: dict[str, list[Firing]]


def measure_scope(
    judged: JudgedSet,
    settings: Settings,
    probes: Probes,
    cases: int,
    rules: int,
    seed: int = 0,
    progress: Progress = silent,
) -> Scope:
    with open_testbed(judged.folder, settings, progress) as testbed:
        firsts = (case for need in judged.sample(None, seed) for case in draw(need, testbed.plain, seed)[:1])
        drawn = list(islice(firsts, cases))
        carries = []
        for count, case in enumerate(drawn, 1):
            with testbed.corrected(case.query, **case.correction) as attempt:
                carries += carried(by_rule(testbed, attempt), case, _wordier(case, probes, seed))
            progress("Trying wordier queries", count, len(drawn))
        firings = {
            kind: list(_firings(testbed, templates, f"Trying {kind}", progress))
            for kind, templates in ((CODE, probes.codes), (OPPOSITE, probes.opposites))
        }
        together = crowd(testbed, judged, rules, seed, progress) if rules else None

    reach = {}
    for kind in (SENTENCE, CHAT):
        own = [carry for carry in carries if carry.kind == kind]
        fired, fixed = share([(c.query, c.fired) for c in own], seed), share([(c.query, c.fixed) for c in own], seed)
        reach[kind] = Reach(len(own), fired, fixed)
    for kind, tried in firings.items():
        reach[kind] = Reach(len(tried), share([(firing.template, firing.fired) for firing in tried], seed))
    return Scope(judged.name, settings.model, seed, reach, together, carries, firings)


def _wordier(case: Case, probes: Probes, seed: int) -> list[Rewording]:
    words = len(case.query.split())
    if words == 2:  # as a rule neither a bare word nor a question
        return []
    kind, templates = (SENTENCE, probes.sentences) if words == 1 else (CHAT, probes.chat)
    drawn = random.Random(f"{seed} {case.need.id}").sample(templates, min(TEMPLATES, len(templates)))
    return [Rewording(template.replace(GAP, case.query), kind) for template in drawn]


def _firings(
    testbed: Testbed, templates: Mapping[str, Sequence[str]], stage: str, progress: Progress
) -> Iterator[Firing]:
    for count, (template, fillings) in enumerate(templates.items(), 1):
        queries = [template.replace(GAP, filling) for filling in fillings]
        for query in queries:
            # The corpus needn't answer these queries. A pin has any rule's scope, and is never refused.
            with testbed.corrected(query, pin=testbed.search(query, 1)) as attempt:
                yield from (Firing(template, query, q, testbed.fires(attempt, q)) for q in queries if q != query)
        progress(stage, count, len(templates))
