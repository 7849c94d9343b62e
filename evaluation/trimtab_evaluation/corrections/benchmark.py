"""Run every method over judged sets, and sum up the trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from trimtab.errors import InvalidInput
from trimtab.progress import Progress, silent
from trimtab.settings import Settings
from trimtab_evaluation.corrections.cases import draw
from trimtab_evaluation.corrections.estimates import Bootstrap, Draws, Estimate, estimate, ratio
from trimtab_evaluation.corrections.methods import METHODS, NAMED, NONE, OURS, ROCCHIO
from trimtab_evaluation.corrections.needs import JudgedSet, Rewording
from trimtab_evaluation.corrections.testbed import open_testbed
from trimtab_evaluation.corrections.trials import Trial, trials


@dataclass(frozen=True)
class MethodResult:
    met: Estimate | None
    fixed: Estimate | None
    carry_over: Estimate | None
    harmed: Estimate | None
    seconds: float | None  # the median, for one rule


@dataclass(frozen=True)
class Comparison:
    ndcg: dict[str, Estimate | None]  # by method
    best_rocchio: str
    lead: Estimate | None  # of rules over that setting, in nDCG@10
    named_share: Estimate | None  # of the rules' gain, how much their named edits give alone


@dataclass(frozen=True)
class SetResult:
    name: str
    by_sense: bool
    queries: int
    cases: int
    methods: dict[str, MethodResult]
    comparison: Comparison | None  # None where no query has a second relevant document
    trials: list[Trial]


@dataclass(frozen=True)
class Benchmark:
    model: str
    seed: int
    combined: Comparison | None
    sets: list[SetResult]


def run_benchmark(
    sets: Sequence[JudgedSet],
    settings: Settings,
    rewordings: Mapping[str, Sequence[Rewording]],
    queries: int | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Benchmark:
    results, scored = [], []
    for number, judged in enumerate(sets):
        done: list[Trial] = []
        with open_testbed(judged.folder, settings, progress) as testbed:
            cases = [case for need in judged.sample(queries, seed) for case in draw(need, testbed.plain, seed)]
            if not cases:
                raise InvalidInput(
                    f"'{judged.folder}' has nothing to correct: no query ranks a wrong document above a relevant "
                    "one. Check that the qrels use the corpus's ids, or use more queries."
                )
            for count, case in enumerate(cases, 1):
                done += trials(testbed, case, rewordings.get(case.query, []))
                progress(f"Correcting {judged.name}", count, len(cases))
        result, scores = summarise(judged, done, seed + number)  # each set is resampled independently
        results.append(result)
        scored += [(judged.by_sense, scores)] if result.comparison else []
    return Benchmark(settings.model, seed, compare(combine(scored)) if len(scored) > 1 else None, results)


def summarise(judged: JudgedSet, done: list[Trial], seed: int) -> tuple[SetResult, dict[str, Draws]]:
    """A set's figures, and each method's draws of nDCG@10."""
    bootstrap = Bootstrap((trial.query for trial in done), seed)
    methods, scores = {}, {}
    for method in METHODS:
        own = [trial for trial in done if trial.method == method]
        times = [trial.seconds for trial in own if trial.seconds is not None]
        scores[method] = bootstrap.mean((t.query, t.ndcg, 1) for t in own if t.ndcg is not None)
        methods[method] = MethodResult(
            met=estimate(bootstrap.mean((t.query, t.met, 1) for t in own)),
            fixed=estimate(bootstrap.mean((t.query, t.fixed, 1) for t in own)),
            carry_over=estimate(bootstrap.mean((t.query, carry.fixed, 1) for t in own for carry in t.rewordings)),
            harmed=estimate(bootstrap.mean((t.query, len(t.harmed), t.others) for t in own)),
            seconds=median(times) if times else None,
        )
    queries, cases = len({trial.query for trial in done}), len(done) // len(METHODS)
    return SetResult(judged.name, judged.by_sense, queries, cases, methods, compare(scores), done), scores


def combine(scored: Sequence[tuple[bool, Mapping[str, Draws]]]) -> dict[str, Draws]:
    """Half the weight goes to the sets judged by sense and half to the graded ones, where there are both."""
    kinds = [[scores for by_sense, scores in scored if by_sense == kind] for kind in (True, False)]
    return {
        method: np.mean([np.mean([scores[method] for scores in kind], axis=0) for kind in kinds if kind], axis=0)
        for method in METHODS
    }


def compare(scores: Mapping[str, Draws]) -> Comparison | None:
    if np.isnan(scores[NONE][0]):
        return None
    best = max(ROCCHIO, key=lambda method: scores[method][0])
    gain = scores[OURS] - scores[NONE]
    return Comparison(
        ndcg={method: estimate(draws) for method, draws in scores.items()},
        best_rocchio=best,
        lead=estimate(scores[OURS] - scores[best]),
        named_share=estimate(ratio(scores[NAMED] - scores[NONE], gain)) if gain[0] > 0 else None,
    )
