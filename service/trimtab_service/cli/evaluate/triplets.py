"""`trimtab eval triplets`."""

from pathlib import Path
from typing import Annotated

import typer

from trimtab_service.cli.evaluate.options import REPORTS, Out, announce, measured, print_rows, require_extra
from trimtab_service.cli.options import AsJson, Data, Model, OptionalCollection
from trimtab_service.cli.output import notices, one_line, print_json, results


def triplets(
    file: Annotated[Path, typer.Argument(help="Lines of query TAB positive TAB negative, gzipped or not.")],
    limit: Annotated[int | None, typer.Option(min=1, help="Read only this many triplets.")] = None,
    example: Annotated[int, typer.Option(min=1, help="Which of the listed false retrievals to explain.")] = 1,
    collection: OptionalCollection = None,
    model: Model = None,
    out: Out = REPORTS,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Find false retrievals, and correct them by the paper's method and by ours, as in its Tables 2, 3 and 5."""
    require_extra()
    from trimtab_evaluation.reports import write_report
    from trimtab_evaluation.triplets import report, tables
    from trimtab_evaluation.triplets.sweep import sweep_triplets

    with measured(model, collection, data) as subject:
        sweep = sweep_triplets(subject, file, limit)
    if example > len(sweep.listed) > 0:
        notices.print(f"Only {len(sweep.listed)} false retrievals are listed, so the last is explained.")
    case = sweep.listed[:example][-1] if sweep.listed else None
    features = tables.features(case, sweep.dictionary.labels) if case else []
    found = {
        **tables.summary(sweep),
        "results": tables.results(sweep),
        "example": case and {**case.triplet._asdict(), "features": features},
        "listed": tables.false_retrievals(sweep),
    }
    if as_json:
        print_json(found)
    else:
        print_rows([tables.summary(sweep)])
        print_rows(tables.by_revisions(sweep), title=report.REVISIONS_TITLE)
        print_rows(tables.by_rate(sweep), title=report.RATE_TITLE)
        results.print("Consistency is our own measure: the share of triplets that were right and stay right.\n")
        if case:
            for side, text in case.triplet._asdict().items():
                results.print(f"{side.title()}: {one_line(text, 300)}")
            print_rows(features)
    announce(write_report(out, "triplets", f"Triplets of {file.name}: {subject}", report.sections(sweep, case), found))
