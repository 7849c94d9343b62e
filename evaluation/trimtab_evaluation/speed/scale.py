"""The main routes, timed on a collection of any size whose vectors are made from real ones."""

import time
from collections.abc import Callable, Sequence

import numpy as np

from trimtab import Collection, Document, Settings, Trimtab
from trimtab.arrays import Floats, unit
from trimtab.documents import Passage
from trimtab.encoder.encoder import titled
from trimtab.progress import Progress
from trimtab.store import documents as stored
from trimtab_evaluation.speed.stand import median_ms, serving, timings
from trimtab_evaluation.subject import Subject

MIX = 0.5  # a made-up vector is a real one plus this much of the difference of two others
SEARCHES, WRITES = 30, 8


def time_routes(
    command: Sequence[str],
    settings: Settings,
    subject: Subject,
    documents: list[Document],
    queries: list[str],
    size: int,
) -> dict[str, float]:
    """Median milliseconds by task."""
    encoder, texts = subject.encoder, [titled(document.title, document.text) for document in documents]
    vectors = encoder.embed(texts, encoder.identity.document_prefix, truncate=True)
    with Trimtab(settings) as trimtab:
        filled = trimtab.create("bench")
        _fill(filled, documents, vectors, size, subject.progress)
        filled.view.catch_up()
        filled.concepts.install(subject.dictionary(texts, vectors))

    start = time.perf_counter()
    with serving(command, settings) as client:
        results = {"start until ready": median_ms([time.perf_counter() - start])}
        collection, asked = client.collection("bench"), queries[:SEARCHES]
        hits = {query: [hit["id"] for hit in collection.search(query, k=30)["hits"]] for query in queries[:WRITES]}
        new = [f"new-{n}" for n in range(WRITES)]
        tasks: dict[str, tuple[Callable[[str], object], Sequence[str]]] = {
            "make a rule": (lambda q: collection.correct(q, prefer=hits[q][-1:], avoid=hits[q][:1]), list(hits)),
            "search": (collection.search, asked),
            "search, explained": (lambda q: collection.search(q, explain=True), asked),
            "search, filter passes 1%": (lambda q: collection.search(q, filter={"group": 7}), asked),
            "search, filter passes 50%": (lambda q: collection.search(q, filter={"group": {"$lt": 50}}), asked),
            "search, k = 1000": (lambda q: collection.search(q, k=1000), asked),
            "embed a query with rules": (lambda q: client.embed([q], collection="bench", input_type="query"), asked),
            "find concepts": (collection.concepts, asked),
            "add a short document": (lambda id: collection.add([{"id": id, "text": f"A note called {id}."}]), new),
            "get a document": (collection.get, new),
            "delete a document": (collection.delete, new),
            "describe the collection": (lambda _: collection.info(), new),
        }
        for done, (name, (action, items)) in enumerate(tasks.items(), 1):
            results[name] = median_ms(timings(action, items))
            subject.progress(f"Timing {size:,} passages", done, len(tasks))
    return results


def _fill(collection: Collection, documents: list[Document], vectors: Floats, size: int, progress: Progress) -> None:
    """Straight into the store, since `add` would notice that the made-up vectors aren't the texts' own."""
    rng, view = np.random.default_rng(0), collection.view
    for start in range(0, size, 5000):
        numbers = np.arange(start, min(start + 5000, size))
        plus, minus = vectors[rng.integers(len(vectors), size=(2, len(numbers)))]
        made = unit(vectors[numbers % len(vectors)] + MIX * (plus - minus) * (numbers >= len(vectors))[:, None])
        batch = []
        for n, vector in zip(numbers.tolist(), made, strict=True):
            document = documents[n % len(documents)].model_copy(update={"id": str(n), "metadata": {"group": n % 100}})
            batch.append((document, [Passage(0, len(document.text), vector)]))
        with view.store.write(view.collection) as tx:
            stored.put(tx, batch)
        progress(f"Storing {size:,} passages", start + len(numbers), size)
