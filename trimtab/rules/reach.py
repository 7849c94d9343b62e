"""Which known queries a rule fires on, before or after a change to it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from trimtab.arrays import Floats
from trimtab.concepts.catalogue import Catalogue, locate
from trimtab.filters import Filter
from trimtab.rules.book import Rulebook, fires
from trimtab.rules.rule import Rule
from trimtab.rules.wording import SAME_WORDS

_CHUNK = 1000  # queries
_RIVALS = 1000  # concepts
_ROUNDING = 1e-4


class Asked(NamedTuple):
    text: str
    x: Floats
    filter: Filter


def reached(before: Rulebook, after: Rulebook, id: str, queries: Sequence[Asked]) -> Iterator[int]:
    """The positions of the queries that it fires on in either book.

    Asking a whole book costs as much as a search, so two cheaper tests come first: the vectors alone, and then
    a book with no other rule in it. Other rules can only keep this one from firing.
    """
    books = [book.unpaused() for book in (before, after) if id in book.rules]
    alone = [Rulebook(book.catalogue, {id: book.rules[id]}, book.known) for book in books]
    for start in range(0, len(queries), _CHUNK):
        vectors = np.array([query.x for query in queries[start : start + _CHUNK]])
        possible = np.any([_may_fire(book.rules[id], book.catalogue, vectors) for book in books], axis=0)
        for i in (start + np.flatnonzero(possible)).tolist():
            if fires(alone, id, *queries[i]) and fires(books, id, *queries[i]):
                yield i


def _may_fire(rule: Rule, catalogue: Catalogue, vectors: Floats) -> NDArray[np.bool_]:
    """For queries (n, d), false where the rule certainly doesn't fire."""
    if rule.by_query:
        nearest = (vectors @ rule.vectors["triggers"].T).max(axis=1)
        return np.array([rule.similarity(cosine) >= SAME_WORDS - _ROUNDING for cosine in nearest.tolist()])
    if not rule.intent.concept:
        return np.ones(len(vectors), bool)
    # A concept that isn't among the strongest of some concepts isn't among the strongest of all.
    dictionary, atom = locate(rule.intent.concept)
    sae = catalogue.saes[dictionary]
    rivals = [j for j in range(min(len(sae), _RIVALS)) if j != atom]
    return sae.subset([atom, *rivals]).encode(vectors)[:, 0] > 0
