"""Find a rule's passages in the collection by their content, so that re-chunking can't aim it elsewhere."""

from typing import NamedTuple

from rapidfuzz import fuzz

from trimtab.arrays import Floats
from trimtab.encoder.encoder import titled
from trimtab.errors import Conflict, NotFound, Unsatisfiable
from trimtab.filters import Filter
from trimtab.index.vectors import Match
from trimtab.rules.intent import Target
from trimtab.view import View

LIGHT_EDIT = 80  # of 100: how alike a passage must stay, under the same id, to count as the same one
SHARED = 0.4  # how much of a passage a re-cut one must hold, word for word


class Anchor(NamedTuple):
    target: Target  # with its text
    vector: Floats


def anchor(view: View, target: Target, x: Floats, filter: Filter, side: str) -> Anchor:
    """Tie a newly given target to a passage: for a bare id, the document's best one for the query `x`."""
    if target.text is not None:
        prefix = view.encoder.identity.document_prefix
        return Anchor(target, view.encoder.embed([target.text], prefix, truncate=True)[0])
    best = require(view, str(target.id), x, filter, side)
    if not (row := view.texts([best.passage]).get(best.passage)):
        raise Conflict(f"Document '{target.id}' has just changed. Try again.", side)
    return Anchor(Target.model_construct(id=target.id, text=_content(row.title, row.text)), best.vector)


def require(view: View, id: str, x: Floats, filter: Filter, side: str) -> Match:
    if matches := view.index.passages(id, x, view.allowed(filter), limit=1):
        return matches[0]
    if filter:  # one answer whether it exists or not, since it may be another tenant's
        raise Unsatisfiable(f"There is no document '{id}' that passes the rule's filter, which always wins.", side)
    raise NotFound(f"There is no document '{id}'. Use an id from a search's hits.", side)


def follow(view: View, anchor: Anchor, filter: Filter) -> Anchor | None:
    """Where an anchored passage is now, with its vector, or None if it is gone."""
    target, vector = anchor
    if target.id is None:
        return anchor
    allowed, meant = view.allowed(filter), _squeeze(str(target.text))

    def scored(matches: list[Match]) -> list[tuple[float, Match]]:
        rows = view.texts(match.passage for match in matches)
        return [
            (_sameness(meant, _squeeze(_content(row.title, row.text)), match.document == target.id), match)
            for match in matches
            if (row := rows.get(match.passage))
        ]

    candidates = scored(view.index.passages(target.id, vector, allowed, limit=8))
    if not any(score == 1 for score, _ in candidates):
        candidates += scored(view.index.search(vector, 8, allowed))
    score, best = max(candidates, key=lambda pair: pair[0], default=(0, None))
    return Anchor(target.model_copy(update={"id": best.document}), best.vector) if score and best else None


def _content(title: str, text: str) -> str:
    return (text.strip() or titled(title, text))[:20_000]


def _squeeze(text: str) -> str:
    return " ".join(text.split())


def _sameness(meant: str, text: str, same_id: bool) -> float:
    """1 if `text` holds all of `meant`, less if it holds a fair part of it or is a light edit, or else 0."""
    if meant in text:
        return 1
    least = int(SHARED * len(meant)) + 1
    head, tail = text.find(meant[:least]), text.find(meant[-least:])
    # Only a cut counts under another id. Texts that merely resemble each other may be about different things.
    shared = max(
        len(text) if text in meant else 0,
        len(text) - head if head >= 0 and meant.startswith(text[head:]) else 0,
        tail + least if tail >= 0 and meant.endswith(text[: tail + least]) else 0,
    )
    edited = fuzz.ratio(meant, text, score_cutoff=LIGHT_EDIT) / 101 if same_id else 0
    return max(shared / len(meant) if shared >= least else 0, edited)
