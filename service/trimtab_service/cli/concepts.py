"""`trimtab concepts`."""

from typing import Annotated

import typer

from trimtab_service.cli.options import AsJson, Data, OptionalCollection, opened_in, settings
from trimtab_service.cli.output import one_line, passage, print_json, print_table, progress_bars, results

app = typer.Typer()
Count = Annotated[int, typer.Option("-n", min=1, help="How many.")]


@app.callback(invoke_without_command=True)
def concepts(
    context: typer.Context,
    collection: OptionalCollection = None,
    query: Annotated[str, typer.Option("--query", "-q", help="Find concepts by label or meaning.")] = "",
    n: Count = 25,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """List, search, rename and learn concepts."""
    if context.invoked_subcommand is None:
        list_concepts(context, query, collection, n, as_json, data)


@app.command("list")
def list_concepts(
    context: typer.Context,
    query: Annotated[str, typer.Argument(help="Find concepts by label or meaning.")] = "",
    collection: OptionalCollection = None,
    n: Count = 25,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """List the most used concepts, or the nearest to a query."""
    with opened_in(context, collection, data) as target:
        found, total = target.concepts.find(query, limit=n)
    if as_json:
        return print_json({"concepts": found, "total": total})
    print_table(("Id", "Passages", "Label"), ((c.id, f"{c.share:.1%}", c.label) for c in found))
    return results.print(f"{len(found)} of {total:,} concepts.")


@app.command()
def show(
    context: typer.Context,
    id: str,
    collection: OptionalCollection = None,
    n: Count = 5,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Show the passages that activate a concept most."""
    with opened_in(context, collection, data) as target:
        concept = target.concepts.get(id, n)
    if as_json:
        return print_json(concept)
    rows = ((e.id, f"{e.activation:.2f}", passage(e.title, e.text)) for e in concept.examples)
    return print_table(("Id", "Activation", "Passage"), rows, one_line(concept.label))


@app.command()
def rename(
    context: typer.Context, id: str, label: str, collection: OptionalCollection = None, data: Data = None
) -> None:
    """Give a concept your own label."""
    with opened_in(context, collection, data) as target:
        results.print(one_line(f"{id} is now '{target.concepts.rename(id, label).label}'."))


@app.command()
def learn(
    context: typer.Context,
    collection: OptionalCollection = None,
    sae: Annotated[str | None, typer.Option(help="Use this pretrained autoencoder: a folder or a hub name.")] = None,
    data: Data = None,
) -> None:
    """Learn concepts afresh, and solve the rules again in them."""
    from trimtab_indexer.learning import learn_concepts, learning_lock, load_concepts

    threads = settings(data).threads
    with opened_in(context, collection, data) as target, learning_lock(target), progress_bars() as progress:
        if sae:
            load_concepts(target, sae, threads, progress)
        else:
            learn_concepts(target, threads, progress)
        info = target.info()
    results.print(f"'{info.name}' has {info.concepts:,} concepts.")
