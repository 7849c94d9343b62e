"""From documents to stored passages."""

import json
import random
from collections import Counter
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from trimtab.arrays import unit
from trimtab.documents import Document, Passage
from trimtab.encoder.encoder import Encoder, titled
from trimtab.errors import Forbidden, InvalidInput
from trimtab.filters import Filter
from trimtab.index.bitmaps import outside
from trimtab.store import documents as stored
from trimtab.store.database import Store, Transaction

SAMPLED_VECTORS = 3  # of those that a batch brings, how many are made again and compared
SAME_MODEL = 0.9  # the least cosine between two runs of one model on one text
SAME_MODEL_CUT = 0.6  # the same, where we can embed only the start of the text
_TAKEN = "The id '{}' is in use outside this key's filter. Choose another."


class Ingested(BaseModel):
    added: int = 0
    replaced: int = 0
    unchanged: int = 0

    def __add__(self, other: "Ingested") -> "Ingested":
        return Ingested(**{name: count + getattr(other, name) for name, count in self})


def ingest(
    store: Store, collection: int, encoder: Encoder, documents: Sequence[Document], source: str, confined: Filter
) -> Ingested:
    """Write all of the documents or none, embedding only those whose content is new.

    Each must pass the filter `confined`, and so must any document that it replaces.
    """
    ids = [document.id for document in documents]
    if repeated := [id for id, count in Counter(ids).items() if count > 1]:
        raise InvalidInput(f"The id '{repeated[0]}' comes twice in the batch. Give each its own.", "documents")

    ready: list[tuple[Document, Sequence[Passage]]] = []
    fresh = []
    with store.read(collection) as tx:
        _require_inside(tx, confined, ids, _TAKEN)
        known = stored.summaries(tx, ids)
        for document in documents:
            old = known.get(document.id)
            if old is None or old.digest != document.digest():
                fresh.append(document)
            elif json.dumps(old.metadata) != json.dumps(document.metadata):  # to Python, 1 equals true
                ready.append((document, stored.passages_of(tx, document.id)))

    ready += _embed(encoder, fresh)
    moved = [id for id, old in known.items() if old.source != source]
    if ready or moved:
        with store.write(collection) as tx:
            _require_inside(tx, confined, ids, _TAKEN)
            stored.put(tx, ready, source)
            stored.set_source(tx, moved, source)
            _require_inside(tx, confined, ids, "The metadata of '{}' must pass this key's filter.")
    added = len(documents) - len(known)
    return Ingested(added=added, replaced=len(ready) - added, unchanged=len(documents) - len(ready))


def _require_inside(tx: Transaction, confined: Filter, ids: Sequence[str], message: str) -> None:
    if strays := outside(tx, confined, ids):
        raise Forbidden(message.format(strays[0]), "documents")


def plan(encoder: Encoder, documents: Sequence[Document]) -> list[list[tuple[int, int]]]:
    """The spans of each document's passages. Raises whatever `ingest` would for the documents' content."""
    spans = []
    for document in documents:
        try:
            spans.append(_spans(encoder, document))
        except InvalidInput as error:
            raise InvalidInput(f"Document '{document.id}': {error}", error.field) from None
    brought = [document for document in documents if document.vector is not None]
    for document in random.Random(len(brought)).sample(brought, min(len(brought), SAMPLED_VECTORS)):
        ours = encoder.embed([titled(document.title, document.text)], encoder.identity.document_prefix, truncate=True)
        cosine = float(ours[0] @ unit(np.array(document.vector)))
        if cosine < (SAME_MODEL if encoder.fits(document.title, document.text) else SAME_MODEL_CUT):
            raise InvalidInput(
                f"Document '{document.id}': its vector doesn't seem to be {encoder.identity.model}'s for its "
                f"title and text (cosine {cosine:.2f}). Leave the vectors out, or use the model that made them.",
                "vector",
            )
    return spans


def _spans(encoder: Encoder, document: Document) -> list[tuple[int, int]]:
    if document.vector is None:
        return encoder.split(document.title, document.text)
    if len(document.vector) != encoder.dimensions:
        raise InvalidInput(
            f"its vector has {len(document.vector)} dimensions, and {encoder.identity.model} has "
            f"{encoder.dimensions}. Leave the vector out, or use the model that made it.",
            "vector",
        )
    if not 1e-100 < max(max(document.vector), -min(document.vector)) < 1e100:
        raise InvalidInput("its vector is all zeros, or too large to normalise.", "vector")
    return [(0, len(document.text))]


def _embed(encoder: Encoder, documents: Sequence[Document]) -> list[tuple[Document, list[Passage]]]:
    planned = list(zip(documents, plan(encoder, documents), strict=True))
    texts = [titled(d.title, d.text[start:end]) for d, spans in planned if not d.vector for start, end in spans]
    made = iter(encoder.documents(texts))
    return [
        (d, [Passage(start, end, unit(d.vector) if d.vector else next(made)) for start, end in spans])
        for d, spans in planned
    ]
