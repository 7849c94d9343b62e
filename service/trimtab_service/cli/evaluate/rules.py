"""`trimtab eval rules`."""

from pathlib import Path
from typing import Annotated

import typer

from trimtab_service.cli.evaluate.corrections import Split, show
from trimtab_service.cli.evaluate.options import REPORTS, Out, announce, require_extra
from trimtab_service.cli.options import AsJson, Data, FilterJson, OptionalCollection, opened, parsed
from trimtab_service.cli.output import notices, progress_bars


def rules(
    collection: OptionalCollection = None,
    qrels: Annotated[Path | None, typer.Option(help="Judged queries: a BEIR folder, or one qrels file.")] = None,
    queries: Annotated[Path | None, typer.Option(help="Their JSONL, if it isn't beside the qrels.")] = None,
    split: Split = "test",
    filter: FilterJson = None,
    tolerance: Annotated[float, typer.Option(min=0, max=1, help="The nDCG@10 that a judged query may lose.")] = 0.05,
    out: Out = REPORTS,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Replay a collection's rules and judged queries, and exit with 1 on a regression. Changes nothing."""
    require_extra()
    from trimtab.errors import InvalidInput
    from trimtab.filters import parse_filter
    from trimtab_evaluation.replay import replay, replay_report
    from trimtab_evaluation.reports import write_report
    from trimtab_indexer.judgements import read_qrels

    if not qrels and (queries or filter):
        raise InvalidInput("--queries and --filter are for judged queries. Give --qrels too.")
    judged, conditions = read_qrels(qrels, split, queries) if qrels else [], parse_filter(parsed(filter, "--filter"))
    with opened(collection, data) as live, progress_bars() as progress:
        result = replay(live, judged, tolerance, conditions, progress)
    sections = replay_report(result)
    show(result, sections, as_json)
    announce(write_report(out, "rules", f"Replay of '{result.collection}'", sections, result))
    if result.regressions:
        notices.print(f"Regressions: {result.regressions:,}", style="red")
        raise typer.Exit(1)
