"""Answer a task's searches with the product's index."""

from collections.abc import Iterable, Mapping
from copy import copy

import numpy as np

from trimtab.arrays import Floats
from trimtab.filters import parse_filter
from trimtab.index.vectors import Index, Match
from trimtab.rules.book import Selection
from trimtab.view import View
from trimtab_evaluation.mteb_tasks.exchange import Ranking, Run, Text


def search(
    ranking: Ranking, vectors: Mapping[Text, Floats], selections: Mapping[Text, Selection], view: View | None
) -> Run:
    """Rank each query's documents. With a collection's `view`, the pins and hides of `selections` apply too."""
    dimensions = len(next(iter(vectors.values())))

    def indexed(ids: Iterable[str]) -> Index:
        index, present = Index(dimensions), [id for id in ids if id in ranking.documents]
        if present:
            rows = np.stack([vectors["document", ranking.documents[id]] for id in present])
            index.apply([], [(np.arange(len(present)), present, rows)])
        return index

    def top(index: Index, query: Text) -> list[Match]:
        if view is None:
            return index.search(vectors[query], ranking.depth)
        over_task = copy(view)  # the collection's own ranking, over the task's documents
        over_task.index = index
        return over_task.rank(vectors[query], ranking.depth, parse_filter(None), selections[query])

    whole = indexed([] if ranking.candidates else ranking.documents)
    run = {}
    for id, text in ranking.queries.items():
        matches = top(indexed(ranking.candidates[id]) if ranking.candidates else whole, ("query", text))
        # mteb sorts by score. Places keep the product's order, pins and ties included.
        run[id] = {match.document: float(len(matches) - place) for place, match in enumerate(matches)}
    return run
