"""The sections of the corrections and scope reports."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from trimtab_evaluation.corrections.benchmark import Benchmark, Comparison, SetResult
from trimtab_evaluation.corrections.crowd import Crowd
from trimtab_evaluation.corrections.estimates import Estimate, share
from trimtab_evaluation.corrections.methods import NAMED, OURS
from trimtab_evaluation.corrections.scope import Scope
from trimtab_evaluation.corrections.trials import HARM, Carry
from trimtab_evaluation.reports import Section

EXAMPLES = 50  # of each kind of miss; the JSON has them all
_INTERVALS = "In brackets are 95% bootstrap intervals over queries."


def benchmark_summary(benchmark: Benchmark) -> list[Section]:
    sections = [_set_section(result) for result in benchmark.sets]
    if combined := benchmark.combined:
        weights = "Half the weight is on the sets judged by sense and half on the graded ones, where there are both."
        rows = [{"method": method, "nDCG@10": score} for method, score in combined.ndcg.items()]
        sections.append(Section("Combined", f"{weights} {_verdict(combined)}", rows, _ndcg_plot(combined)))
    return sections


def benchmark_report(benchmark: Benchmark) -> list[Section]:
    terms = (
        f"Model: {benchmark.model}. Seed: {benchmark.seed}. {_INTERVALS}\n\n"
        "A case prefers one relevant document and avoids the best-ranked wrong one. It is met when the first is in "
        "the top 5 and the second is not, and fixed when the first outranks the second. nDCG@10 leaves both out. "
        "Carry-over is the share fixed of the rewordings that had the same false retrieval. Harmed is the share of "
        f"other queries (by sense: of the other senses' queries) that lose over {HARM} nDCG@10."
    )
    ours = [trial for result in benchmark.sets for trial in result.trials if trial.method == OURS]
    carries = [carry for trial in ours for carry in trial.rewordings]
    kinds = {kind: [(c.query, c.fixed) for c in carries if c.kind == kind] for kind in {c.kind for c in carries}}
    by_kind = [{"kind": k, "tried": len(v), "carry-over": share(v, benchmark.seed)} for k, v in sorted(kinds.items())]
    unmet = [{"query": t.query, "prefer": t.prefer, "avoid": t.avoid, "reason": t.refusal} for t in ours if not t.met]
    return [
        Section("What is measured", terms),
        *benchmark_summary(benchmark),
        *_listed("Carry-over by kind of rewording", by_kind),
        *_listed("Corrections that were not met", unmet),
        *_missed_rewordings(carries),
        *_listed("Queries that were harmed", [{"rule": t.query, "query": query} for t in ours for query in t.harmed]),
    ]


def scope_summary(scope: Scope) -> list[Section]:
    rows = [
        {"queries": kind, "tried": reach.probes, "fired": reach.fired, "carry-over": reach.fixed}
        for kind, reach in scope.reach.items()
    ]
    text = "A rule should carry over to the first two kinds of query, and never fire on the last two."
    plot = _plot({kind: reach.fired for kind, reach in scope.reach.items()}, "Share on which the rule fires")
    return [Section(scope.name, text, rows, plot), *([_crowd_section(scope.crowd)] if scope.crowd else [])]


def scope_report(scope: Scope) -> list[Section]:
    terms = (
        f"Model: {scope.model}. Seed: {scope.seed}. {_INTERVALS} The bundled probes are model-written. Carry-over "
        "is the share fixed of the wordier queries that had the same false retrieval as the rule's own."
    )
    sections = [Section("What is measured", terms), *scope_summary(scope), *_missed_rewordings(scope.rewordings)]
    for kind, firings in scope.firings.items():
        sections += _listed(f"Fired on {kind}", [{"rule": f.rule, "query": f.query} for f in firings if f.fired])
    if crowd := scope.crowd:
        sections += _listed("Refused corrections", [{"query": q, "reason": why} for q, why in crowd.refused.items()])
        sections += _listed("Rules that no longer hold", [{"query": query} for query in crowd.broken])
        sections += _listed("Other queries that changed", [{"query": q, "rules": r} for q, r in crowd.changed.items()])
    return sections


def _set_section(result: SetResult) -> Section:
    comparison = result.comparison
    rows = [
        {
            "method": method,
            "met": figures.met,
            "fixed": figures.fixed,
            "nDCG@10": comparison and comparison.ndcg[method],
            "carry-over": figures.carry_over,
            "harmed": figures.harmed,
            "seconds": figures.seconds,
        }
        for method, figures in result.methods.items()
    ]
    size = f"{result.cases:,} corrections of {result.queries:,} queries{', by sense' if result.by_sense else ''}."
    if comparison is None:
        plot = _plot({method: figures.met for method, figures in result.methods.items()}, "Share met")
        return Section(result.name, f"{size} None has another relevant document for nDCG@10 to score.", rows, plot)
    return Section(result.name, f"{size} {_verdict(comparison)}", rows, _ndcg_plot(comparison))


def _crowd_section(crowd: Crowd) -> Section:
    row = {
        "rules": crowd.rules,
        "refused": len(crowd.refused),
        "seconds": crowd.seconds,
        "still_hold": crowd.holding,
        "other_queries": crowd.others,
        "changed": len(crowd.changed),
        "identical_top_10": crowd.identical,
    }
    text = f"{crowd.false_retrievals:,} mend a false retrieval. The rest push a wrong runner-up out of the top 5."
    return Section("Rules live together", text, [row])


def _verdict(comparison: Comparison) -> str:
    lead = f"The best single setting is {comparison.best_rocchio}. Trimtab's nDCG@10 less that is {comparison.lead}."
    return f"{lead} The named edits' share of the gain is {comparison.named_share}." if comparison.named_share else lead


def _missed_rewordings(carries: Sequence[Carry]) -> list[Section]:
    missed = dict.fromkeys(carry for carry in carries if not carry.fixed)
    rows = [{"rule": carry.query, "query": carry.rewording, "fired": carry.fired} for carry in missed]
    return _listed("Rewordings that were not fixed", rows)


def _listed(heading: str, rows: Sequence[Mapping[str, object]]) -> list[Section]:
    more = f"The first {EXAMPLES} of {len(rows):,}." if len(rows) > EXAMPLES else ""
    return [Section(heading, more, rows[:EXAMPLES])] if rows else []


def _ndcg_plot(comparison: Comparison) -> Figure:
    return _plot(comparison.ndcg, "nDCG@10 on the other documents")


def _plot(estimates: Mapping[str, Estimate | None], label: str) -> Figure:
    figure = Figure(figsize=(6, 0.6 + 0.28 * len(estimates)))
    axes = figure.subplots()
    for place, (name, point) in enumerate(estimates.items()):
        if point:
            colour = "tab:orange" if name in (OURS, NAMED) else "tab:blue"
            axes.hlines(place, point.low, point.high, colour)
            axes.plot(point.value, place, "o", color=colour)
    axes.set_yticks(range(len(estimates)), list(estimates))
    axes.set(xlabel=label, ylim=(len(estimates) - 0.5, -0.5))
    axes.spines[["top", "right"]].set_visible(False)
    return figure
