"""`trimtab search`."""

from typing import TYPE_CHECKING, Annotated

import typer

from trimtab_service.cli.options import AsJson, Data, FilterJson, OptionalCollection, opened, parsed
from trimtab_service.cli.output import one_line, passage, print_json, print_table, results

if TYPE_CHECKING:
    from trimtab.search import Hit

PARTS = 3  # concepts shown for each hit


def search(
    query: str,
    collection: OptionalCollection = None,
    k: Annotated[int, typer.Option("-k", help="How many hits.")] = 10,
    filter: FilterJson = None,
    toward: Annotated[list[str] | None, typer.Option(help="Steer toward a phrase.")] = None,
    away: Annotated[list[str] | None, typer.Option(help="Steer away from a phrase.")] = None,
    steer: Annotated[str | None, typer.Option(help="A JSON list, as in the HTTP API.")] = None,
    rules: Annotated[bool, typer.Option(help="Apply the collection's rules.")] = True,
    explain: Annotated[bool, typer.Option("--explain", help="Show the concepts behind each score.")] = False,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Search a collection."""
    given = parsed(steer, "--steer") or []
    phrases = [{"text": text, "add": add} for texts, add in ((toward, 1), (away, -1)) for text in texts or []]
    moves = [*(given if isinstance(given, list) else [given]), *phrases]
    with opened(collection, data) as target:
        found = target.search(query, k=k, filter=parsed(filter, "--filter"), steer=moves, rules=rules, explain=explain)
    if as_json:
        return print_json(found)
    rows = (
        (rank, hit.id, f"{hit.score:.3f}", [passage(hit.title, hit.text), *_parts(hit)])
        for rank, hit in enumerate(found.hits, 1)
    )
    print_table(("#", "Id", "Score", "Passage"), rows)
    if not found.hits:
        results.print("No document passes the filter." if filter else "The collection is empty.")
    if found.rules_applied:
        results.print(f"Rules applied: {', '.join(found.rules_applied)}")
    for miss in found.explanation.near_misses if found.explanation else []:
        results.print(one_line(f"Rule {miss.id} ({miss.query}) didn't steer: {miss.reason}."))
    return None


def _parts(hit: "Hit") -> list[str]:
    if not (why := hit.explanation):
        return []
    parts = [(part.score, f"{part.label} ({part.concept})") for part in why.concepts[:PARTS]]
    others = sum(part.score for part in why.concepts[PARTS:])
    rest = f"{others:+.3f} other concepts, {why.unnamed:+.3f} unnamed, {why.baseline:+.3f} baseline"
    changes = [f"rule {id} changed the score by {change:+.3f}" for id, change in why.rules.items()]
    return [*(f"{score:+.3f} {name}" for score, name in parts), rest, *changes]
