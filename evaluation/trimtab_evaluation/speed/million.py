"""A large collection's index: its recall against exact search, its time beside the encoder's, and its size."""

import random
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from trimtab import Collection, Settings
from trimtab.arrays import Floats, unit
from trimtab.concepts.catalogue import Phrase
from trimtab.encoder import Encoder, load_encoder
from trimtab.encoder.encoder import titled
from trimtab.filters import NO_FILTER, parse_filter
from trimtab.index.quantised import Quantised
from trimtab.index.vectors import cosines
from trimtab.steer import steering_for
from trimtab.view import View
from trimtab_evaluation.speed.filling import GROUPS, fill
from trimtab_evaluation.speed.material import COLLECTION, Material
from trimtab_evaluation.speed.stand import Rows, Tables

REAL = 7000  # the most documents that are embedded
PASSING = (50, 10, 3, 1)  # percent
DEEP = 1000


class Case(NamedTuple):
    name: str
    queries: Floats
    k: int = 10
    passing: int = GROUPS

    @property
    def filter(self) -> dict[str, Any] | None:
        return {"group": {"$lt": self.passing}} if self.passing < GROUPS else None


def filled(material: Material, size: int, kept: Path | None) -> Settings:
    """A data folder with that many passages. One that is `kept` is filled only once."""
    settings = material.settings(f"filled/{size}")
    settings = settings.apart(kept / str(size)) if kept else settings
    with material.open(settings) as trimtab:
        collection, encoder = trimtab.create(COLLECTION, settings.model), material.subject.encoder
        if collection.info().documents < size:
            real = random.Random(0).sample(material.documents, min(len(material.documents), REAL, size))
            texts = [titled(document.title, document.text) for document in real]
            vectors = encoder.embed(texts, encoder.identity.document_prefix, truncate=True)
            fill(collection, real, vectors, size, material.subject.progress)
    return settings


def time_million(material: Material, sizes: Sequence[int], kept: Path | None, queries: int) -> Tables:
    tables: Tables = {}
    encoder = load_encoder(material.subject.encoder.identity.model, material.subject.settings)  # with no cache
    with closing(encoder.runtime):
        for size in dict.fromkeys(sizes):
            with material.open(filled(material, size, kept)) as trimtab:
                collection = trimtab.collection(COLLECTION)
                collection.view.settle(material.subject.progress)
                tables[f"searches at {size:,}"] = _searches(material, collection, encoder, queries)
                tables.setdefault("index size", []).append(_size(collection.view))
    return tables


def _searches(material: Material, collection: Collection, encoder: Encoder, count: int) -> Rows:
    view, asked = collection.view, material.queries(2 * count)
    cases = list(_cases(view, asked[:count], asked[count:]))
    material.subject.progress("Searching exactly", 0, None)
    rows: Rows = []
    for case, bars in zip(cases, _exact_bars(view, cases), strict=True):
        filter, recalls, index_times, encoder_times = parse_filter(case.filter), [], [], []
        view.allowed(filter)
        for text, query, bar in zip(asked, case.queries, bars, strict=False):
            # In turn, as in a server, so that neither finds its data in the processor's cache.
            start = time.perf_counter()
            encoder.queries([text])
            between = time.perf_counter()
            matches = view.rank(query, case.k, filter)
            index_times.append(1000 * (time.perf_counter() - between))
            encoder_times.append(1000 * (between - start))
            recalls.append(np.mean(cosines(np.stack([m.vector for m in matches]), query) >= bar - 1e-6))
        index_ms, encoder_ms = statistics.median(index_times), statistics.median(encoder_times)
        rows.append(
            {
                "queries": case.name,
                "recall": round(float(np.mean(recalls)), 4),
                "index ms": round(index_ms, 2),
                "index p95": round(float(np.percentile(index_times, 95)), 2),
                "encoder ms": round(encoder_ms, 2),
                "index / encoder": round(index_ms / encoder_ms, 2),
            }
        )
        material.subject.progress("Searching exactly", len(rows), len(cases))
    return rows


def _cases(view: View, queries: list[str], phrases: list[str]) -> Iterator[Case]:
    book, plain = view.catch_up(), view.encoder.queries(queries)
    moves = [[Phrase(text=text, add=2 * (-1) ** n)] for n, text in enumerate(phrases)]
    own = [steering_for(move, book.catalogue, view.encoder) for move in moves]
    steered = np.stack([book.steered(x, [], steering) for x, steering in zip(plain, own, strict=True)])
    tops = [view.rank(x, 30, NO_FILTER) for x in plain]
    yield Case("plain", plain)
    yield Case("steered by a phrase, ±2", steered)
    yield Case("moved from hit 1 to hit 30", unit(plain + np.stack([top[-1].vector - top[0].vector for top in tops])))
    for passing in PASSING:
        yield Case(f"filter passes {passing}%", plain, passing=passing)
    yield Case("steered, filter passes 10%", steered, passing=10)
    yield Case(f"k = {DEEP:,}", plain[: 1 + len(plain) // 10], k=DEEP)


def _exact_bars(view: View, cases: list[Case]) -> list[Floats]:
    """Each query's k-th best score, from one pass over the store. A filled collection's ids say their groups."""
    tops = [np.zeros((len(case.queries), 0), np.float32) for case in cases]
    for ids, vectors in view.passages():
        for n, case in enumerate(cases):
            scores = np.hstack([tops[n], case.queries @ vectors[ids % GROUPS < case.passing].T])
            tops[n] = np.partition(scores, -min(case.k, scores.shape[1]), axis=1)[:, -case.k :]
    return [top.min(axis=1) for top in tops]


def _size(view: View) -> dict[str, object]:
    """HNSW-Flat isn't built. At any recall it holds every float32 vector, and its links besides."""
    index, floor = view.index, 4 * view.index.dimensions * len(view.index)
    vectors = sum(a.nbytes for a in index.kind.arrays().values()) if isinstance(index.kind, Quantised) else floor
    size = vectors + sum(array.nbytes for array in index.table.arrays().values())
    return {
        "passages": len(index),
        "kind": type(index.kind).__name__.lower(),
        "MB": round(size / 1e6),
        "HNSW-Flat MB, at least": round(floor / 1e6),
        "share of that": round(size / floor, 3),
    }
