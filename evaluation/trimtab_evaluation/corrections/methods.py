"""The ways of applying one correction that the benchmark compares."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

from trimtab.arrays import Floats, unit
from trimtab_evaluation.corrections.cases import Case
from trimtab_evaluation.corrections.testbed import Among, Attempt, Ranker, Testbed

NONE, PIN, PAPER, OURS, NAMED = "no correction", "pin", "paper", "trimtab", "trimtab, named edits alone"
ROCCHIO = {f"Rocchio {weight:g}": weight for weight in (0.25, 0.5, 0.75, 1, 1.5, 2)}
METHODS = (NONE, PIN, PAPER, *ROCCHIO, OURS, NAMED)


@dataclass(frozen=True)
class Applied:
    """A correction in force. `steered` ranks the queries on which it `fires`."""

    fires: Callable[[str], bool]
    steered: Ranker
    plain: Ranker
    attempt: Attempt | None = None  # where the method is a rule

    def rank(self, query: str, k: int, among: Among) -> list[str]:
        return (self.steered if self.fires(query) else self.plain)(query, k, among)


def by_rule(testbed: Testbed, attempt: Attempt) -> Applied:
    """A refused rule never fires, so it scores as no correction."""
    return Applied(cache(partial(testbed.fires, attempt)), testbed.search, testbed.plain, attempt)


def each_method(testbed: Testbed, case: Case) -> Iterator[tuple[str, Applied]]:
    """Each is in force, alone, until the next is asked for."""
    yield NONE, Applied(lambda _: False, testbed.plain, testbed.plain)

    with testbed.corrected(case.query, pin=[case.prefer], hide=[case.avoid]) as attempt:
        pin = by_rule(testbed, attempt)
        yield PIN, pin
        # Rocchio has no scope of its own, so it borrows a rule's.
        move = testbed.passage(case.prefer, case.query) - 0.5 * testbed.passage(case.avoid, case.query)
        for name, weight in ROCCHIO.items():
            yield name, replace(pin, steered=partial(_moved, testbed, move, weight), attempt=None)

    with testbed.corrected(case.query, **case.correction, method="paper") as attempt:
        if attempt.rule:
            yield PAPER, by_rule(testbed, attempt)
        else:  # the paper asks only for the right order, which scaling can often still give
            with testbed.corrected(case.query, **case.correction | {"within": None}, method="paper") as second:
                yield PAPER, by_rule(testbed, replace(second, seconds=attempt.seconds + second.seconds))

    with testbed.corrected(case.query, **case.correction) as attempt:
        ours = by_rule(testbed, attempt)
        yield OURS, ours
        named = partial(testbed.search, rules=False, steer=attempt.rule.edits if attempt.rule else [])
        yield NAMED, replace(ours, steered=named, attempt=None)


def _moved(testbed: Testbed, move: Floats, weight: float, query: str, k: int, among: Among) -> list[str]:
    return testbed.nearest(unit(testbed.vector(query) + weight * move), k, among)
