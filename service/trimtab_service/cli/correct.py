"""`trimtab correct`."""

from itertools import zip_longest
from typing import TYPE_CHECKING, Annotated

import typer

from trimtab_service.cli.options import AsJson, Author, Data, FilterJson, OptionalCollection, opened, parsed
from trimtab_service.cli.output import one_line, passage, print_json, print_table, results

if TYPE_CHECKING:
    from trimtab.rules.authoring import Saved
    from trimtab.rules.rule import RuleInfo

Several = list[str] | None


def correct(
    query: str,
    collection: OptionalCollection = None,
    prefer: Annotated[Several, typer.Option(metavar="ID", help="A document that should rank high.")] = None,
    avoid: Annotated[Several, typer.Option(metavar="ID", help="A document that shouldn't.")] = None,
    prefer_text: Annotated[Several, typer.Option(help="A text like the results that you want.")] = None,
    avoid_text: Annotated[Several, typer.Option(help="A text like those that you don't.")] = None,
    pin: Annotated[Several, typer.Option(metavar="ID", help="A document that always comes first.")] = None,
    hide: Annotated[Several, typer.Option(metavar="ID", help="A document that never comes.")] = None,
    within: Annotated[int | None, typer.Option(help="The size of the top that counts.", show_default="5")] = None,
    scope: Annotated[
        str | None, typer.Option(help="similar, exact, concept or global.", show_default="similar")
    ] = None,
    concept: Annotated[str | None, typer.Option(help="What fires a rule of scope concept.")] = None,
    filter: FilterJson = None,
    also_fire_for: Annotated[Several, typer.Option(metavar="QUERY")] = None,
    never_fire_for: Annotated[Several, typer.Option(metavar="QUERY")] = None,
    method: Annotated[str | None, typer.Option(help="concepts or paper.", show_default="concepts")] = None,
    strength: Annotated[float | None, typer.Option(help="Override the strength that is picked.")] = None,
    priority: int | None = None,
    expires_at: Annotated[str | None, typer.Option(help="Such as 2030-01-31T00:00:00Z.")] = None,
    note: str | None = None,
    author: Author = "",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the effect, and store nothing.")] = False,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Make a rule from "for this query, that one, not this one"."""
    fields = {
        "prefer": [*(prefer or []), *({"text": text} for text in prefer_text or [])],
        "avoid": [*(avoid or []), *({"text": text} for text in avoid_text or [])],
        "pin": pin,
        "hide": hide,
        "within": within,
        "scope": scope,
        "concept": concept,
        "filter": parsed(filter, "--filter"),
        "also_fire_for": also_fire_for,
        "never_fire_for": never_fire_for,
        "method": method,
        "strength": strength,
        "priority": priority,
        "expires_at": expires_at,
        "note": note,
        "author": author or None,
    }
    with opened(collection, data) as target:
        saved = target.correct(query, dry_run=dry_run, **{k: v for k, v in fields.items() if v is not None})
    if as_json:
        return print_json(saved)
    print_effect(saved)
    verb = "refined" if saved.refined else "saved"
    return results.print("Dry run: nothing was stored." if dry_run else f"Rule {saved.id} {verb}.", style="bold")


def print_edits(rule: "RuleInfo") -> None:
    from trimtab.concepts.catalogue import Edit

    rows = [
        (
            edit.concept,
            f"{edit.add:+.2f}" if edit.add else "",
            f"×{edit.scale:.2f}" if edit.scale != 1 else "",
            edit.label,
        )
        if isinstance(edit, Edit)
        else ("", f"{edit.add:+.2f}", "", f"the phrase '{edit.text}'")
        for edit in rule.edits
    ]
    if rows:
        print_table(("Id", "Add", "Scale", "Concept"), rows, f"Edits ({rule.unnamed:.0%} of the move is unnamed)")
    elif rule.unnamed:
        results.print("No concept names this move yet. It will be solved again when concepts are learned.")


def print_effect(saved: "Saved") -> None:
    report = saved.report
    rows = (
        (rank, old.id if old else "", new.id if new else "", passage(new.title, new.text, 70) if new else "")
        for rank, (old, new) in enumerate(zip_longest(report.before, report.after), 1)
    )
    print_table(("#", "Before", "After", "Passage"), rows, "Ranking")
    print_edits(saved)
    for target in report.targets:
        results.print(one_line(f"{target.id}: rank {target.before or 'none'} -> {target.after or 'none'}"))
    results.print(f"{len(report.affected)} of {report.checked} other known queries change.")
    for other in report.affected[:10]:
        results.print(f"  {one_line(other.query, 100)} ({len(other.entered)} new in its top 10)")
