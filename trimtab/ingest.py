"""From documents to stored passages."""

import json
import random
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import BaseModel

from trimtab.arrays import unit
from trimtab.documents import Document, Passage
from trimtab.encoder.encoder import Encoder, titled
from trimtab.errors import Forbidden, InvalidInput
from trimtab.filters import Filter, strays
from trimtab.index.bitmaps import outside
from trimtab.rules.review import waive_review
from trimtab.store import documents as stored
from trimtab.store.database import Store, Transaction

SAMPLED_VECTORS = 3  # of those that a batch brings, how many are made again and compared
SAME_MODEL = 0.9  # the least cosine between two runs of one model on one text
SAME_MODEL_CUT = 0.6  # the same, where we can embed only the start of the text
_FOREIGN = "The metadata of '{}' must pass this key's filter, with no other values in its fields."
_TAKEN = "The id '{}' is in use outside this key's filter. Choose another."


class Ingested(BaseModel):
    added: int = 0
    replaced: int = 0
    unchanged: int = 0

    def __add__(self, other: "Ingested") -> "Ingested":
        return Ingested(**{name: count + getattr(other, name) for name, count in self})


def ingest(
    store: Store,
    collection: int,
    encoder: Encoder,
    documents: Sequence[Document],
    source: str,
    confined: Filter,
    made: Mapping[str, list[Passage]] | None = None,
) -> Ingested:
    """Write all of the documents or none, embedding only those whose content is new and that aren't `made`.

    Each must pass the filter `confined`, and so must any document that it replaces.
    """
    ids = [document.id for document in documents]
    if repeated := [id for id, count in Counter(ids).items() if count > 1]:
        raise InvalidInput(f"The id '{repeated[0]}' comes twice in the batch. Give each its own.", "documents")

    if foreign := [document.id for document in documents if strays(confined, document.metadata)]:
        raise Forbidden(_FOREIGN.format(foreign[0]), "documents")
    digests = {document.id: document.digest() for document in documents}
    made = dict(made or {})
    while True:
        # Embedding is slow, so it is done outside the write lock, and again if a write has come between.
        with store.write(collection) as tx:
            _require_inside(tx, confined, ids, _TAKEN)
            known = stored.summaries(tx, ids)
            fresh = [d for d in documents if d.id not in known or known[d.id].digest != digests[d.id]]
            if not (unembedded := [d for d in fresh if d.id not in made]):
                batch = [(d, made[d.id]) for d in fresh] + [
                    (d, stored.passages_of(tx, d.id))
                    for d in documents
                    if d.id in known and known[d.id].digest == digests[d.id] and _relabelled(d, known[d.id].metadata)
                ]
                stored.put(tx, batch, source)
                stored.set_source(tx, [id for id, old in known.items() if old.source != source], source)
                _require_inside(tx, confined, ids, _FOREIGN)
                waive_review(tx)
                added = len(documents) - len(known)
                return Ingested(added=added, replaced=len(batch) - added, unchanged=len(documents) - len(batch))
        made |= embed(encoder, unembedded)


def _relabelled(document: Document, metadata: object) -> bool:
    return json.dumps(document.metadata) != json.dumps(metadata)  # to Python, 1 equals true


def _require_inside(tx: Transaction, confined: Filter, ids: Sequence[str], message: str) -> None:
    if others := outside(tx, confined, ids):
        raise Forbidden(message.format(others[0]), "documents")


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


def embed(encoder: Encoder, documents: Sequence[Document]) -> dict[str, list[Passage]]:
    """Each document's passages, by its id."""
    planned = list(zip(documents, plan(encoder, documents), strict=True))
    texts = [titled(d.title, d.text[start:end]) for d, spans in planned if not d.vector for start, end in spans]
    made = iter(encoder.documents(texts))
    return {
        d.id: [Passage(start, end, unit(d.vector) if d.vector else next(made)) for start, end in spans]
        for d, spans in planned
    }
