"""Rules, their audit log, and guard queries."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from pydantic import BaseModel, Field

from trimtab import Correction, inputs
from trimtab.inputs import Input
from trimtab.rules.authoring import Imported, RuleFile, Saved
from trimtab.rules.intent import Intent
from trimtab.rules.rule import RuleInfo, State
from trimtab.store.rules import Event
from trimtab_service.api.context import Limit, Offset, Workspace

router = APIRouter(prefix="/v1/collections/{collection}", tags=["rules"])


class RulePage(BaseModel):
    rules: list[RuleInfo]
    total: int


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
def add_rule(trimtab: Workspace, collection: str, body: Correction, response: Response) -> Saved:
    """Make a rule, or refine the one for the same query and filter. A dry run answers 200 and stores nothing."""
    response.status_code = 200 if body.dry_run else 201
    return trimtab.collection(collection).rules.add(body)


@router.get("/rules")
def list_rules(
    trimtab: Workspace,
    collection: str,
    q: str = "",
    state: State | None = None,
    offset: Offset = 0,
    limit: Limit = 1000,
) -> RulePage:
    rules, total = trimtab.collection(collection).rules.find(q, state, offset, limit)
    return RulePage(rules=rules, total=total)


@router.patch("/rules")
def pause_all_rules(trimtab: Workspace, collection: str, body: Pause) -> Pause:
    trimtab.collection(collection).rules.pause_all(body.paused, body.author)
    return body


@router.get("/rules/export", response_model_exclude_defaults=True)
def export_rules(trimtab: Workspace, collection: str) -> RuleFile:
    return trimtab.collection(collection).rules.export()


@router.post("/rules/import")
def import_rules(trimtab: Workspace, collection: str, body: RuleFile) -> Imported:
    return trimtab.collection(collection).rules.load(body)


@router.get("/rules/{id}")
def get_rule(trimtab: Workspace, collection: str, id: str) -> RuleInfo:
    return trimtab.collection(collection).rules.get(id)


@router.patch("/rules/{id}")
def change_rule(trimtab: Workspace, collection: str, id: str, body: Amendment) -> Saved:
    changes = {name: getattr(body, name) for name in body.model_fields_set - {"dry_run"}}
    return trimtab.collection(collection).rules.update(id, changes, dry_run=body.dry_run)


@router.delete("/rules/{id}")
def delete_rule(trimtab: Workspace, collection: str, id: str, author: str = "") -> RuleInfo:
    return trimtab.collection(collection).rules.delete(id, author)


@router.get("/audit")
def audit_log(
    trimtab: Workspace,
    collection: str,
    rule: str | None = None,
    before: Annotated[int | None, Query(ge=1, le=2**62)] = None,
    limit: Limit = 100,
) -> History:
    return History(events=trimtab.collection(collection).rules.history(rule, before, limit))


@router.post("/audit/{event}/undo")
def undo(trimtab: Workspace, collection: str, event: Annotated[int, Path(ge=1, le=2**62)], author: str = "") -> Event:
    return trimtab.collection(collection).rules.undo(event, author)


@router.get("/guards")
def get_guards(trimtab: Workspace, collection: str) -> Guards:
    return Guards(queries=sorted(guard.query for guard in trimtab.collection(collection).traffic.guards()))


@router.put("/guards")
def set_guards(trimtab: Workspace, collection: str, body: Guards) -> Guards:
    """Replace the queries that every report checks."""
    trimtab.collection(collection).traffic.set_guards(body.queries)
    return body
