"""Vectors for use elsewhere. A query's can carry a collection's rules to any database with the same model's."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from trimtab.arrays import Floats, unit
from trimtab.concepts.catalogue import Catalogue, Edit, Phrase
from trimtab.encoder import Encoder
from trimtab.errors import InvalidInput
from trimtab.filters import parse_filter
from trimtab.rules.book import Rulebook
from trimtab.steer import steering_for

_MATRYOSHKA = r"modernbert-embed|nomic-embed-text-v(1\.5|2)|mxbai-embed-large|matryoshka"


def steer_queries(
    encoder: Encoder,
    book: Rulebook | None,
    texts: Sequence[str],
    vectors: Floats,
    steer: Sequence[Edit | Phrase] = (),
    filter: dict[str, Any] | None = None,
) -> Floats:
    """Query vectors (n, d), moved as a search with that filter would move them. Pins and hides can't travel."""
    book = book or Rulebook(Catalogue.empty(encoder.dimensions), {}, encoder.knows)
    own, parsed = steering_for(steer, book.catalogue, encoder), parse_filter(filter)
    return np.stack(
        [book.steered(x, book.select(text, x, parsed).steering, own) for text, x in zip(texts, vectors, strict=True)]
    )


def shorten(encoder: Encoder, vectors: Floats, dimensions: int | None) -> Floats:
    """The first `dimensions` of each vector, at unit length, for a model that was trained to allow it."""
    if dimensions is None or dimensions == encoder.dimensions:
        return vectors
    if dimensions > encoder.dimensions:
        raise InvalidInput(f"{encoder.identity.model} has only {encoder.dimensions} dimensions.", "dimensions")
    if not re.search(_MATRYOSHKA, encoder.identity.model, re.I):
        raise InvalidInput(
            f"{encoder.identity.model} isn't known to be trained for shorter vectors. Leave 'dimensions' out.",
            "dimensions",
        )
    return unit(vectors[:, :dimensions])
