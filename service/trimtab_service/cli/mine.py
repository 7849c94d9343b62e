"""`trimtab mine`."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from trimtab.errors import Conflict, InvalidInput
from trimtab_service.cli.options import AsJson, Data, OptionalCollection, opened
from trimtab_service.cli.output import notices, print_json, print_table, progress_bars, results

if TYPE_CHECKING:
    from trimtab_indexer.mining import Mined

Repair = Annotated[bool, typer.Option(help="Also propose a rule for each query that is still wrong.")]


def mine(
    source: Annotated[Path, typer.Argument(help="A triplets file, a BEIR folder, or a file in its qrels folder.")],
    collection: OptionalCollection = None,
    split: Annotated[str, typer.Option(help="Which of a BEIR folder's qrels.")] = "train",
    method: Annotated[
        Literal["concepts", "paper"], typer.Option(help="'paper' only scales concepts, by λ and 1/λ.")
    ] = "concepts",
    repair: Repair = True,
    limit: Annotated[int, typer.Option(min=1, help="The most triplets or judged queries to take.")] = 100_000,
    out: Annotated[Path | None, typer.Option(help="Write the proposals here, for 'trimtab rules import'.")] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Store the proposals now.")] = False,
    as_json: AsJson = False,
    data: Data = None,
) -> None:
    """Find false retrievals in judgements, name the concepts behind them, and propose rules."""
    from trimtab.rules.authoring import RuleFile
    from trimtab_indexer import mining
    from trimtab_indexer.judgements import read_qrels, read_triplets
    from trimtab_indexer.mining.cases import from_qrels, from_triplets

    if out and out.exists():
        raise Conflict(f"'{out}' exists already. Give a new file's name.")
    if out and not out.parent.is_dir():
        raise InvalidInput(f"There is no folder '{out.parent}' to write the proposals in.")
    with opened(collection, data) as target, progress_bars() as progress:
        if source.is_dir() or source.parent.name == "qrels":
            judged = read_qrels(source, split)
            evidence, more = from_qrels(target.view, judged[:limit], progress), len(judged) > limit
        else:
            triplets = read_triplets(source)
            evidence, more = from_triplets(target.view, islice(triplets, limit), progress), any(triplets)
        if more:
            notices.print(f"Only the first {limit:,} were taken. Raise --limit for more.")
        mined = mining.mine(target.view, evidence, method, progress, repair=repair)
        proposals = RuleFile(rules=mined.rules)
        if out:
            out.write_text(proposals.model_dump_json(indent=2, exclude_defaults=True) + "\n", encoding="utf-8")
        if apply:
            target.rules.load(proposals, progress)
    if as_json:
        return print_json(mined)
    _print(mined)
    if apply or out:
        return results.print("They are stored." if apply else f"Review {out}, then run: trimtab rules import {out}")
    return results.print("Nothing was stored. Add --out FILE to review them, or --apply.")


def _print(mined: "Mined") -> None:
    rows = ((f.concept, f.false_retrievals, f"{f.weight:.3f}", f.label) for f in mined.features[:10])
    print_table(("Id", "False retrievals", "Weight", "Concept"), rows, "Concepts that favour the wrong passage")
    broad = sum(rule.scope == "concept" for rule in mined.rules)
    results.print(f"{mined.false_retrievals:,} of {mined.pairs:,} judged pairs are false retrievals.")
    if held := mined.held_out:
        lifted = "" if held.with_concept_rules is None else f", {held.with_concept_rules:.4f} with concept rules"
        results.print(
            f"nDCG@10 on {held.queries:,} held-out queries: {held.before:.4f} now, "
            f"{held.with_query_rules:.4f} with the other queries' rules{lifted}."
        )
    results.print(
        f"Proposed: {len(mined.rules) - broad:,} rules for single queries and {broad:,} concept rules. "
        f"They repair {mined.fixed:,} of those known cases and break {mined.broken:,} right ones."
    )
