"""`trimtab index`."""

from pathlib import Path
from typing import Annotated

import typer

from trimtab.errors import InvalidInput
from trimtab_service.cli.options import AsJson, CollectionName, Data, Model, settings
from trimtab_service.cli.output import notices, print_json, progress_bars, results

SAMPLE = Path(__file__).parents[1] / "sample.jsonl"


def index(
    collection: CollectionName,
    paths: Annotated[list[Path] | None, typer.Argument(help="JSONL files, gzipped or not, or BEIR folders.")] = None,
    model: Model = None,
    sample: Annotated[bool, typer.Option("--sample", help="Index the bundled, model-written sample.")] = False,
    sae: Annotated[str | None, typer.Option(help="A pretrained autoencoder to use, in place of learning.")] = None,
    learn: Annotated[bool, typer.Option(help="Learn concepts when they are due.")] = True,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Add or replace documents, and learn their concepts."""
    from trimtab import Trimtab
    from trimtab_indexer import learning
    from trimtab_indexer.indexing import index_files

    if not paths and not sample:
        raise InvalidInput("Give the files or folders to index, or --sample.")
    with Trimtab(settings(data)) as trimtab, progress_bars() as progress:
        target, counts = index_files(trimtab, collection, [*(paths or []), *[SAMPLE] * sample], model, progress)
        with learning.learning_lock(target):
            if sae:
                learning.load_concepts(target, sae, trimtab.settings.threads, progress)
            elif learn and learning.learning_is_due(target):
                learning.learn_concepts(target, trimtab.settings.threads, progress)
        info = target.info()
    if learn and not info.concepts:
        notices.print(f"Concepts are learned from {learning.MIN_PASSAGES} passages up. Search and rules work without.")
    if as_json:
        print_json({**dict(counts), "collection": info})
    else:
        results.print(
            f"{counts.added:,} added, {counts.replaced:,} replaced, {counts.unchanged:,} unchanged. '{info.name}' "
            f"has {info.documents:,} documents, {info.passages:,} passages and {info.concepts:,} concepts."
        )
