"""Why a search gave what it gave: each score as a sum over concepts, and what each rule did."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field

from trimtab.arrays import Floats
from trimtab.concepts.catalogue import Edit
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


def explain_search(book: Rulebook, selection: Selection, x: Floats) -> Explanation:
    catalogue = book.catalogue
    return Explanation(
        concepts=[
            Activation(concept=concept.id, label=concept.label, activation=z)
            for concept, z in catalogue.strongest(catalogue.frame.sae.encode(x))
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


def explain_hits(
    book: Rulebook, selection: Selection, own: Steering, x: Floats, steered: Floats, matches: Sequence[Match]
) -> list[HitExplanation]:
    """A passage is `b + zD + r`, so its score against the query q is `b·q + Σ z_j (D_j·q) + r·q`."""
    if not matches:
        return []
    frame, vectors = book.catalogue.frame, np.stack([match.vector for match in matches])
    codes = frame.sae.encode(vectors)
    used = np.flatnonzero(codes.any(axis=0))
    codes[:, used] *= frame.sae.atoms[used] @ steered
    baseline = float(frame.sae.bias @ steered)
    without = {
        rule.id: cosines(vectors, book.steered(x, (r for r in selection.steering if r is not rule), own))
        for rule in selection.steering
    }
    explanations = []
    for i, match in enumerate(matches):
        parts = [Part(concept=c.id, label=c.label, score=score) for c, score in book.catalogue.strongest(codes[i])]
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
