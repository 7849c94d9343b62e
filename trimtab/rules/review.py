"""Keep rules true to their intent as documents, concepts and other rules change."""

from collections.abc import Iterable

import numpy as np

from trimtab.errors import Conflict, Unsatisfiable
from trimtab.rules.book import Rulebook, fires
from trimtab.rules.fitting import fit, refit
from trimtab.rules.rule import Rule, Solution
from trimtab.store import documents, rules
from trimtab.store.database import Transaction
from trimtab.view import View


def review_documents(view: View) -> None:
    """Check the rules that the writes since the last review could have unseated, by whichever process."""
    with view.store.read(view.collection) as tx:
        if not tx.changes_since(tx.state().reviewed).documents:
            return
    with view.store.write(view.collection) as tx:
        state = tx.state()
        if rules.count(tx):
            book, change = view.catch_up(), tx.changes_since(state.reviewed)
            solved = [rule for rule in book.rules.values() if rule.solved]
            if solved and change.documents:
                written = set(change.documents)
                probes = np.stack([rule.vectors.get("probe", rule.vectors["triggers"][0]) for rule in solved])
                best = np.full(len(solved), -2.0)
                for rows in documents.vectors_from(tx, min(change.added, default=state.next_passage)):
                    best = np.maximum(best, (probes @ rows.vectors.T).max(axis=1))
                due = [
                    rule
                    for rule, score in zip(solved, best, strict=True)
                    if rule.solution.suspended
                    or rule.solution.incomplete
                    or score >= rule.solution.floor - 1e-5
                    or not written.isdisjoint(_watched(rule))
                ]
                recheck(tx, view, book, due)
        tx.update(reviewed=state.version)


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


def affected(before: Rulebook, after: Rulebook, id: str) -> list[Rule]:
    """The other solved rules on whose own query the rule `id` fires, or used to."""
    books = before.unpaused(), after.unpaused()
    return [
        rule
        for rule in after.rules.values()
        if rule.solved
        and rule.id != id
        and fires(books, id, str(rule.intent.query), rule.vectors["triggers"][0], rule.filter)
    ]


def _watched(rule: Rule) -> list[str | None]:
    return [*rule.solution.top, *rule.intent.pin, *(t.id for t in rule.intent.prefer + rule.intent.avoid)]


def _action(old: Solution, new: Solution) -> str | None:
    if bool(old.suspended) != bool(new.suspended):
        return "suspended" if new.suspended else "restored"
    return "solved again" if (old.edits, old.unnamed) != (new.edits, new.unnamed) else None
