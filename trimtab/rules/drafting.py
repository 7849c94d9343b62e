"""From what an operator submits to a rule that is ready to be solved."""

import secrets
from datetime import UTC, datetime

import numpy as np

from trimtab.arrays import Floats
from trimtab.concepts.catalogue import Catalogue
from trimtab.errors import Conflict, InvalidInput, Unsatisfiable
from trimtab.filters import parse_filter
from trimtab.inputs import validated
from trimtab.rules.book import Rulebook
from trimtab.rules.intent import Intent
from trimtab.rules.rule import Record, Rule, trigger_texts
from trimtab.rules.senses import SENSE_POOL, sense_axes
from trimtab.rules.targets import Anchor, anchor, require
from trimtab.rules.wording import Wording, canonical
from trimtab.view import View


def draft(view: View, catalogue: Catalogue, intent: Intent, old: Rule | None = None, id: str | None = None) -> Rule:
    """Check an intent, embed its texts and tie its targets to passages. What `old` had is not done again."""
    if reason := intent.omission():
        raise InvalidInput(reason)
    if reason := intent.contradiction():
        raise Unsatisfiable(reason)
    filter, encoder = parse_filter(intent.filter), view.encoder
    direction = intent.domain.direction if intent.domain else None
    for name, vector in (("shift", intent.shift or None), ("domain", direction)):
        if vector is not None and len(vector) != encoder.dimensions:
            raise InvalidInput(f"'{name}' must have the model's {encoder.dimensions} dimensions.", name)
    vectors = {
        "triggers": encoder.queries(trigger_texts(intent)),
        "never": encoder.queries(intent.never_fire_for),
    }
    if intent.domain:
        vectors["domain"] = np.array(intent.domain.direction, np.float32)
    x = vectors["triggers"][0] if intent.query else encoder.neutral
    changes: dict[str, object] = {}
    for side in ("prefer", "avoid"):
        pairs = zip(getattr(old.intent, side), old.vectors[side], strict=True) if old else []
        tied = {target: Anchor(target, vector) for target, vector in pairs}
        given = (tied.get(target) or anchor(view, target, x, filter, side) for target in getattr(intent, side))
        anchors = list({a.target: a for a in given}.values())
        changes[side] = [a.target for a in anchors]
        vectors[side] = np.array([a.vector for a in anchors], np.float32).reshape(-1, len(x))
    if intent.query and Wording(intent.query).bare:
        vectors["senses"] = sense_axes(view.rank(x, SENSE_POOL, filter), len(x))
    if intent.concept:
        catalogue.position(intent.concept)
    elif intent.scope == "concept":
        changes["concept"] = _strongest(catalogue, x)
    now = datetime.now(UTC)
    record = Record(
        id=old.id if old else id or f"r{secrets.token_hex(5)}",
        intent=intent.model_copy(update=changes),
        background=old.record.background if old else encoder.background,
        created_at=old.record.created_at if old else now,
        updated_at=now,
    )
    return Rule(record, vectors)


def require_placed(view: View, intent: Intent, old: Intent | None) -> None:
    """Newly pinned and hidden documents must exist, so that a mistyped id isn't taken for a guarantee."""
    for side in ("pin", "hide"):
        for id in set(getattr(intent, side)) - set(getattr(old, side, [])):
            require(view, id, view.encoder.neutral, parse_filter(intent.filter), side)


def refined_by(book: Rulebook, intent: Intent) -> Rule | None:
    """The rule that a correction would refine: the one for the same query and filter."""
    if not intent.query or intent.direct:
        return None
    query, filter, by_query = (
        canonical(intent.query),
        parse_filter(intent.filter),
        intent.scope in ("similar", "exact"),
    )
    for rule in book.rules.values():
        alike = (
            rule.by_query
            if by_query
            else rule.intent.scope == intent.scope and intent.concept in (None, rule.intent.concept)
        )
        if (
            rule.query == query
            and rule.filter == filter
            and alike
            and not rule.intent.direct
            and rule.state != "expired"
        ):
            return rule
    return None


def merge(old: Rule, new: Intent) -> Intent:
    """Lists grow, the fields that the correction gives win, and a paused rule goes live again."""
    changes = {name: getattr(new, name) for name in new.model_fields_set - {"query"}} | {"paused": new.paused}
    for side in ("prefer", "avoid"):
        kept = getattr(old.intent, side)
        ids = {target.id for target in kept if target.id}
        changes[side] = kept + [t for t in getattr(new, side) if t.id not in ids and t not in kept]
    for name in ("pin", "hide", "also_fire_for", "never_fire_for"):
        changes[name] = list(dict.fromkeys(getattr(old.intent, name) + getattr(new, name)))
    merged = validated(Intent, {**dict(old.intent), **changes})
    if not new.contradiction() and (reason := merged.contradiction()):
        raise Conflict(f"This contradicts rule {old.id}, for the same query: {reason} Edit or delete that rule.")
    return merged


def _strongest(catalogue: Catalogue, x: Floats) -> str:
    if not (active := catalogue.strongest(catalogue.frame.sae.encode(x), 1)):
        raise InvalidInput("The query has no concept yet for the rule to fire on. Use another scope.", "scope")
    return active[0][0].id
