"""What a rule changes: for its own query, and for the other queries that are known."""

from itertools import islice
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from trimtab.concepts.catalogue import Edit
from trimtab.filters import Filter, parse_filter
from trimtab.index.vectors import Match
from trimtab.projection import Map, project
from trimtab.rules.book import Rulebook
from trimtab.rules.reach import Asked, reached
from trimtab.rules.rule import Rule
from trimtab.rules.wording import canonical
from trimtab.traffic import Traffic
from trimtab.view import View

TOP = 10
DEPTH = 1000  # how far down a target's rank is looked for
MAX_COMPARED = 200  # a broad rule can fire on thousands of known queries, and each costs two searches

Source = Literal["rule", "guard", "search"]


class Ranked(BaseModel):
    id: str
    score: float
    title: str
    text: str
    other: int | None = Field(description=f"Its rank on the other side, or null if that is past {DEPTH}.")


class Movement(BaseModel):
    id: str
    wanted: bool
    before: int | None = Field(description=f"Its rank, from 1, or null if it is past {DEPTH}.")
    after: int | None


class Affected(BaseModel):
    query: str
    filter: dict[str, Any] | None
    source: Source
    entered: list[str] = Field(description="The documents that come into its top 10.")
    left: list[str]


class Report(BaseModel):
    before: list[Ranked]
    after: list[Ranked]
    targets: list[Movement]
    concepts: list[Edit]
    map: Map | None = Field(description="Null for a rule without a query.")
    checked: int = Field(description="How many other known queries were checked.")
    unchecked: int = Field(description=f"How many were left unchecked, once it had fired on {MAX_COMPARED}.")
    affected: list[Affected] = Field(description="Those whose top 10 changes, in members or in order.")


class _Known(NamedTuple):
    source: Source
    filter: dict[str, Any] | None
    asked: Asked


def report(view: View, traffic: Traffic, before: Rulebook, after: Rulebook, rule: Rule) -> Report:
    books, intent = (before.unpaused(), after.unpaused()), rule.intent
    rankings: list[list[Match]] = [[], []]
    moved = None
    if intent.query:
        x = rule.vectors["triggers"][0]
        selections = [book.select(intent.query, x, rule.filter) for book in books]
        steered = [book.steered(x, selection.steering) for book, selection in zip(books, selections, strict=True)]
        rankings = [view.rank(q, DEPTH, rule.filter, s) for q, s in zip(steered, selections, strict=True)]
        moved = project(steered[0], steered[1], rankings[0][:TOP], rankings[1][:TOP])
    rows = view.texts(match.passage for ranking in rankings for match in ranking[:TOP])
    was, now = ({match.document: rank for rank, match in enumerate(ranking, 1)} for ranking in rankings)
    old, new = (
        [
            Ranked(id=m.document, score=m.score, title=row.title, text=row.text, other=others.get(m.document))
            for m in ranking[:TOP]
            if (row := rows.get(m.passage))
        ]
        for ranking, others in zip(rankings, (now, was), strict=True)
    )
    wanted = [*(t.id for t in intent.prefer if t.id), *intent.pin]
    unwanted = [*(t.id for t in intent.avoid if t.id), *intent.hide]

    known = _known(traffic, before, rule)
    firing = reached(before, after, rule.id, [entry.asked for entry in known])
    touched = list(islice(firing, MAX_COMPARED + 1))
    unchecked = len(known) - touched.pop() if len(touched) > MAX_COMPARED else 0
    affected = []
    for source, raw, (query, x, filter) in (known[i] for i in touched):
        a, b = ([m.document for m in view.rank_by_rules(book, query, x, TOP, filter)] for book in books)
        if a != b:
            entered, left = [id for id in b if id not in a], [id for id in a if id not in b]
            affected.append(Affected(query=query, filter=raw, source=source, entered=entered, left=left))
    return Report(
        before=old,
        after=new,
        targets=[
            Movement(id=id, wanted=id in wanted, before=was.get(id), after=now.get(id))
            for id in dict.fromkeys(wanted + unwanted)
        ],
        concepts=after.catalogue.labelled(rule.solution.edits),
        map=moved,
        checked=len(known) - unchecked,
        unchecked=unchecked,
        affected=affected,
    )


def _known(traffic: Traffic, book: Rulebook, rule: Rule) -> list[_Known]:
    """Each distinct query and filter but the rule's own. Guards come first, so that they are always checked."""
    known: dict[tuple[str, Filter], _Known] = {}
    for guard in traffic.guards():
        entry = _Known("guard", rule.intent.filter, Asked(guard.query, guard.vector, rule.filter))
        known.setdefault((canonical(guard.query), rule.filter), entry)
    for other in book.rules.values():
        for i, trigger in enumerate(other.triggers):
            entry = _Known("rule", other.intent.filter, Asked(trigger.text, other.vectors["triggers"][i], other.filter))
            known.setdefault((trigger.canonical, other.filter), entry)
    for search in traffic.recent():
        entry = _Known("search", search.filter, Asked(search.query, search.vector, parse_filter(search.filter)))
        known.setdefault((canonical(search.query), entry.asked.filter), entry)
    known.pop((rule.query, rule.filter), None)
    return list(known.values())
