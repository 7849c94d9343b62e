"""Reading and writing rules and their audit log."""

import time
from collections.abc import Collection, Mapping
from datetime import datetime

import safetensors.numpy
from pydantic import BaseModel
from sqlalchemy import func, select

from trimtab.inputs import validated
from trimtab.rules.intent import Intent
from trimtab.rules.rule import Record, Rule
from trimtab.store.database import Transaction
from trimtab.store.schema import audit, rules

_FEW = 1000  # with more ids than this, reading every rule is simpler and no slower


class Event(BaseModel):
    """An entry of the audit log."""

    id: int
    time: datetime
    rule: str | None
    action: str
    author: str
    before: Intent | None
    after: Intent | None


def load(tx: Transaction, ids: Collection[str] | None = None) -> list[Rule]:
    """Every rule, or at least those of `ids` that exist."""
    query = select(rules.c.record, rules.c.vectors).where(rules.c.collection == tx.collection).order_by(rules.c.id)
    if ids is not None and len(ids) <= _FEW:
        query = query.where(rules.c.id.in_(ids))
    return [Rule(Record.model_validate(record), safetensors.numpy.load(blob)) for record, blob in tx.db.execute(query)]


def count(tx: Transaction) -> int:
    return tx.db.execute(select(func.count()).where(rules.c.collection == tx.collection)).scalar_one()


def put(tx: Transaction, rule: Rule) -> None:
    values = {"record": rule.record.model_dump(mode="json"), "vectors": safetensors.numpy.save(rule.vectors)}
    validated(Record, values["record"])  # a record that can't be read back would stop the whole collection
    same = (rules.c.collection == tx.collection) & (rules.c.id == rule.id)
    if not tx.db.execute(rules.update().where(same).values(values)).rowcount:
        tx.db.execute(rules.insert().values(collection=tx.collection, id=rule.id, **values))
    tx.change.rules.append(rule.id)


def delete(tx: Transaction, id: str) -> None:
    tx.db.execute(rules.delete().where(rules.c.collection == tx.collection, rules.c.id == id))
    tx.change.rules.append(id)


def firings(tx: Transaction) -> dict[str, int]:
    query = select(rules.c.id, rules.c.firings).where(rules.c.collection == tx.collection, rules.c.firings > 0)
    return {row.id: row.firings for row in tx.db.execute(query)}


def add_firings(tx: Transaction, counts: Mapping[str, int]) -> None:
    for id, count in counts.items():
        same = (rules.c.collection == tx.collection) & (rules.c.id == id)
        tx.db.execute(rules.update().where(same).values(firings=rules.c.firings + count))


def log(
    tx: Transaction,
    action: str,
    rule: str | None,
    author: str = "",
    before: Intent | None = None,
    after: Intent | None = None,
) -> None:
    last = tx.db.scalar(select(func.max(audit.c.id)).where(audit.c.collection == tx.collection))
    intents = {
        "before": before and before.model_dump(mode="json"),
        "after": after and after.model_dump(mode="json"),
    }
    entry = {"id": (last or 0) + 1, "time": time.time(), "rule": rule, "action": action, "author": author}
    tx.db.execute(audit.insert().values(collection=tx.collection, **entry, **intents))


def rewrite(tx: Transaction, event: Event) -> None:
    """Replace the intents in an entry of the log, which only a purge may do."""
    same = (audit.c.collection == tx.collection) & (audit.c.id == event.id)
    tx.db.execute(audit.update().where(same).values(event.model_dump(mode="json", include={"before", "after"})))


def history(
    tx: Transaction, *, rule: str | None = None, before: int | None = None, limit: int | None = 100
) -> list[Event]:
    """The latest events, newest first: of one rule or all, and earlier than the event `before`."""
    query = select(*audit.c[*Event.model_fields]).where(audit.c.collection == tx.collection)
    if rule is not None:
        query = query.where(audit.c.rule == rule)
    if before is not None:
        query = query.where(audit.c.id < before)
    return [Event(**row._asdict()) for row in tx.db.execute(query.order_by(audit.c.id.desc()).limit(limit))]
