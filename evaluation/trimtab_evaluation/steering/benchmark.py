"""Steering beside no steering, prompting and difference of means, on the same cases and before the same judges."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Literal, NamedTuple, get_args

from trimtab import Settings
from trimtab.generation.settings import ChatSettings
from trimtab.progress import Progress, silent
from trimtab.worker import Worker
from trimtab_evaluation.corrections.estimates import Bootstrap, Draws, estimate
from trimtab_evaluation.steering.cases import Case, calibration_cases
from trimtab_evaluation.steering.marks import Marks

Method = Literal["none", "prompting", "difference of means", "trimtab"]
METHODS: tuple[Method, ...] = get_args(Method)
BATCH = 40


class Setting(NamedTuple):
    strength: float = 1  # our `add`, or the baseline's length as a share of the spread of the layer's states
    depth: float = 0  # the baseline's layer, as a share of the model's depth


BASELINE_SETTINGS = [Setting(strength, depth) for depth in (0.5, 0.73) for strength in (0.3, 0.45, 0.6)]


@dataclass(frozen=True)
class Outcome:
    method: Method
    case: Case
    answer: str
    marks: Marks

    def row(self) -> dict[str, object]:
        marks = {f"{name}_mark": mark for name, mark in asdict(self.marks).items()}
        return {"method": self.method, **self.case._asdict(), **marks, "answer": self.answer}


def run_benchmark(
    settings: Settings,
    chat: ChatSettings,
    cases: Sequence[Case],
    methods: Sequence[Method] = METHODS,
    add: float = 1,
    tokens: int = 64,
    progress: Progress = silent,
) -> tuple[list[Outcome], Setting | None]:
    """Every answer, and the setting at which difference of means did best on other concepts."""
    loading, baseline = (chat, settings.device, settings.cache), None
    with Worker(settings.threads) as worker:

        def run(method: Method, setting: Setting, some: Sequence[Case], stage: str) -> list[Outcome]:
            judged: list[tuple[str, Marks]] = []
            for start in range(0, len(some), BATCH):
                progress(stage, start, len(some))
                batch = some[start : start + BATCH]
                judged += worker.call(f"{__package__}.methods:trial", loading, method, setting, batch, tokens)
            progress(stage, len(some), len(some))
            return [Outcome(method, case, *result) for case, result in zip(some, judged, strict=True)]

        def merit(setting: Setting) -> float:
            others = calibration_cases([case.concept for case in cases])
            stage = f"Trying the baseline at depth {setting.depth} and strength {setting.strength}"
            return sum(outcome.marks.combined for outcome in run("difference of means", setting, others, stage))

        if "difference of means" in methods:
            baseline = max(BASELINE_SETTINGS, key=merit)
        chosen = {"difference of means": baseline}
        runs = [run(method, chosen.get(method) or Setting(add), cases, f"Judging '{method}'") for method in methods]
    return [outcome for some in runs for outcome in some], baseline


def summary(outcomes: Sequence[Outcome]) -> list[dict[str, object]]:
    """A row for each method, with 95% intervals from resampling the concepts."""
    bootstrap = Bootstrap((outcome.case.concept for outcome in outcomes), seed=0)
    by_method = {m: some for m in METHODS if (some := [outcome for outcome in outcomes if outcome.method == m])}

    def mean(method: Method, name: str) -> Draws:
        return bootstrap.mean((o.case.concept, getattr(o.marks, name), 1) for o in by_method[method])

    def lead(method: Method) -> object:
        compared = method != "trimtab" and "trimtab" in by_method
        return estimate(mean("trimtab", "combined") - mean(method, "combined")) if compared else None

    return [
        {
            "method": method,
            "on_concept_and_fluent": estimate(mean(method, "success")),
            **{name: fmean(getattr(o.marks, name) for o in some) for name in ("concept", "instruction", "fluency")},
            "combined": estimate(mean(method, "combined")),
            "our_lead": lead(method),
        }
        for method, some in by_method.items()
    ]
