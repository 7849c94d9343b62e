"""Keep rules true to their intent as documents, concepts and other rules change."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from trimtab.errors import Conflict, Unsatisfiable
from trimtab.rules.book import Rulebook
from trimtab.rules.fitting import fit, refit
from trimtab.rules.reach import Asked, reached
from trimtab.rules.rule import Rule, Solution
from trimtab.store import documents, rules
from trimtab.store.database import Transaction
from trimtab.view import View, unreviewed_expiry

_LONG_LOG = 100  # writes that changed no document, after which the mark is moved on all the same


def review_documents(view: View) -> None:
    """Check the rules that writes and expiries since the last review could have unseated, by whichever process."""
    if view.next_expiry > time.time():
        with view.store.read(view.collection) as tx:
            state = tx.state()
            short = state.version - state.reviewed < _LONG_LOG
            if short and not any(change.documents for change in tx.changes(state.reviewed)):
                return
    with view.store.write(view.collection) as tx:
        state = tx.state()
        if rules.count(tx) or view.next_expiry <= time.time():
            book = _review_expiries(tx, view, view.catch_up())
            recheck(tx, view, book, _unseated(tx, book, state.reviewed))
        tx.update(reviewed=state.version)


def waive_review(tx: Transaction) -> None:
    """Mark a write as reviewed if there are no rules, which saves a second transaction."""
    if tx.change.documents and not rules.count(tx):
        tx.update(reviewed=tx.state().version + 1)


def _unseated(tx: Transaction, book: Rulebook, version: int) -> list[Rule]:
    """The solved rules that the documents written after a version could matter to."""
    solved = [rule for rule in book.rules.values() if rule.solved]
    watched = {id for rule in solved for id in _watched(rule)}
    touched: set[str | None] = set()
    written, first = False, tx.state().next_passage
    for change in tx.changes(version) if solved else ():
        touched |= watched.intersection(change.documents)
        written, first = written or bool(change.documents), min([first, *change.added[:1]])
    if not written:
        return []
    probes = np.stack([rule.vectors.get("probe", rule.vectors["triggers"][0]) for rule in solved])
    best = np.full(len(solved), -2.0)
    for rows in documents.vectors_from(tx, first):
        best = np.maximum(best, (probes @ rows.vectors.T).max(axis=1))
    return [
        rule
        for rule, score in zip(solved, best, strict=True)
        if rule.solution.suspended
        or rule.solution.incomplete
        or score >= rule.solution.floor - 1e-5
        or not touched.isdisjoint(_watched(rule))
    ]


def _review_expiries(tx: Transaction, view: View, book: Rulebook) -> Rulebook:
    """Check the rules that were solved with one in play that has expired since."""
    now = datetime.now(UTC)
    for id in [id for id, rule in book.rules.items() if unreviewed_expiry(rule) <= now.timestamp()]:
        rule = book.rules[id]
        marked = replace(rule, record=rule.record.model_copy(update={"updated_at": now}))
        rules.put(tx, marked)
        after = book.changed([marked])
        book = recheck(tx, view, after, affected(book, after, id))
    return book


def recheck(tx: Transaction, view: View, book: Rulebook, due: Iterable[Rule], *, afresh: bool = False) -> Rulebook:
    """Mend each rule that no longer holds (or solve each `afresh`), and suspend those that can't be mended."""
    for old in due:
        try:
            new = (fit if afresh else refit)(view, book, old)
        except (Unsatisfiable, Conflict) as error:
            new = old.with_solution(Solution(suspended=str(error)))
        if new.record != old.record or afresh:
            rules.put(tx, new)
            book = book.changed([new])
            if action := _action(old.solution, new.solution):
                rules.log(tx, action, new.id)
    return book


def affected(before: Rulebook, after: Rulebook, id: str) -> Iterator[Rule]:
    """The other solved rules on whose own query the rule `id` fires, or used to."""
    if id in before.rules and unreviewed_expiry(before.rules[id]) <= time.time():  # they still count on it
        before = before.changed([before.rules[id].with_intent(expires_at=None)])
    others = [rule for rule in after.rules.values() if rule.id != id and rule.solved]
    forms = [book.rules[id] for book in (before, after) if id in book.rules]
    if all(form.by_query for form in forms):  # and so fires only near its triggers
        near = {near.rule for form in forms for x in form.vectors["triggers"] for near in after.near(x)}
        others = [rule for rule in others if rule in near or not rule.by_query]
    queries = [Asked(str(rule.intent.query), rule.vectors["triggers"][0], rule.filter) for rule in others]
    return (others[i] for i in reached(before, after, id, queries))


def _watched(rule: Rule) -> list[str | None]:
    return [*rule.solution.top, *rule.intent.pin, *(t.id for t in rule.intent.prefer + rule.intent.avoid)]


def _action(old: Solution, new: Solution) -> str | None:
    if bool(old.suspended) != bool(new.suspended):
        return "suspended" if new.suspended else "restored"
    return "solved again" if (old.edits, old.unnamed) != (new.edits, new.unnamed) else None
