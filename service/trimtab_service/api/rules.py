"""Rules, their audit log, and guard queries."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, Field

from trimtab import Correction, inputs
from trimtab.concepts.catalogue import Edit
from trimtab.inputs import Input
from trimtab.rules.authoring import Imported, Order, RuleFile
from trimtab.rules.intent import Intent
from trimtab.rules.report import Report
from trimtab.rules.rule import RuleInfo, State
from trimtab.store.rules import Event
from trimtab_service.api import mining
from trimtab_service.api.context import BULK, Admin, Caller, Limit, Offset, WholeAdmin

router = APIRouter(prefix="/v1/collections/{collection}", tags=["rules"], dependencies=BULK)
router.include_router(mining.router)


class Saved(RuleInfo):
    report: Report | None = Field(description="Null for a key with a filter.")
    refined: bool = Field(description="Whether it changed a rule that was there already.")


class RulePage(BaseModel):
    rules: list[RuleInfo]
    total: int
    labels: dict[str, str] = Field(description="Of the concepts that fire these rules. Empty for a key with a filter.")


class Amendment(Intent):
    """The fields that are given replace the rule's own."""

    dry_run: bool = False


class Pause(Input):
    paused: bool
    author: str = Field("", max_length=200)


class History(BaseModel):
    events: list[Event]


class Guards(Input):
    queries: list[inputs.Query] = Field(max_length=10_000)


@router.post("/rules", status_code=201)
def add_rule(caller: Admin, collection: str, body: Correction, response: Response) -> Saved:
    """Make a rule, or refine the one for the same query and filter. A dry run answers 200 and stores nothing."""
    response.status_code = 200 if body.dry_run else 201
    return Saved.model_construct(**_visible(caller, caller.collection(collection).rules.add(body, caller.narrow)))


@router.get("/rules")
def list_rules(
    caller: Admin,
    collection: str,
    q: str = "",
    state: State | None = None,
    order: Order = "oldest",
    offset: Offset = 0,
    limit: Limit = 1000,
) -> RulePage:
    target = caller.collection(collection)
    rules, total = target.rules.find(q, state, offset, limit, caller.confined, order)
    return RulePage(
        rules=[RuleInfo.model_construct(**_visible(caller, rule)) for rule in rules],
        total=total,
        labels={} if caller.confined else target.concepts.labels(rule.concept for rule in rules if rule.concept),
    )


@router.patch("/rules")
def pause_all_rules(caller: WholeAdmin, collection: str, body: Pause) -> Pause:
    caller.collection(collection).rules.pause_all(body.paused, body.author)
    return body


@router.get("/rules/export", response_model_exclude_defaults=True)
def export_rules(caller: WholeAdmin, collection: str) -> RuleFile:
    return caller.collection(collection).rules.export()


@router.post("/rules/import")
def import_rules(caller: WholeAdmin, collection: str, body: RuleFile, replace: bool = True) -> Imported:
    """Without `replace`, a rule that is there already, by id or for the same query, stays as it is."""
    return caller.collection(collection).rules.load(body, replace=replace)


@router.get("/rules/{id}")
def get_rule(caller: Admin, collection: str, id: str) -> RuleInfo:
    return RuleInfo.model_construct(**_visible(caller, caller.collection(collection).rules.get(id, caller.confined)))


@router.patch("/rules/{id}")
def change_rule(caller: Admin, collection: str, id: str, body: Amendment) -> Saved:
    get_rule(caller, collection, id)
    changes = {name: getattr(body, name) for name in body.model_fields_set - {"dry_run"}}
    if "filter" in changes:
        changes["filter"] = caller.narrow(body.filter)
    saved = caller.collection(collection).rules.update(id, changes, dry_run=body.dry_run)
    return Saved.model_construct(**_visible(caller, saved))


@router.delete("/rules/{id}")
def delete_rule(caller: Admin, collection: str, id: str, author: str = "") -> RuleInfo:
    rule = get_rule(caller, collection, id)
    caller.collection(collection).rules.delete(id, author)
    return rule


@router.get("/audit")
def audit_log(
    caller: WholeAdmin,
    collection: str,
    rule: str | None = None,
    before: Annotated[int | None, Query(ge=1, le=2**62)] = None,
    limit: Limit = 100,
) -> History:
    return History(events=caller.collection(collection).rules.history(rule, before, limit))


@router.post("/audit/{event}/undo")
def undo(caller: WholeAdmin, collection: str, event: Annotated[int, Path(ge=1, le=2**62)], author: str = "") -> Event:
    return caller.collection(collection).rules.undo(event, author)


@router.get("/guards")
def get_guards(caller: WholeAdmin, collection: str) -> Guards:
    return Guards(queries=sorted(guard.query for guard in caller.collection(collection).traffic.guards()))


@router.put("/guards")
def set_guards(caller: WholeAdmin, collection: str, body: Guards) -> Guards:
    """Replace the queries that every report checks."""
    caller.collection(collection).traffic.set_guards(body.queries)
    return body


def _visible(caller: Caller, rule: RuleInfo) -> dict[str, Any]:
    """A rule's fields. Labels and reports come from everyone's text, so a key with a filter gets neither."""
    if not caller.confined:
        return dict(rule)
    edits = [edit.model_copy(update={"label": ""}) if isinstance(edit, Edit) else edit for edit in rule.edits]
    return {**dict(rule), "edits": edits, "report": None}
