"""`trimtab bench`."""

import random
import sys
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
FEWEST = 20


def bench(
    folder: Annotated[Path | None, typer.Argument(help="A BEIR folder.", show_default="the bundled sample")] = None,
    model: Model = None,
    texts: Annotated[int, typer.Option(min=FEWEST, help="How many passages and queries to compare on.")] = 200,
    size: Annotated[
        list[int] | None, typer.Option(min=100, help="Instead, time each route at this many passages.")
    ] = None,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Time a real server beside sentence-transformers. It uses a temporary data folder, never yours."""
    from trimtab.encoder import load_encoder
    from trimtab_evaluation.speed.comparison import compare
    from trimtab_evaluation.speed.scale import time_routes
    from trimtab_indexer.judgements import beir_file, read_corpus
    from trimtab_indexer.reading import read_documents, read_queries

    documents = read_corpus(folder) if folder else [document for _, document in read_documents(SAMPLE)]
    asked = read_queries(beir_file(folder, "queries.jsonl")).values() if folder else (d.title for d in documents)
    queries, rng = list(dict.fromkeys(asked)), random.Random(0)
    if min(len(documents), len(queries)) < FEWEST:
        raise InvalidInput(f"A benchmark takes at least {FEWEST} documents and {FEWEST} different queries.")
    rng.shuffle(queries)
    with measured(model, None, data) as subject, TemporaryDirectory(prefix="trimtab-bench-") as scratch:
        settings = subject.settings.model_copy(update={"data": Path(scratch), "model": subject.encoder.identity.model})
        if size:
            columns = {
                f"ms at {n:,}": time_routes(
                    COMMAND, settings.model_copy(update={"data": Path(scratch, str(n))}), subject, documents, queries, n
                )
                for n in dict.fromkeys(size)
            }
            tasks = next(iter(columns.values()))
            tables = {
                "routes": [{"task": task, **{name: times[task] for name, times in columns.items()}} for task in tasks]
            }
        else:
            some, uncached = rng.sample(documents, min(texts, len(documents))), load_encoder(settings.model, settings)
            speed, fidelity = compare(COMMAND, settings, uncached, some, queries[:texts], subject.progress)
            tables = {"speed": speed, "fidelity": fidelity}
    if as_json:
        print_json(tables)
    for title, rows in () if as_json else tables.items():
        print_rows(rows, title=title.capitalize())
