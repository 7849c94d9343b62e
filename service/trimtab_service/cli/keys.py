"""`trimtab keys`."""

import json
from typing import Annotated

import typer

from trimtab_service.cli.options import AsJson, Data, FilterJson, parsed, store
from trimtab_service.cli.output import notices, print_json, print_table, results

app = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)


@app.command()
def create(
    role: Annotated[str, typer.Option(help="search, write or admin.")],
    collection: Annotated[list[str] | None, typer.Option("--collection", "-c", help="Open only these.")] = None,
    filter: FilterJson = None,
    note: str = "",
    data: Data = None,
) -> None:
    """Print a new key. From then on, every request needs one."""
    from trimtab.inputs import validated
    from trimtab.keys import Key, create_key

    fields = {"role": role, "collections": collection or [], "filter": parsed(filter, "--filter"), "note": note}
    key = validated(Key, fields)
    with store(data) as kept:
        results.print(create_key(kept, key), soft_wrap=True)
    notices.print(f"That is key {key.id}. Keep it now: it can't be shown again.")


@app.command("list")
def list_keys(as_json: AsJson = False, data: Data = None) -> None:
    """List the keys, without their secrets."""
    from trimtab.keys import load_keys

    with store(data) as kept:
        keys = list(load_keys(kept).values())
    if as_json:
        return print_json({"keys": keys})
    rows = ((k.id, k.role, k.collections or "all", json.dumps(k.filter) if k.filter else "", k.note) for k in keys)
    return print_table(("Id", "Role", "Collections", "Filter", "Note"), rows)


@app.command()
def revoke(id: str, data: Data = None) -> None:
    """Revoke a key. Running servers refuse it within a second."""
    from trimtab.keys import revoke_key

    with store(data) as kept:
        revoke_key(kept, id)
    results.print(f"Key {id} revoked.")
