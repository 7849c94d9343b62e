"""Replay a live collection's rules and judged queries. Nothing is written, and no search is counted."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Literal

from matplotlib.figure import Figure

from trimtab import Collection
from trimtab.errors import Conflict, InvalidInput, Unsatisfiable
from trimtab.filters import NO_FILTER, Filter
from trimtab.progress import Progress, silent
from trimtab.rules.book import Rulebook
from trimtab.rules.fitting import pose
from trimtab.rules.rule import Rule, trigger_texts
from trimtab.view import View
from trimtab_evaluation.reports import Section
from trimtab_indexer.judgements import Judged
from trimtab_indexer.relevance import TOP, ndcg

Verdict = Literal["holds", "broken", "skipped"]


@dataclass(frozen=True)
class RuleCheck:
    id: str
    query: str | None
    verdict: Verdict
    reason: str = ""


@dataclass(frozen=True)
class QueryCheck:
    id: str
    query: str
    rules_off: float  # nDCG@10
    rules_on: float
    fired: list[str]
    regressed: bool


@dataclass(frozen=True)
class Replay:
    collection: str
    tolerance: float
    regressions: int
    rules: list[RuleCheck]
    queries: list[QueryCheck]


def replay(
    collection: Collection,
    judged: Sequence[Judged],
    tolerance: float,
    filter: Filter = NO_FILTER,
    progress: Progress = silent,
) -> Replay:
    """A regression is a rule that doesn't hold, or a query that rules cost more than `tolerance` in nDCG@10."""
    view = collection.view
    book = view.catch_up()
    if judged and not any(id in view.index for query in judged for id in query.grades):
        raise InvalidInput(f"None of the judged documents is in '{collection.name}'. Use its ids in the qrels.")
    rules, queries = [], []
    for count, rule in enumerate(sorted(book.rules.values(), key=lambda rule: rule.record.created_at), 1):
        rules.append(RuleCheck(rule.id, rule.intent.query, *_verdict(view, book, rule)))
        progress("Replaying rules", count, len(book.rules))
    for count, (id, query, grades) in enumerate(judged, 1):
        x = view.encoder.queries([query])[0]
        off, on = (
            ndcg([match.document for match in ranking], grades)
            for ranking in (view.rank(x, TOP, filter), view.rank_by_rules(book, query, x, TOP, filter))
        )
        fired = [rule.id for rule in book.select(query, x, filter).fired]
        queries.append(QueryCheck(id, query, off, on, fired, off - on > tolerance))
        progress("Replaying judged queries", count, len(judged))
    regressions = sum(check.verdict == "broken" for check in rules) + sum(check.regressed for check in queries)
    return Replay(collection.name, tolerance, regressions, rules, queries)


def replay_report(result: Replay) -> list[Section]:
    """What needs attention comes first in each table."""
    counts = {name: sum(check.verdict == name for check in result.rules) for name in ("broken", "skipped", "holds")}
    checks = sorted(result.rules, key=lambda check: list(counts).index(check.verdict))
    text = f"Holding: {counts['holds']:,}. Broken: {counts['broken']:,}. Skipped: {counts['skipped']:,}."
    sections = [Section("Rules", text, [asdict(check) for check in checks], _verdict_plot(counts))]
    if queries := result.queries:
        fired = sorted((check for check in queries if check.fired), key=lambda check: check.rules_on - check.rules_off)
        text = (
            f"Mean nDCG@10 of {len(queries):,} queries: {fmean(check.rules_off for check in queries):.3f} with rules "
            f"off, {fmean(check.rules_on for check in queries):.3f} with rules on. Rules fired on {len(fired):,}, "
            f"and {sum(check.regressed for check in queries):,} lost more than {result.tolerance:g}."
        )
        sections.append(Section("Judged queries", text, [asdict(check) for check in fired], _ndcg_plot(queries)))
    return sections


def _verdict(view: View, book: Rulebook, rule: Rule) -> tuple[Verdict, str]:
    if book.paused:
        return "skipped", "all rules are paused"
    if rule.state in ("paused", "expired"):
        return "skipped", f"it is {rule.state}"
    if rule.solution.suspended:
        return "broken", f"it is suspended: {rule.solution.suspended}"
    if not rule.intent.query:
        return "skipped", "it has no query to replay"
    try:
        fault = next(_faults(view, book, rule), None)
    except (Unsatisfiable, Conflict) as error:
        fault = str(error)
    return ("broken", fault) if fault else ("holds", "")


def _faults(view: View, book: Rulebook, rule: Rule) -> Iterator[str]:
    intent, queries = rule.intent, trigger_texts(rule.intent)
    vectors = view.encoder.queries(queries)  # afresh, as a search would: the runtime may have changed
    for query, x in zip(queries, vectors, strict=True):
        selection = book.select(query, x, rule.filter)
        if rule not in (selection.steering if rule.steers else selection.fired):
            yield f"it doesn't fire for '{query}': {selection.missed.get(rule.id, 'that is outside its scope')}"
    selection = book.select(queries[0], vectors[0], rule.filter)
    for id in intent.pin:
        if id not in selection.pinned or not view.index.passages(id, vectors[0], view.allowed(rule.filter)):
            yield f"the pinned document '{id}' is gone, hidden or outside the filter"
    if rule.solved:
        _, problem = pose(view, book, Rule(rule.record, {**rule.vectors, "triggers": vectors}))
        if len(problem.liked) < len(intent.prefer):
            yield "a preferred passage is no longer in the collection"
        if not problem.met(book.steering(problem.x, [rule])):
            yield "the preferred and avoided passages are not where it asks for them"


def _verdict_plot(counts: dict[str, int]) -> Figure:
    figure = Figure(figsize=(6, 1.3))
    axes = figure.subplots()
    axes.bar_label(axes.barh(list(counts), list(counts.values()), color=["tab:red", "tab:gray", "tab:blue"]), padding=3)
    axes.set_xticks([])
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    return figure


def _ndcg_plot(queries: Sequence[QueryCheck]) -> Figure:
    figure = Figure(figsize=(4, 4))
    axes = figure.subplots()
    axes.axline((0, 0), slope=1, color="tab:gray", linewidth=0.5)
    colours = ["tab:red" if check.regressed else "tab:blue" for check in queries]
    axes.scatter([check.rules_off for check in queries], [check.rules_on for check in queries], s=14, c=colours)
    axes.set(xlabel="nDCG@10, rules off", ylabel="nDCG@10, rules on", xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    return figure
