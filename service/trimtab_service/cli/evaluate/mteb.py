"""`trimtab eval mteb`."""

from pathlib import Path
from typing import Annotated

import typer

from trimtab_service.cli.evaluate.options import REPORTS, Out, announce, measured, print_rows, require_extra
from trimtab_service.cli.options import AsJson, Data, Model, OptionalCollection
from trimtab_service.cli.output import print_json


def mteb(
    tasks: Annotated[list[str], typer.Option(metavar="NAME...", help="MTEB tasks, or folders under --local.")],
    # An option takes one value, so the names after the first arrive as arguments.
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    local: Annotated[Path | None, typer.Option(help="Read each task from its folder in here, not the hub.")] = None,
    split: Annotated[str | None, typer.Option(help="The split to score.", show_default="the task's own")] = None,
    variants: Annotated[str, typer.Option(help="Only these, comma-separated, such as base,frame.")] = "",
    unit_length: Annotated[
        bool, typer.Option("--unit-length", help="Classify a Nomic model's unit vectors, unlike its published scores.")
    ] = False,
    collection: OptionalCollection = None,
    model: Model = None,
    out: Out = REPORTS,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Score MTEB tasks with the plain model, the paper's reconstruction, the exact frame and a collection's rules."""
    require_extra()
    from trimtab_evaluation.mteb_tasks import report
    from trimtab_evaluation.mteb_tasks.exchange import Source
    from trimtab_evaluation.mteb_tasks.scoring import score_tasks
    from trimtab_evaluation.reports import write_report

    sources = [Source(name, local, split) for name in _listed(*tasks, *(more or []))]
    if not sources:
        raise typer.BadParameter("name at least one task", param_hint="--tasks")
    with measured(model, collection, data) as subject:
        scores = list(score_tasks(subject, sources, _listed(variants), unit_length=unit_length))
    if as_json:
        print_json(scores)
    else:
        print_rows(report.by_task(scores))
        if len({score.category for score in scores}) > 1:
            print_rows(report.by_category(scores), title="By category (* takes in a partial or stand-in set)")
    announce(write_report(out, "mteb", f"MTEB tasks: {subject}", report.sections(scores), scores))


def _listed(*values: str) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]
