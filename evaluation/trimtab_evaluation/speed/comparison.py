"""Trimtab beside sentence-transformers, with the same model, texts and cores, in one run."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from trimtab import Document, Settings
from trimtab.arrays import Floats
from trimtab.encoder import Encoder
from trimtab.encoder.encoder import titled
from trimtab.progress import Progress
from trimtab.worker import Worker
from trimtab_evaluation.speed.stand import median_ms, seconds, serving, timings

ROUNDS = 4  # the two take turns, so that a slow spell of the machine falls on both

Rows = list[dict[str, object]]


def compare(
    command: Sequence[str],
    settings: Settings,
    encoder: Encoder,
    documents: list[Document],
    queries: list[str],
    progress: Progress,
) -> tuple[Rows, Rows]:
    """Speed, and then fidelity. Our side does the whole job over HTTP, and the peer's only embeds."""
    identity, texts = encoder.identity, [titled(document.title, document.text) for document in documents]
    ours: dict[str, list[float]] = {"add": [], "search": []}
    theirs: dict[str, list[float]] = {"add": [], "search": []}
    with Worker(settings.threads) as worker:

        def peer(batches: list[list[str]], prefix: str) -> list[tuple[float, Floats]]:
            return worker.call(f"{__package__}.peer:encode", identity, batches, prefix)

        peer([["warm up"]] * 3, "")
        with serving(command, settings) as client:
            client.embed(["warm", "up"], "document")
            for turn in range(ROUNDS):
                progress("Timing", turn, ROUNDS)
                collection, some = client.create("bench"), slice(turn, None, ROUNDS)
                ours["add"].append(seconds(partial(collection.add, [d.model_dump() for d in documents[some]])))
                collection.correct(queries[some][0], prefer=[documents[some][0].id])
                ours["search"] += timings(collection.search, queries[some])
                client.drop("bench")  # or the server would start to learn its concepts in the peer's turn
                theirs["add"].append(peer([texts[some]], identity.document_prefix)[0][0])
                theirs["search"] += [t for t, _ in peer([[query] for query in queries[some]], identity.query_prefix)]
        progress("Timing", ROUNDS, ROUNDS)

        words = [word for text in texts for word in text.split()]
        groups = {
            "one word": (list(dict.fromkeys(words))[:100], identity.query_prefix),
            "queries": (queries[:50], identity.query_prefix),
            "passages": (texts[:50], identity.document_prefix),
            f"{encoder.max_tokens} tokens": (
                [" ".join((words * 9)[i * 500 :][:600]) for i in range(6)],
                identity.document_prefix,
            ),
        }
        fidelity: Rows = []
        for done, (name, (group, prefix)) in enumerate(groups.items(), 1):
            cosines = np.sum(encoder.embed(group, prefix, truncate=True) * peer([group], prefix)[0][1], axis=1)
            fidelity.append(
                {
                    "texts": name,
                    "count": len(group),
                    "mean_cosine": f"{cosines.mean():.4f}",
                    "worst_cosine": f"{cosines.min():.4f}",
                }
            )
            progress("Comparing vectors", done, len(groups))

    rates = [round(len(documents) / sum(side["add"]), 1) for side in (ours, theirs)]
    latencies = [median_ms(side["search"]) for side in (ours, theirs)]
    speed = [
        _row("a new query, median ms", latencies, latencies[1] / latencies[0]),
        _row("passages added a second", rates, sum(theirs["add"]) / sum(ours["add"])),
    ]
    return speed, fidelity


def _row(measure: str, both: list[float], times: float) -> dict[str, object]:
    return {"measure": measure, "trimtab": both[0], "sentence-transformers": both[1], "times_faster": round(times, 1)}
