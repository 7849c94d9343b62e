"""Collections of any size, whose vectors are made from real ones."""

from collections.abc import Iterator, Sequence

import numpy as np

from trimtab import Collection, Document
from trimtab.arrays import Floats, unit
from trimtab.documents import Passage
from trimtab.progress import Progress, silent
from trimtab.rules.review import waive_review
from trimtab.store import documents as stored

BATCH = 5000
BLENDED = 3
GROUPS = 100


def blends(real: Floats, first: int, end: int) -> Iterator[tuple[range, Floats]]:
    """Vectors `first` up to `end` of an endless series: the real ones (n, d), and then random blends of a few.

    A blend is the mean, plus the real vectors' differences from it with weights whose squares add up to 1. That
    keeps the mean and covariance, and makes no tight clusters, which would leave a search little to tell apart.
    """
    mean = real.mean(axis=0)
    for start in range(first // BATCH * BATCH, end, BATCH):
        rng = np.random.default_rng(start)
        weights = np.abs(unit(rng.normal(size=(BATCH, BLENDED))))
        made = unit(mean + np.einsum("nb,nbd->nd", weights, (real - mean)[rng.integers(len(real), size=weights.shape)]))
        made[: max(len(real) - start, 0)] = real[start : start + BATCH]
        numbers = range(max(start, first), min(start + BATCH, end))
        yield numbers, made[numbers.start - start : numbers.stop - start]


def fill(
    collection: Collection, documents: Sequence[Document], vectors: Floats, size: int, progress: Progress = silent
) -> None:
    """Top a collection up to `size` documents, with ids from "0" and a `group` from 0 to 99, and settle its index.

    They go straight into the store, since `add` would notice that the blends aren't the texts' own vectors.
    """
    view = collection.view
    for numbers, made in blends(vectors, min(collection.info().documents, size), size):
        batch = []
        for n, vector in zip(numbers, made, strict=True):
            source = documents[n % len(documents)]
            document = source.model_copy(update={"id": str(n), "metadata": {"group": n % GROUPS}})
            batch.append((document, [Passage(0, len(document.text), vector)]))
        with view.store.write(view.collection) as tx:
            stored.put(tx, batch)
            waive_review(tx)
        progress(f"Storing {size:,} passages", numbers.stop, size)
    view.settle(progress)
