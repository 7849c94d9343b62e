"""Answer a task's searches with the product's index."""

from collections.abc import Iterable, Mapping

import numpy as np

from trimtab.arrays import Floats
from trimtab.index.vectors import Index
from trimtab.rules.book import Selection
from trimtab.view import View, ranked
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

    whole = indexed([] if ranking.candidates else ranking.documents)
    run = {}
    for id, text in ranking.queries.items():
        index = indexed(ranking.candidates[id]) if ranking.candidates else whole
        selection = selections["query", text] if view else None
        matches = ranked(index, vectors["query", text], ranking.depth, None, selection)
        # mteb sorts by score. Places keep the product's order, pins and ties included.
        run[id] = {match.document: float(len(matches) - place) for place, match in enumerate(matches)}
    return run
