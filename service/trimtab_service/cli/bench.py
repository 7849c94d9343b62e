"""`trimtab bench`."""

import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from trimtab.errors import InvalidInput
from trimtab_service.cli.evaluate.options import measured, print_rows
from trimtab_service.cli.index import SAMPLE
from trimtab_service.cli.options import AsJson, Data, Model
from trimtab_service.cli.output import print_json

COMMAND = (sys.executable, "-m", "trimtab_service")
SMALL, LARGE, MILLION = 1000, 100_000, 1_000_000


class Part(StrEnum):
    search = "search"
    clients = "clients"
    ingest = "ingest"
    start = "start"
    fidelity = "fidelity"
    rules = "rules"
    routes = "routes"
    commands = "commands"
    million = "million"
    memory = "memory"


BESIDE_PEERS = (Part.search, Part.clients, Part.ingest, Part.start)


def bench(
    folder: Annotated[Path | None, typer.Argument(help="A BEIR folder.", show_default="the bundled sample")] = None,
    part: Annotated[
        list[Part] | None, typer.Option(help="What to measure. Repeat it for more.", show_default="the first four")
    ] = None,
    peer: Annotated[
        list[str] | None, typer.Option(help="Such as plain, onnx, txtai or infinity-bf16.", show_default="all")
    ] = None,
    model: Model = None,
    texts: Annotated[int, typer.Option(min=16, max=500, help="How many passages and queries to time.")] = 200,
    rules: Annotated[int, typer.Option(min=1, help="How many rules a search is matched against.")] = 10_000,
    size: Annotated[
        list[int] | None, typer.Option(min=100, help="Passages, for the last four parts.", show_default=False)
    ] = None,
    keep: Annotated[
        Path | None, typer.Option(file_okay=False, help="Keep the collections of million and memory here, for reuse.")
    ] = None,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Time a real server beside its peers. It uses a temporary data folder, never yours.

    txtai and Infinity are installed on first use, each into a virtual environment in the cache folder.
    """
    from trimtab_evaluation.speed.commands import time_commands
    from trimtab_evaluation.speed.comparison import compare
    from trimtab_evaluation.speed.fidelity import check_encoder
    from trimtab_evaluation.speed.footprint import measure_memory
    from trimtab_evaluation.speed.material import Material
    from trimtab_evaluation.speed.million import time_million
    from trimtab_evaluation.speed.overhead import time_rules
    from trimtab_evaluation.speed.peers.setups import PEERS
    from trimtab_evaluation.speed.routes import time_routes
    from trimtab_evaluation.speed.sized import by_size
    from trimtab_evaluation.speed.stand import Tables
    from trimtab_indexer.judgements import beir_file, read_corpus
    from trimtab_indexer.reading import read_documents, read_queries

    parts, peers = set(part or BESIDE_PEERS), list(dict.fromkeys(peer or []))
    if unknown := [name for name in peers if name not in PEERS]:
        raise InvalidInput(f"There is no peer '{unknown[0]}'. Choose from {', '.join(PEERS)}.")
    documents = read_corpus(folder) if folder else [document for _, document in read_documents(SAMPLE)]
    asked = read_queries(beir_file(folder, "queries.jsonl")).values() if folder else (d.title for d in documents)
    tables: Tables = {}
    with measured(model, None, data) as subject, TemporaryDirectory(prefix="trimtab-bench-") as scratch:
        material = Material(COMMAND, subject, Path(scratch), documents, list(asked))
        if compared := parts.intersection(BESIDE_PEERS):
            tables |= compare(material, peers, compared, texts)
        if Part.fidelity in parts:
            tables |= check_encoder(material, texts)
        if Part.rules in parts:
            tables |= time_rules(material, rules, texts)
        if Part.routes in parts:
            timed = partial(time_routes, repeats=texts // 16, many=texts // 2)
            tables["routes"] = by_size(material, size or (SMALL, LARGE), keep, timed)
        if Part.commands in parts:
            tables["commands"] = by_size(
                material, size or (SMALL, LARGE), keep, partial(time_commands, many=texts // 2)
            )
        if Part.million in parts:
            tables |= time_million(material, size or (LARGE, MILLION), keep, texts)
        if Part.memory in parts:
            tables["memory"] = measure_memory(material, max(size or [MILLION]), keep, texts // 4)
    if as_json:
        print_json(tables)
    for title, rows in () if as_json else tables.items():
        if rows:
            print_rows(
                [{key: _as_rounded(value) for key, value in row.items()} for row in rows], title=title.capitalize()
            )


def _as_rounded(value: object) -> object:
    """Figures come rounded as suits them, which for a cosine is more places than a table would give."""
    return f"{value:,}" if isinstance(value, float) else value
