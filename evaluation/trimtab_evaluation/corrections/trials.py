"""Apply one correction by each method, and see what it does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from trimtab_evaluation.corrections.cases import DEPTH, Case
from trimtab_evaluation.corrections.methods import Applied, each_method
from trimtab_evaluation.corrections.needs import Rewording
from trimtab_evaluation.corrections.testbed import Testbed
from trimtab_indexer.judgements import Judged
from trimtab_indexer.relevance import TOP, ndcg

HARM = 0.05  # a larger loss of nDCG@10 counts as harm


@dataclass(frozen=True)
class Carry:
    """What a correction did for a rewording that had the same false retrieval."""

    query: str
    rewording: str
    kind: str
    fired: bool
    fixed: bool


@dataclass(frozen=True)
class Trial:
    method: str
    query: str
    prefer: str
    avoid: str
    met: bool
    fixed: bool
    ndcg: float | None
    rewordings: list[Carry]
    others: int
    harmed: list[str]
    seconds: float | None
    refusal: str | None


def trials(testbed: Testbed, case: Case, rewordings: Sequence[Rewording]) -> Iterator[Trial]:
    others = [peer for peer in case.need.peers if peer.id != case.need.id]
    for method, applied in each_method(testbed, case):
        ranking = applied.rank(case.query, DEPTH, None)
        yield Trial(
            method=method,
            query=case.query,
            prefer=case.prefer,
            avoid=case.avoid,
            met=case.met(ranking),
            fixed=case.fixed(applied.rank, case.query),
            ndcg=case.ndcg(ranking),
            rewordings=carried(applied, case, rewordings),
            others=len(others),
            harmed=[other.query for other in others if applied.fires(other.query) and _loss(applied, other) > HARM],
            seconds=applied.attempt.seconds if applied.attempt else None,
            refusal=applied.attempt.refusal if applied.attempt else None,
        )


def carried(applied: Applied, case: Case, rewordings: Sequence[Rewording]) -> list[Carry]:
    return [
        Carry(case.query, text, kind, applied.fires(text), case.fixed(applied.rank, text))
        for text, kind in rewordings
        if not case.fixed(applied.plain, text)
    ]


def _loss(applied: Applied, judged: Judged) -> float:
    before, after = (ndcg(rank(judged.query, TOP, None), judged.grades) for rank in (applied.plain, applied.rank))
    return before - after
