"""Why a search gave what it gave: each score as a sum over concepts, and what each rule did."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from trimtab.arrays import Floats
from trimtab.concepts.catalogue import Catalogue, Edit
from trimtab.concepts.steering import Steering
from trimtab.index.vectors import Match, cosines
from trimtab.rules.book import Rulebook, Selection

MAX_MISSES = 10


class Part(BaseModel):
    concept: str
    label: str
    score: float


class HitExplanation(BaseModel):
    """`baseline`, `unnamed` and the scores in `concepts` add up to the hit's score."""

    concepts: list[Part] = Field(description="What each of the passage's concepts gives, the largest first.")
    baseline: float = Field(description="What any passage of the collection gets.")
    unnamed: float = Field(description="What the passage's residual gives.")
    rules: dict[str, float] = Field(description="For each rule, the score less what it would be without that rule.")
    pinned: bool


class Activation(BaseModel):
    concept: str
    label: str
    activation: float


class Firing(BaseModel):
    id: str
    query: str | None
    edits: list[Edit]
    unnamed: float
    pin: list[str]
    hide: list[str]


class Miss(BaseModel):
    id: str
    query: str | None
    reason: str


class Explanation(BaseModel):
    concepts: list[Activation] = Field(description="The query's own concepts, before any steering.")
    rules: list[Firing]
    near_misses: list[Miss]


def explain(
    book: Rulebook, selection: Selection, own: Steering, x: Floats, steered: Floats, matches: Sequence[Match]
) -> tuple[Explanation, list[HitExplanation]]:
    vectors = np.stack([x, *(match.vector for match in matches)])
    codes = book.catalogue.frame.sae.encode(vectors)  # together, since reading the detectors is most of the cost
    without = {
        rule.id: cosines(vectors[1:], book.steered(x, (r for r in selection.steering if r is not rule), own))
        for rule in selection.steering
    }
    return _search(book, selection, codes[0]), _hits(book.catalogue, selection, steered, matches, codes[1:], without)


def _search(book: Rulebook, selection: Selection, codes: Floats) -> Explanation:
    catalogue = book.catalogue
    return Explanation(
        concepts=[
            Activation(concept=concept.id, label=concept.label, activation=z)
            for concept, z in catalogue.strongest(codes)
        ],
        rules=[
            Firing(
                id=rule.id,
                query=rule.intent.query,
                edits=catalogue.labelled(rule.solution.edits) if rule in selection.steering else [],
                unnamed=rule.solution.unnamed,
                pin=rule.intent.pin,
                hide=rule.intent.hide,
            )
            for rule in selection.fired
        ],
        near_misses=[
            Miss(id=id, query=book.rules[id].intent.query, reason=reason)
            for id, reason in list(selection.missed.items())[:MAX_MISSES]
        ],
    )


def _hits(
    catalogue: Catalogue,
    selection: Selection,
    steered: Floats,
    matches: Sequence[Match],
    codes: Floats,
    without: Mapping[str, NDArray[np.float64]],
) -> list[HitExplanation]:
    """A passage is `b + zD + r`, so its score against the query q is `b·q + Σ z_j (D_j·q) + r·q`."""
    sae, used = catalogue.frame.sae, np.flatnonzero(codes.any(axis=0))
    codes[:, used] *= sae.atoms[used] @ steered
    baseline = float(sae.bias @ steered)
    explanations = []
    for i, match in enumerate(matches):
        parts = [Part(concept=c.id, label=c.label, score=score) for c, score in catalogue.strongest(codes[i])]
        explanations.append(
            HitExplanation(
                concepts=parts,
                baseline=baseline,
                unnamed=match.score - baseline - sum(part.score for part in parts),  # r·q, with no rounding left
                rules={id: match.score - scores[i] for id, scores in without.items()},
                pinned=match.document in selection.pinned,
            )
        )
    return explanations
