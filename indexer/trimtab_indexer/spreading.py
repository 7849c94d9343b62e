"""Embed documents on a cluster with Ray Data. Only this process writes, so the nodes need no database."""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa

from trimtab import Collection, Document, Settings
from trimtab.documents import Passage
from trimtab.encoder import Identity, load_encoder
from trimtab.errors import ModelUnavailable
from trimtab.ingest import Ingested, embed
from trimtab.store import documents as stored
from trimtab_indexer.cluster import joined
from trimtab_indexer.indexing import BATCH_CHARACTERS, Adder, Batch

# A block is one task, and what an interruption can lose of one worker's work.
BLOCK_CHARACTERS = {"cpu": BATCH_CHARACTERS, "cuda": 32 * BATCH_CHARACTERS}

log = logging.getLogger(__name__)


@contextmanager
def on_ray(settings: Settings) -> Iterator[Adder]:
    """Embed on every GPU that the cluster has free, or if it has none, on every free core."""
    with joined() as resources:
        has_gpus = resources.get("GPU") and settings.device != "cpu"
        yield partial(_add, "cuda" if has_gpus or settings.device == "cuda" else "cpu")


class Embedder:
    """A worker, with an encoder from its own node's cache."""

    def __init__(self, identity: Identity, device: Any) -> None:
        self._encoder = load_encoder(identity.model, Settings(device=device, threads=1), identity.revision)
        if self._encoder.identity != identity:
            raise ModelUnavailable(f"A node's copy of {identity.model} isn't the collection's. Put that one there.")

    def __call__(self, block: Any) -> Any:
        made = embed(self._encoder, list(map(_document, block["document"].to_pylist()))).values()
        passages = [[{"span": [p.start, p.end], "vector": stored.to_blob(p.vector)} for p in each] for each in made]
        return block.append_column("passages", pa.array(passages))


def _add(device: str, collection: Collection, batches: Iterable[Batch]) -> Iterator[Ingested]:
    import ray

    blocks, rows, characters = [], [], 0
    for source, batch in batches:
        with collection.view.store.read(collection.view.collection) as tx:
            known = stored.summaries(tx, [document.id for document in batch])
        ready = []
        for document in batch:
            if document.vector or (document.id in known and known[document.id].digest == document.digest()):
                ready.append(document)
                continue
            rows.append({"source": source, "document": json.dumps(dict(document))})
            characters += len(document.title) + len(document.text)
        if ready:
            yield collection.add(ready, source)
        if characters >= BLOCK_CHARACTERS[device]:
            blocks.append(ray.put(pa.Table.from_pylist(rows)))  # Ray moves these to disk when its memory is full
            rows, characters = [], 0
    blocks += [ray.put(pa.Table.from_pylist(rows))] if rows else []

    for block in _embedded(blocks, collection.identity, device) if blocks else ():
        for source, group in groupby(block.to_pylist(), itemgetter("source")):
            pairs = [(_document(row["document"]), list(map(_passage, row["passages"]))) for row in group]
            yield collection.add([d for d, _ in pairs], source, made={d.id: passages for d, passages in pairs})


def _embedded(blocks: list[Any], identity: Identity, device: str) -> Iterator[Any]:
    import ray.data

    ray.data.DataContext.get_current().enable_progress_bars = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    unit, plural = ("GPU", "GPUs") if device == "cuda" else ("CPU", "cores")
    free = min(int(ray.available_resources().get(unit, 0)), len(blocks))
    log.info(f"Embedding on {free} of the cluster's {plural}." if free else f"Waiting for the cluster's {plural}.")
    try:
        embedded = ray.data.from_arrow_refs(blocks).map_batches(
            Embedder,
            fn_constructor_args=(identity, device),
            batch_size=None,
            batch_format="pyarrow",
            compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=free or 1, max_size=len(blocks)),
            num_cpus=1,
            num_gpus=int(device == "cuda"),
        )
        yield from embedded.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0)
    except ray.exceptions.RayError as error:
        cause = str(error).strip().rpartition("\n")[2]
        raise ModelUnavailable(f"Embedding on Ray failed ({cause}). Run this again to go on from here.") from None


def _document(text: str) -> Document:
    return Document.model_construct(**json.loads(text))


def _passage(row: dict[str, Any]) -> Passage:
    start, end = row["span"]
    return Passage(start, end, stored.from_blobs([row["vector"]])[0])
