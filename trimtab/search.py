"""A search's way: text, encoder, rules and the request's own steer, frame, index, store, hits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from trimtab.arrays import Floats
from trimtab.concepts.catalogue import Steer
from trimtab.explain import Explanation, HitExplanation, explain
from trimtab.filters import parse_filter
from trimtab.index.vectors import cosines
from trimtab.inputs import Input, Query
from trimtab.projection import Map, project
from trimtab.rules.book import Selection
from trimtab.steer import MAX_STEER, steering_for
from trimtab.traffic import Traffic
from trimtab.view import View


class Search(Input):
    query: Query
    k: int = Field(10, ge=1, le=1000)
    filter: dict[str, Any] | None = None
    steer: list[Steer] = Field([], max_length=MAX_STEER)
    min_score: float | None = Field(None, description="Leave out hits that score less, unless they are pinned.")
    passages: int = Field(1, ge=1, le=1000, description="How many of the k hits one document may have.")
    rules: bool = True
    explain: bool = False
    map: bool = Field(False, description="Add a flat map of the plain and the steered query among their hits.")
    record: bool = Field(True, description="False leaves it out of recent searches and the rules' firings.")


class Hit(BaseModel):
    id: str
    score: float = Field(description="The steered query's cosine to the document's best passage.")
    base_score: float = Field(description="The plain query's cosine to that passage.")
    title: str
    text: str = Field(description="The passage: the document's text from `start` to `end`, in characters.")
    start: int
    end: int
    metadata: dict[str, Any]
    explanation: HitExplanation | None = Field(None, exclude_if=lambda value: value is None)


class Results(BaseModel):
    hits: list[Hit]
    rules_applied: list[str]
    search_id: str = Field(description="Empty if the search wasn't recorded.")
    explanation: Explanation | None = Field(None, exclude_if=lambda value: value is None)
    map: Map | None = Field(None, exclude_if=lambda value: value is None)


def search_many(view: View, traffic: Traffic, requests: Sequence[Search]) -> list[Results]:
    """The queries that weren't asked lately are embedded together."""
    known = [traffic.vector_of(request.query, request.filter) for request in requests]
    fresh = iter(view.encoder.queries([request.query for request, x in zip(requests, known, strict=True) if x is None]))
    return [
        search(view, traffic, request, next(fresh) if x is None else x)
        for request, x in zip(requests, known, strict=True)
    ]


def search(view: View, traffic: Traffic, request: Search, x: Floats) -> Results:
    """`x` is the query's plain vector."""
    filter = parse_filter(request.filter)
    while True:
        book = view.catch_up()
        selection = book.select(request.query, x, filter) if request.rules else Selection()
        own = steering_for(request.steer, book.catalogue, view.encoder)
        steered = book.steered(x, selection.steering, own)
        matches = view.rank(steered, request.k, filter, selection, request.passages)
        if request.min_score is not None:
            matches = [m for m in matches if m.score >= request.min_score or m.document in selection.pinned]
        rows = view.texts(match.passage for match in matches)
        if len(rows) == len(matches):  # or else a write has just removed one of them
            break

    why, explanations = explain(book, selection, own, x, steered, matches) if request.explain else (None, [])
    base_scores = cosines(np.stack([match.vector for match in matches]), x).tolist() if matches else []
    hits = [
        Hit(
            id=match.document,
            score=match.score,
            base_score=base_scores[i],
            explanation=explanations[i] if explanations else None,
            **{name: getattr(rows[match.passage], name) for name in ("title", "text", "start", "end", "metadata")},
        )
        for i, match in enumerate(matches)
    ]
    applied = [rule.id for rule in selection.fired]
    return Results(
        hits=hits,
        rules_applied=applied,
        search_id=traffic.note(request.query, request.filter, x, applied) if request.record else "",
        map=project(x, steered, view.rank(x, request.k, filter, each=request.passages), matches)
        if request.map
        else None,
        explanation=why,
    )
