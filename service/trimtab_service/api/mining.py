"""Proposals for rules, mined from uploaded judgements."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, File, Request, UploadFile
from pydantic import Field

from trimtab.errors import InvalidInput
from trimtab.inputs import Input
from trimtab.progress import Progress
from trimtab.rules.intent import Method, Target
from trimtab.view import View
from trimtab_indexer.judgements import read_qrels, read_triplets
from trimtab_indexer.mining import Mined, mine
from trimtab_indexer.mining.cases import Evidence, from_qrels, from_triplets
from trimtab_service.api.attachments import on_disk
from trimtab_service.api.context import WholeAdmin
from trimtab_service.jobs import Job

MAX_JUDGEMENTS = 100_000

router = APIRouter()


class Judgements(Input):
    judgements: UploadFile = Field(description="Triplets, or with `queries`, a qrels file.")
    queries: UploadFile | None = Field(None, description="BEIR's queries.jsonl.")
    method: Method = "concepts"
    repair: bool = True


@router.post("/mine", status_code=202)
def mine_rules(request: Request, caller: WholeAdmin, collection: str, form: Annotated[Judgements, File()]) -> Job:
    """Propose rules in a job, as `trimtab mine` does. To accept some of its `result.rules`, import them."""
    target = caller.collection(collection)
    gather = _read(target.view, form)

    def work(progress: Progress) -> dict[str, Any]:
        mined = mine(target.view, gather(progress), form.method, progress, repair=form.repair)
        return _by_id(mined) | {"labels": target.concepts.labels(rule.concept for rule in mined.rules if rule.concept)}

    return request.app.state.upkeep.jobs.submit("mine", target, caller.key.id, work)


def _read(view: View, form: Judgements) -> Callable[[Progress], Evidence]:
    with on_disk([file for file in (form.judgements, form.queries) if file], "judgements") as folder:
        path = folder / str(form.judgements.filename)
        if form.queries:
            judged = read_qrels(path, queries=folder / str(form.queries.filename))
            count, gather = len(judged), partial(from_qrels, view, judged)
        else:
            triplets = list(islice(read_triplets(path), MAX_JUDGEMENTS + 1))
            count, gather = len(triplets), partial(from_triplets, view, triplets)
    if count > MAX_JUDGEMENTS:
        raise InvalidInput(
            f"An upload has {MAX_JUDGEMENTS:,} triplets or judged queries at most. For more, run 'trimtab mine'.",
            "judgements",
        )
    return gather


def _by_id(mined: Mined) -> dict[str, Any]:
    """Proposals name documents without their text, so that a job keeps nothing that a purge would have to erase."""
    rules = [
        rule.model_copy(
            update={side: [Target(id=t.id) if t.id else t for t in getattr(rule, side)] for side in ("prefer", "avoid")}
        ).model_dump(mode="json", exclude_defaults=True)
        for rule in mined.rules
    ]
    return {**mined.model_dump(mode="json", exclude={"rules"}), "rules": rules}
