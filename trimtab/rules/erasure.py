"""Take a document's text out of the rules and the audit log, which keep copies of the passages they follow."""

import numpy as np

from trimtab.rules.intent import Intent, Target
from trimtab.rules.review import recheck
from trimtab.rules.rule import Solution
from trimtab.store import rules
from trimtab.store.database import Transaction
from trimtab.view import View

_SIDES = ("prefer", "avoid")


def erase(tx: Transaction, view: View, id: str, text: str) -> bool:
    """Drop the document from every intent, past and present, and say whether any had it.

    A rule that has nothing left to do is deleted, and the rest are solved again.
    """
    book, events = view.catch_up(), rules.history(tx, limit=None)
    intents = [rule.intent for rule in book.rules.values()] + [i for e in events for i in (e.before, e.after) if i]
    # A passage may have been under another id earlier, or the document may be gone already.
    quoted = {t.text for intent in intents for t in intent.prefer + intent.avoid if t.id == id}

    def kept(target: Target) -> bool:
        return not (target.id and target.text and (target.text in quoted or target.text in text))

    def cleaned(intent: Intent) -> Intent:
        return intent.model_copy(update={side: [*filter(kept, getattr(intent, side))] for side in _SIDES})

    for event in events:
        clean = event.model_copy(update={n: cleaned(i) for n in ("before", "after") if (i := getattr(event, n))})
        if clean != event:
            rules.rewrite(tx, clean)
    for rule in list(book.rules.values()):
        if (intent := cleaned(rule.intent)) == rule.intent:
            continue
        rules.log(tx, "purged", rule.id)
        if intent.omission():
            rules.delete(tx, rule.id)
            book = book.changed(removed=[rule.id])
        else:
            rows = {s: rule.vectors[s][np.array([*map(kept, getattr(rule.intent, s))], bool)] for s in _SIDES}
            smaller = rule.with_intent(**dict(intent)).with_solution(Solution(), **rows)
            book = recheck(tx, view, book.changed([smaller]), [smaller], afresh=True)
    return any(cleaned(intent) != intent for intent in intents)
