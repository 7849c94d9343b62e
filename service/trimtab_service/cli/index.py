"""`trimtab index`."""

import sys
from collections import defaultdict
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from trimtab.errors import InvalidInput
from trimtab_service.cli.options import AsJson, CollectionName, Data, Model, settings
from trimtab_service.cli.output import notices, one_line, print_json, progress_bars, results

if TYPE_CHECKING:
    from trimtab import Settings
    from trimtab_indexer.indexing import Adder
    from trimtab_indexer.pruning import Pruning

SAMPLE = Path(__file__).parents[1] / "sample.jsonl"
NAMED = 5  # files or ids in a notice


def _reading(help: str, *names: str) -> Any:
    return typer.Option(*names, help=help, rich_help_panel="Reading", show_default=False)


def index(
    collection: CollectionName,
    paths: Annotated[
        list[Path] | None,
        typer.Argument(help="Files and folders: JSONL, JSON, CSV, TSV, Parquet, text, Markdown, HTML, PDF, BEIR."),
    ] = None,
    model: Model = None,
    sample: Annotated[bool, typer.Option("--sample", help="Index the bundled, model-written sample.")] = False,
    sae: Annotated[str | None, typer.Option(help="A pretrained autoencoder to use, in place of learning.")] = None,
    learn: Annotated[bool, typer.Option(help="Learn concepts when they are due.")] = True,
    prune: Annotated[bool, typer.Option("--prune", help="Remove the documents that are gone from PATHS.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Prune without asking, however much it is.")] = False,
    ray: Annotated[bool, typer.Option("--ray", help="Embed on the Ray cluster that this machine is in.")] = False,
    id_column: Annotated[str | None, _reading("The column of ids.")] = None,
    text_column: Annotated[list[str] | None, _reading("The column of texts. Repeat it to join several.")] = None,
    title_column: Annotated[str | None, _reading("The column of titles.")] = None,
    vector_column: Annotated[str | None, _reading("A column of this model's vectors.")] = None,
    string_column: Annotated[list[str] | None, _reading("A CSV column to keep as text. Repeatable.")] = None,
    header: Annotated[str | None, _reading("The columns of a CSV file that names none: id,title,text.")] = None,
    decimal: Annotated[Literal[".", ","] | None, _reading("The decimal mark in CSV files.")] = None,
    make_ids: Annotated[bool, _reading("Make each row's id from its content.", "--make-ids")] = False,
    skip_blank: Annotated[bool, _reading("Leave out rows with no text or title.", "--skip-blank")] = False,
    encoding: Annotated[str, _reading("The files' encoding, if it isn't UTF-8.")] = "utf-8",
    root: Annotated[Path | None, _reading("Make the ids of whole files relative to this folder.")] = None,
    exclude: Annotated[list[str] | None, _reading("Files or folders to skip, such as '*.json'. Repeatable.")] = None,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Add or replace documents, and learn their concepts."""
    from trimtab import Trimtab
    from trimtab_indexer import learning
    from trimtab_indexer.indexing import Import
    from trimtab_indexer.pruning import plan_pruning
    from trimtab_indexer.reading import Layout

    if not paths and not sample:
        raise InvalidInput("Give the files or folders to index, or --sample.")
    layout = Layout(
        id_column=id_column,
        text_columns=tuple(text_column or ()),
        title_column=title_column,
        vector_column=vector_column,
        string_columns=tuple(string_column or ()),
        header=tuple(name.strip() for name in header.split(",")) if header else (),
        decimal=decimal,
        make_ids=make_ids,
        skip_blank=skip_blank,
        encoding=encoding,
        root=root,
    )
    paths = [*(paths or []), *[SAMPLE] * sample]
    chosen = settings(data)
    with _adder(chosen, ray) as add, Trimtab(chosen) as trimtab, Import(trimtab, paths, exclude or ()) as found:
        with progress_bars() as progress:
            found.read(layout, progress)
        _report(found.skipped)
        pruning = None
        if prune and collection in trimtab.names():
            pruning = plan_pruning(trimtab.collection(collection), found)
            if pruning.is_much and not yes:
                _confirm(pruning)
        with progress_bars() as progress:
            target, counts = found.write(collection, model, progress, add)
            removed = pruning.apply(target) if pruning else 0
            target.view.settle(progress)
            with learning.learning_lock(target):
                if sae:
                    learning.load_concepts(target, sae, trimtab.settings.threads, progress)
                elif learn and learning.learning_is_due(target):
                    learning.learn_concepts(target, trimtab.settings.threads, progress)
        info = target.info()
    if learn and not info.concepts:
        notices.print(f"Concepts are learned from {learning.MIN_PASSAGES} passages up. Search and rules work without.")
    if as_json:
        skipped = {typer.format_filename(path): reason for path, reason in found.skipped.items()}
        print_json({**dict(counts), "removed": removed, "skipped": skipped, "collection": info})
    else:
        results.print(
            f"{counts.added:,} added, {counts.replaced:,} replaced, {counts.unchanged:,} unchanged"
            f"{f', {removed:,} removed' * prune}. '{info.name}' "
            f"has {info.documents:,} documents, {info.passages:,} passages and {info.concepts:,} concepts."
        )


def _adder(chosen: "Settings", ray: bool) -> AbstractContextManager["Adder"]:
    from trimtab_indexer.indexing import add_here

    if not ray:
        return nullcontext(add_here)
    from trimtab_indexer.spreading import on_ray

    return on_ray(chosen)


def _report(skipped: dict[Path, str]) -> None:
    by_reason = defaultdict(list)
    for path, reason in skipped.items():
        by_reason[reason].append(typer.format_filename(path))
    for reason, paths in by_reason.items():
        notices.print(f"Skipped ({reason}): {_some(paths)}", style="yellow")


def _confirm(pruning: "Pruning") -> None:
    what = (
        f"--prune would remove {len(pruning.gone):,} of the {pruning.held:,} documents that came from these paths: "
        f"{_some(list(pruning.gone))}."
    )
    if not sys.stdin.isatty():
        raise InvalidInput(f"{what} Nothing was changed. If that is meant, add --yes.")
    if not typer.confirm(f"{what} Go on?", err=True):
        raise InvalidInput("Nothing was changed.")


def _some(names: list[str]) -> str:
    more = f" and {len(names) - NAMED:,} more" if len(names) > NAMED else ""
    return one_line(", ".join(names[:NAMED])) + more
