"""`trimtab eval steering` and `trimtab eval steering-speed`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from trimtab.errors import InvalidInput
from trimtab_service.cli.evaluate.options import REPORTS, Out, announce, print_rows, require_extra
from trimtab_service.cli.options import AsJson, Data, settings
from trimtab_service.cli.output import print_json, progress_bars, results

Tokens = Annotated[int, typer.Option(min=1, max=400, help="The longest answer.")]


def steering(
    concepts: Annotated[Path | None, typer.Option(help="A text file with a concept on each line.")] = None,
    instructions: Annotated[Path | None, typer.Option(help="A text file with an instruction on each line.")] = None,
    each: Annotated[int, typer.Option(min=1, help="How many instructions a concept gets.")] = 3,
    method: Annotated[list[str] | None, typer.Option(help="Run only this method. Repeatable.")] = None,
    add: Annotated[float, typer.Option(min=-100, max=100, help="Our strength.")] = 1,
    tokens: Tokens = 64,
    out: Out = REPORTS,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Judge the language model's steered answers, beside no steering, prompting and difference of means."""
    require_extra()
    from trimtab.generation.settings import ChatSettings
    from trimtab_evaluation.reports import Section, write_report
    from trimtab_evaluation.steering.benchmark import METHODS, run_benchmark, summary
    from trimtab_evaluation.steering.cases import BUNDLED, paired
    from trimtab_evaluation.steering.marks import JUDGES

    if unknown := set(method or ()) - set(METHODS):
        raise InvalidInput(f"There is no method '{min(unknown)}'. Choose from: {', '.join(METHODS)}.")
    chat, methods = ChatSettings.from_environment(), [name for name in METHODS if name in (method or METHODS)]
    cases = paired(_lines(concepts) or BUNDLED["concepts"], _lines(instructions) or BUNDLED["instructions"], each)
    with progress_bars() as progress:
        outcomes, baseline = run_benchmark(settings(data), chat, cases, methods, add, tokens, progress)
    rows, answers = summary(outcomes), [outcome.row() for outcome in outcomes]
    note = f"Model-judged, from 0 to 2: {'; '.join(f'{what} by {judge}' for what, judge in JUDGES.items())}."
    if baseline:
        note += f" Difference of means is at depth {baseline.depth} and strength {baseline.strength}."
    found = {"model": chat.model, "judges": JUDGES, "baseline": baseline and baseline._asdict(), "results": rows}
    if as_json:
        print_json(found)
    else:
        print_rows(rows)
        results.print(note)
    sections = [Section("Results", note, rows), Section("Answers", rows=answers)]
    announce(write_report(out, "steering", f"Steering {chat.model}", sections, found | {"answers": answers}))


def steering_speed(
    tokens: Tokens = 64,
    rounds: Annotated[int, typer.Option(min=1)] = 5,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Time the language model over HTTP, steered and not, beside plain transformers."""
    from trimtab.generation.settings import ChatSettings
    from trimtab_evaluation.steering.speed import measure_speed

    command, chat = [sys.executable, "-m", "trimtab_service"], ChatSettings.from_environment()
    with progress_bars() as progress:
        rates, waits = measure_speed(command, settings(data), chat, tokens, rounds, progress)
    if as_json:
        return print_json({"rates": rates, "waits": waits})
    print_rows(rates)
    return print_rows(waits)


def _lines(file: Path | None) -> list[str]:
    from trimtab_indexer.reading import lines

    found = list(dict.fromkeys(line.strip() for _, line in lines(file))) if file else []
    if file and not found:
        raise InvalidInput(f"{file} is empty. Put one on each line.")
    return found
