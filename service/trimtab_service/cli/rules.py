"""`trimtab rules`."""

from pathlib import Path
from typing import Annotated

import typer

from trimtab.errors import InvalidInput
from trimtab_service.cli.correct import print_edits, print_effect
from trimtab_service.cli.options import AsJson, Author, Data, OptionalCollection, opened_in, parsed
from trimtab_service.cli.output import print_json, print_table, progress_bars, results

app = typer.Typer()
All = Annotated[bool, typer.Option("--all", help="Every rule of the collection at once.")]
Id = Annotated[str | None, typer.Argument(help="A rule's id.")]


@app.callback(invoke_without_command=True)
def rules(
    context: typer.Context, collection: OptionalCollection = None, as_json: AsJson = False, data: Data = None
) -> None:
    """List, change, export and import rules."""
    if context.invoked_subcommand is None:
        list_rules(context, collection=collection, as_json=as_json, data=data)


@app.command("list")
def list_rules(
    context: typer.Context,
    words: Annotated[str, typer.Argument(help="Only those with this in their query, note or author.")] = "",
    collection: OptionalCollection = None,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """List the rules."""
    with opened_in(context, collection, data) as target:
        (found, total), paused = target.rules.find(words), target.info().rules_paused
    if as_json:
        return print_json({"rules": found, "total": total})
    rows = (
        (
            r.id,
            r.state,
            r.scope,
            r.firings,
            r.query or r.concept or "",
            ", ".join(map(str, r.prefer)),
            ", ".join(map(str, r.avoid)),
        )
        for r in found
    )
    print_table(("Id", "State", "Scope", "Fired", "Query", "Prefer", "Avoid"), rows)
    return results.print(f"Rules: {total}{', all paused' if paused else ''}.")


@app.command()
def show(
    context: typer.Context,
    id: str,
    collection: OptionalCollection = None,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Show one rule."""
    with opened_in(context, collection, data) as target:
        rule = target.rules.get(id)
    if as_json:
        return print_json(rule)
    fields = rule.model_dump(mode="json", exclude={"edits", "unnamed", "passages"})
    print_table(("Field", "Value"), ((name, value) for name, value in fields.items() if value))
    return print_edits(rule)


@app.command()
def edit(
    context: typer.Context,
    id: str,
    changes: Annotated[str, typer.Argument(help='The fields to replace, such as \'{"scope": "exact"}\'.')],
    collection: OptionalCollection = None,
    data: Data = None,
) -> None:
    """Change a rule."""
    if not isinstance(fields := parsed(changes, "CHANGES"), dict):
        raise InvalidInput("CHANGES must be a JSON object.")
    with opened_in(context, collection, data) as target:
        print_effect(target.rules.update(id, fields))


@app.command()
def delete(
    context: typer.Context,
    id: str,
    collection: OptionalCollection = None,
    author: Author = "",
    data: Data = None,
) -> None:
    """Delete a rule. `undo` brings it back."""
    with opened_in(context, collection, data) as target:
        target.rules.delete(id, author)
    results.print(f"Rule {id} deleted.")


@app.command("resume", help="Let a rule, or all, fire again.")
@app.command("pause", help="Stop a rule, or all, from firing.")
def pause(
    context: typer.Context,
    id: Id = None,
    everything: All = False,
    collection: OptionalCollection = None,
    data: Data = None,
) -> None:
    if bool(id) == everything:
        raise InvalidInput("Give a rule's id, or --all.")
    paused = context.info_name == "pause"
    with opened_in(context, collection, data) as target:
        if id:
            target.rules.update(id, {"paused": paused})
        else:
            target.rules.pause_all(paused)
    results.print(f"{f'Rule {id}' if id else 'All rules'} {'paused' if paused else 'resumed'}.")


@app.command()
def history(
    context: typer.Context,
    id: Id = None,
    collection: OptionalCollection = None,
    limit: int = 50,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Show the audit log, the newest first."""
    with opened_in(context, collection, data) as target:
        events = target.rules.history(id, limit=limit)
    if as_json:
        return print_json({"events": events})
    rows = (
        (
            e.id,
            f"{e.time:%Y-%m-%d %H:%M:%S}",
            e.rule or "",
            e.action,
            e.author,
            getattr(e.after or e.before, "query", "") or "",
        )
        for e in events
    )
    return print_table(("Event", "Time (UTC)", "Id", "Action", "Author", "Query"), rows)


@app.command()
def undo(
    context: typer.Context,
    event: int,
    collection: OptionalCollection = None,
    author: Author = "",
    data: Data = None,
) -> None:
    """Put a rule back as it was before an event of the audit log."""
    with opened_in(context, collection, data) as target:
        done = target.rules.undo(event, author)
    results.print(f"Event {event} undone: rule {done.rule} is {'as it was before' if done.after else 'deleted'}.")


@app.command()
def export(context: typer.Context, collection: OptionalCollection = None, data: Data = None) -> None:
    """Print every rule's intent, as a file fit for git."""
    with opened_in(context, collection, data) as target:
        print_json(target.rules.export(), exclude_defaults=True)


@app.command("import")
def import_rules(context: typer.Context, file: Path, collection: OptionalCollection = None, data: Data = None) -> None:
    """Create or replace the rules in a file from `export` or `mine`."""
    from trimtab.inputs import validated
    from trimtab.rules.authoring import RuleFile
    from trimtab_indexer.reading import read_text

    content = validated(RuleFile, parsed(read_text(file), str(file)))
    with opened_in(context, collection, data) as target, progress_bars() as progress:
        counts = target.rules.load(content, progress)
    results.print(f"{counts.created} created, {counts.changed} changed, {counts.unchanged} unchanged.")
    if counts.suspended:
        results.print(f"These can't be met here, and are suspended: {', '.join(counts.suspended)}")


@app.command()
def guards(context: typer.Context, file: Path, collection: OptionalCollection = None, data: Data = None) -> None:
    """Set the queries that every new rule is checked against: one a line, or BEIR's queries.jsonl."""
    from trimtab_indexer.reading import read_queries

    queries = list(read_queries(file).values())
    with opened_in(context, collection, data) as target:
        results.print(f"Guard queries: {target.traffic.set_guards(queries)}.")
