"""What graded judgements make of a ranking."""

from collections.abc import Iterable, Mapping, Sequence
from math import log2
from typing import TypeVar

from trimtab_indexer.judgements import Judged

TOP = 10
Id = TypeVar("Id")


def least_relevant(judged: Iterable[Judged]) -> int:
    """The lowest grade that counts as relevant. Where grades go to 3, a 1 means only "on the topic"."""
    return 2 if max(grade for query in judged for grade in query.grades.values()) >= 3 else 1


def ndcg(ranking: Sequence[Id], grades: Mapping[Id, float]) -> float:
    """nDCG@10, as trec_eval computes it."""
    ideal = _discounted(sorted(grades.values(), reverse=True))
    return _discounted([grades.get(id, 0) for id in ranking]) / ideal if ideal else 0.0


def _discounted(gains: Sequence[float]) -> float:
    return sum(max(gain, 0) / log2(rank + 2) for rank, gain in enumerate(gains[:TOP]))
