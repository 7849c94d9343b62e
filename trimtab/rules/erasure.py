"""Take a document's text out of the rules and the audit log, which keep copies of the passages they follow."""

import numpy as np

from trimtab.filters import Filter, parse_filter
from trimtab.rules.intent import Intent, Target
from trimtab.rules.review import recheck
from trimtab.rules.rule import Solution
from trimtab.store import rules
from trimtab.store.database import Transaction
from trimtab.view import View

_SIDES = ("prefer", "avoid")


def erase(tx: Transaction, view: View, id: str, text: str, confined: Filter) -> bool:
    """Drop the document, and any free text equal to `text`, from every intent past and present; say if any had it.

    A rule that has nothing left to do is deleted, and the rest are solved again. A caller that is
    `confined` reaches only the intents whose filter carries its own.
    """
    book, events = view.catch_up(), rules.history(tx, limit=None)
    past = [(event.rule, intent) for event in events for intent in (event.before, event.after) if intent]
    intents = [*past, *((rule.id, rule.intent) for rule in book.rules.values())]
    # Earlier in a rule's history the same passage may have been under another id.
    quoted = {(rule, t.text) for rule, intent in intents for t in intent.prefer + intent.avoid if t.id == id}

    def kept(rule: str | None, target: Target) -> bool:
        return (rule, target.text) not in quoted and not (target.id is None and target.text == text.strip())

    def cleaned(rule: str | None, intent: Intent) -> Intent:
        if all(kept(rule, t) for t in intent.prefer + intent.avoid) or not confined <= parse_filter(intent.filter):
            return intent
        return intent.model_copy(update={s: [t for t in getattr(intent, s) if kept(rule, t)] for s in _SIDES})

    for event in events:
        sides = {name: cleaned(event.rule, intent) for name in ("before", "after") if (intent := getattr(event, name))}
        if (clean := event.model_copy(update=sides)) != event:
            rules.rewrite(tx, clean)
    for rule in list(book.rules.values()):
        if (intent := cleaned(rule.id, rule.intent)) is rule.intent:
            continue
        rules.log(tx, "purged", rule.id)
        if intent.omission():
            rules.delete(tx, rule.id)
            book = book.changed(removed=[rule.id])
        else:
            rows = {
                s: rule.vectors[s][np.array([kept(rule.id, t) for t in getattr(rule.intent, s)], bool)] for s in _SIDES
            }
            smaller = rule.with_intent(**dict(intent)).with_solution(Solution(), **rows)
            book = recheck(tx, view, book.changed([smaller]), [smaller], afresh=True)
    return any(cleaned(rule, intent) is not intent for rule, intent in intents)
