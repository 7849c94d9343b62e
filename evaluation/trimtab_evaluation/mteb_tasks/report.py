"""MTEB scores as a report, laid out like the paper's Table 4."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure

from trimtab_evaluation.lossy import RATE
from trimtab_evaluation.mteb_tasks.exchange import COMPLETE
from trimtab_evaluation.mteb_tasks.scoring import Score
from trimtab_evaluation.mteb_tasks.variants import CORRECTIONS, REVISIONS
from trimtab_evaluation.reports import Section
from trimtab_evaluation.reports.cells import Row

_CATEGORIES = ("Classification", "Clustering", "PairClassification", "Reranking", "Retrieval", "STS")
_TABLE_4 = {
    "nomic-embed": (74.1, 43.9, 85.2, 55.7, 52.8, 82.1, 65.63),
    "+sae": (55.78, 23.75, 76.16, 44.02, 17.64, 67.63, 47.50),
    "+steering": (52.21, 23.34, 78.21, 44.38, 10.65, 64.74, 45.59),
    "+over revised": (56.47, 21.93, 59.92, 40.08, 8.40, 59.67, 41.08),
}
_VARIANTS = (
    "base is the plain model. sae is the autoencoder's lossy reconstruction. sae-steered and sae-over-revised scale "
    f"its codes by one vector of {RATE:g} and 1/{RATE:g}, voted for by up to {CORRECTIONS} false retrievals with "
    f"{REVISIONS['sae-steered']} and {REVISIONS['sae-over-revised']} revisions each. Those are texts whose nearest "
    "neighbour changes under reconstruction, so no label chooses the steering. frame keeps the residual, and "
    "frame-rules adds the collection's rules."
)


def by_task(scores: Sequence[Score]) -> list[Row]:
    """A row for each task, with a column for each variant."""
    rows: dict[str, dict[str, object]] = {}
    for score in scores:
        row = rows.setdefault(score.task, {"task": score.task, "standing": score.standing, "metric": score.metric})
        row[score.variant] = score.score
        if score.fired is not None:
            row["fired (%)"] = 100 * score.fired
    return list(rows.values())


def by_category(scores: Sequence[Score]) -> list[Row]:
    """A row for each variant. A star marks a mean that takes in a partial or stand-in set."""
    marked = {score.category for score in scores if score.standing != COMPLETE}
    rows: list[Row] = []
    for variant in dict.fromkeys(score.variant for score in scores):
        own = [score for score in scores if score.variant == variant]
        means = {
            name + "*" * (name in marked): fmean(score.score for score in own if score.category == name)
            for name in sorted({score.category for score in own})
        }
        rows.append({"variant": variant, **means, "Mean" + "*" * bool(marked): fmean(means.values())})
    return rows


def sections(scores: Sequence[Score]) -> list[Section]:
    printed = [
        {"variant": variant, **dict(zip((*_CATEGORIES, "Mean"), row, strict=True))} for variant, row in _TABLE_4.items()
    ]
    details = [score.model_dump(include={"task", "variant", "score", "note"}) for score in scores]
    return [
        Section("Scores", _VARIANTS, by_task(scores), _bars(scores)),
        Section("By category", "A star marks a mean that takes in a partial or stand-in set.", by_category(scores)),
        Section("The paper's Table 4", "As printed, for another model, autoencoder and set of tasks.", printed),
        Section("Details", rows=details),
    ]


def _bars(scores: Sequence[Score]) -> Figure:
    tasks = list(dict.fromkeys(score.task for score in scores))
    names = list(dict.fromkeys(score.variant for score in scores))
    figure = Figure(figsize=(8, 1 + 0.16 * len(tasks) * (len(names) + 1)), layout="constrained")
    axes, height = figure.subplots(), 1 / (len(names) + 1)
    for i, name in enumerate(names):
        values = [score.score for score in scores if score.variant == name]
        bars = axes.barh(np.arange(len(tasks)) + i * height, values, height, label=name)
        axes.bar_label(bars, fmt="%.1f", padding=3, fontsize=8)
    marked = {score.task for score in scores if score.standing != COMPLETE}
    labels = [task + "*" * (task in marked) for task in tasks]
    axes.set_yticks(np.arange(len(tasks)) + height * (len(names) - 1) / 2, labels, parse_math=False)
    axes.invert_yaxis()
    axes.set_xlabel("Score" + " (* is not an MTEB score)" * bool(marked))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(names), frameon=False)
    return figure
