"""`trimtab eval corrections` and `trimtab eval scope`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trimtab_service.cli.evaluate.options import REPORTS, Out, announce, print_rows, require_extra
from trimtab_service.cli.options import AsJson, Data, Model, settings
from trimtab_service.cli.output import one_line, print_json, progress_bars, results

if TYPE_CHECKING:
    from trimtab import Settings
    from trimtab_evaluation.reports import Section

Split = Annotated[str, typer.Option(help="Which file of qrels/ to use.")]
Seed = Annotated[int, typer.Option(min=0, help="For the draws and the bootstrap.")]


def corrections(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="BEIR folders.")],
    variations: Annotated[Path | None, typer.Option(help="JSONL of rewordings: original, variation, valid.")] = None,
    queries: Annotated[int | None, typer.Option(min=1, help="Draw at most so many queries of each folder.")] = None,
    split: Split = "test",
    seed: Seed = 0,
    model: Model = None,
    out: Out = REPORTS,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Compare rules with pins, the paper's method and Rocchio, one correction at a time."""
    require_extra()
    from trimtab_evaluation.corrections.benchmark import run_benchmark
    from trimtab_evaluation.corrections.needs import read_set, read_variations
    from trimtab_evaluation.corrections.pages import benchmark_report, benchmark_summary
    from trimtab_evaluation.reports import write_report

    sets = [read_set(folder, split) for folder in folders]
    rewordings = read_variations(variations, sets) if variations else {}
    with progress_bars() as progress:
        benchmark = run_benchmark(sets, _settings(data, model), rewordings, queries, seed, progress)
    show(benchmark, benchmark_summary(benchmark), as_json)
    announce(write_report(out, "corrections", "The corrections benchmark", benchmark_report(benchmark), benchmark))


def scope(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A BEIR folder.")],
    cases: Annotated[int, typer.Option(min=0, help="How many corrections to try on wordier queries.")] = 200,
    rules: Annotated[int, typer.Option(min=0, help="How many rules to have live together, at most.")] = 1000,
    probes: Annotated[Path | None, typer.Option(help="A TOML file of your own query templates.")] = None,
    split: Split = "test",
    seed: Seed = 0,
    model: Model = None,
    out: Out = REPORTS,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Measure where rules fire, and whether many of them can live together."""
    require_extra()
    from trimtab_evaluation.corrections.needs import read_set
    from trimtab_evaluation.corrections.pages import scope_report, scope_summary
    from trimtab_evaluation.corrections.probes import BUNDLED, read_probes
    from trimtab_evaluation.corrections.scope import measure_scope
    from trimtab_evaluation.reports import write_report

    judged, templates = read_set(folder, split), read_probes(probes or BUNDLED)
    with progress_bars() as progress:
        measured = measure_scope(judged, _settings(data, model), templates, cases, rules, seed, progress)
    show(measured, scope_summary(measured), as_json)
    announce(write_report(out, "scope", "Where rules fire", scope_report(measured), measured))


def show(result: object, sections: "list[Section]", as_json: bool) -> None:
    if as_json:
        print_json(result)
        return
    for section in sections:
        results.print(one_line(section.heading), style="bold")
        results.print(section.text)
        print_rows(section.rows)


def _settings(data: Path | None, model: str | None) -> "Settings":
    return settings(data).model_copy(update={"model": model} if model else {})
