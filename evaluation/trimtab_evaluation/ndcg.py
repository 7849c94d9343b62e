"""One ranking's nDCG@10, as trec_eval computes it."""

from collections.abc import Mapping, Sequence

import ir_measures

TOP = 10


def ndcg(ranking: Sequence[str], grades: Mapping[str, int]) -> float:
    run = {id: float(-rank) for rank, id in enumerate(ranking[:TOP])}
    scores = ir_measures.pytrec_eval.iter_calc([ir_measures.nDCG @ TOP], {"query": dict(grades)}, {"query": run})
    return next(iter(scores)).value
