"""The options that commands share, and opening what they name."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from trimtab.errors import InvalidInput, NotFound

if TYPE_CHECKING:
    from trimtab import Collection, Settings
    from trimtab.store.database import Store

Data = Annotated[Path | None, typer.Option("--data", help="The data folder.", show_default="trimtab-data")]
CollectionName = Annotated[str, typer.Option("--collection", "-c", help="The collection's name.")]
OptionalCollection = Annotated[str | None, typer.Option("--collection", "-c", help="The collection's name.")]
Model = Annotated[str | None, typer.Option(help="A Hugging Face name or a folder.", show_default="Nomic Embed")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]
FilterJson = Annotated[str | None, typer.Option("--filter", help='On metadata, such as \'{"lang": "en"}\'.')]
Author = Annotated[str, typer.Option(help="Who is doing this, for the audit log.")]


def settings(data: Path | None) -> "Settings":
    from pydantic import ValidationError

    from trimtab import Settings
    from trimtab.inputs import describe

    try:
        return Settings(data=data) if data else Settings()
    except ValidationError as error:
        raise InvalidInput(f"A TRIMTAB_ variable is invalid: {describe(error)}") from None


def store(data: Path | None) -> AbstractContextManager["Store"]:
    from trimtab.store.database import Store

    chosen = settings(data)
    return closing(Store(chosen.data, chosen.database_url))


@contextmanager
def opened(name: str | None, data: Path | None) -> Iterator["Collection"]:
    """An existing collection. With no name, the only one that there is."""
    from trimtab import Trimtab
    from trimtab.store.database import FILE

    chosen = settings(data)
    if not chosen.database_url and not (chosen.data / FILE).exists():
        which = f"'{name}'" if name else "yet"
        raise NotFound(f"There is no collection {which} in '{chosen.data}'. Run 'trimtab index', or set --data.")
    with Trimtab(chosen) as trimtab:
        names = [name] if name else trimtab.names()
        if len(names) != 1:
            raise InvalidInput(f"Choose a collection with --collection: {', '.join(names) or 'there is none yet'}.")
        yield trimtab.collection(names[0])


def opened_in(context: typer.Context, name: str | None, data: Path | None) -> AbstractContextManager["Collection"]:
    """`opened`, for a subcommand, whose options may also have come before its name."""
    outer = context.parent.params if context.parent else {}
    return opened(name or outer.get("collection"), data or outer.get("data"))


def parsed(text: str | None, option: str) -> Any:
    from trimtab.inputs import parse_json

    return parse_json(text, option)
