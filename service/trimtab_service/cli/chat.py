"""`trimtab chat`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trimtab_service.cli.concepts import Count
from trimtab_service.cli.options import AsJson, Data, OptionalCollection, settings
from trimtab_service.cli.output import notices, one_line, print_json, print_table, progress_bars, results

if TYPE_CHECKING:
    from trimtab import Trimtab
    from trimtab.generation.chat import Chat

app = typer.Typer(help="Steer the language model, and learn its own concepts.", no_args_is_help=True)


@contextmanager
def _opened(data: Path | None) -> Iterator[tuple["Trimtab", "Chat"]]:
    from trimtab import Trimtab
    from trimtab.generation.chat import Chat

    with Trimtab(settings(data)) as trimtab, Chat(trimtab) as chat:
        yield trimtab, chat


@app.command()
def ask(
    message: str,
    toward: Annotated[list[str] | None, typer.Option(help="A phrase to steer by. Repeatable.")] = None,
    concept: Annotated[list[str] | None, typer.Option(help="The id of a concept to steer by. Repeatable.")] = None,
    add: Annotated[float, typer.Option(help="How far: 1 is a clear effect, and a negative value suppresses.")] = 1,
    collection: OptionalCollection = None,
    max_tokens: Annotated[int, typer.Option(min=1)] = 128,
    data: Data = None,
) -> None:
    """Write one answer."""
    from trimtab.concepts.catalogue import Edit, Phrase
    from trimtab.generation.exchange import Order, Piece
    from trimtab.inputs import validated

    phrases = [validated(Phrase, {"text": text, "add": add}) for text in toward or ()]
    edits = [validated(Edit, {"concept": id, "add": add}) for id in concept or ()]
    with _opened(data) as (trimtab, chat):
        aims, _ = chat.aims([*phrases, *edits], trimtab.collection(collection) if collection else None)
        notices.print(f"Loading {chat.settings.model}...", style="dim")
        for event in chat.submit(Order([{"role": "user", "content": message}], aims, max_tokens)):
            if isinstance(event, Piece):
                sys.stdout.write("".join(c for c in event.text if c.isprintable() or c.isspace()))
                sys.stdout.flush()
    results.print()


@app.command()
def learn(
    paths: Annotated[list[Path], typer.Argument(help="Your text: files and folders, as for 'trimtab index'.")],
    sae: Annotated[str | None, typer.Option(help="Name this pretrained autoencoder: a folder or a hub name.")] = None,
    layer: Annotated[int | None, typer.Option(help="The layer whose output is read, counted from 0.")] = None,
    characters: Annotated[int, typer.Option(min=1, help="How much of the text to sample.")] = 400_000,
    data: Data = None,
) -> None:
    """Train and name the model's own concepts, in place of those that it has."""
    from trimtab_indexer.features import learn_features

    with _opened(data) as (trimtab, chat), progress_bars() as progress:
        count = learn_features(trimtab, chat.settings, paths, characters, sae, layer, progress)
    results.print(f"{chat.settings.model} has {count:,} concepts. 'trimtab chat concepts' lists them.")


@app.command()
def concepts(
    query: Annotated[str, typer.Argument(help="Find concepts by label or meaning.")] = "",
    n: Count = 25,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """List the model's most used concepts, or the nearest to a query."""
    with _opened(data) as (_, chat):
        found, total = chat.features.find(query, limit=n)
    if as_json:
        return print_json({"concepts": found, "total": total})
    if not total:
        return results.print(f"{chat.settings.model} has no concepts yet. Run 'trimtab chat learn PATH...'.")
    print_table(("Id", "Snippets", "Label"), ((c.id, f"{c.share:.1%}", c.label) for c in found))
    return results.print(f"{len(found)} of {total:,} concepts.")


@app.command()
def show(id: str, as_json: AsJson = False, data: Data = None) -> None:
    """Show the snippets that activate one of the model's concepts most."""
    with _opened(data) as (_, chat):
        concept = chat.features.get(id)
    if as_json:
        return print_json(concept)
    rows = ((example.id, f"{example.activation:.2f}", example.text) for example in concept.examples)
    return print_table(("Id", "Activation", "Snippet"), rows, one_line(concept.label))
