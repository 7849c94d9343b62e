"""A sweep as a report, with the paper's Figure 4."""

import numpy as np
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from trimtab.arrays import Floats
from trimtab.concepts.steering import Steering
from trimtab.rules.intent import MAX_CONCEPTS
from trimtab_evaluation.lossy import RATE, reconstruct
from trimtab_evaluation.reports import Section
from trimtab_evaluation.triplets import tables
from trimtab_evaluation.triplets.corrections import FalseRetrieval, Setting
from trimtab_evaluation.triplets.sweep import BY_RATE, BY_REVISIONS, METHODS, Sweep, Tally

REVISIONS_TITLE = f"Accuracy / consistency by revisions, at λ = {RATE:g}"
RATE_TITLE = "Accuracy / consistency by λ, at one revision"
_METHODS = """\
Consistency is the share of the triplets that the plain model has right and that stay right. The definition is ours; \
the paper gives none. The figures "as printed" are the paper's, for another model, autoencoder and set of triplets.

paper drops the residual, and scales all three texts of each false retrieval by that triplet's own vector. \
paper-global scales every triplet by one vector, which all the false retrievals vote for. frame-scaled is the same \
scaling as paper, on the exact frame and of the query alone. frame-added is a Trimtab rule cut down to that many \
named concepts, with λ as a multiple of its move.

Every correction is made from the labels that it is scored on, and the frame's methods leave other triplets alone by \
construction. So this shows what a method can fix, and not how a fix carries over: 'trimtab eval corrections' does."""
_PANELS = (
    "All panels share one PCA. Hollow marks are where the panel's method starts from. Two dimensions can mislead, "
    "so each title gives the true lead of the positive over the negative, in cosine."
)
_COLOURS = {"query": "tab:blue", "positive": "tab:green", "negative": "tab:red"}


def sections(sweep: Sweep, example: FalseRetrieval | None) -> list[Section]:
    made = [
        Section("The plain model", _METHODS, [tables.summary(sweep)], _curves(sweep)),
        Section(f"{REVISIONS_TITLE} (the paper's Table 2)", rows=tables.by_revisions(sweep)),
        Section(f"{RATE_TITLE} (its Table 3)", rows=tables.by_rate(sweep)),
    ]
    if example:
        texts = "\n\n".join(f"{side.title()}: {text}" for side, text in example.triplet._asdict().items())
        features = tables.features(example, sweep.dictionary.labels)
        listed = f"The first {len(sweep.listed):,} of {sweep.false:,}."
        made += [
            Section("The concepts of one false retrieval (its Table 5)", texts, features),
            Section("Before and after (its Figure 4)", _PANELS, figure=_before_and_after(example)),
            Section("False retrievals", listed, tables.false_retrievals(sweep)),
        ]
    return made


def _curves(sweep: Sweep) -> Figure:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, settings, ticks in (
        (left, BY_REVISIONS, [str(setting.revisions) for setting in BY_REVISIONS]),
        (right, BY_RATE, [tables.fraction(setting.rate) for setting in BY_RATE]),
    ):
        axes.axhline(sweep.accuracy(Tally()), color="grey", linestyle=":", label="plain model")
        for method in METHODS:
            axes.plot(ticks, [sweep.accuracy(sweep.tallies[method, s]) for s in settings], marker="o", label=method)
        axes.spines[["top", "right"]].set_visible(False)
    left.set(xlabel=f"Revisions, at λ = {RATE:g}", ylabel="Accuracy (%)")
    right.set(xlabel="λ, at one revision")
    figure.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False)
    return figure


def _before_and_after(case: FalseRetrieval) -> Figure:
    scales = case.scales(Setting(MAX_CONCEPTS, RATE)).scale
    lossy = reconstruct(case.frame.sae, case.codes, Steering())

    def paper(*rates: float) -> tuple[Floats, Floats]:
        chosen = Steering({j: scale for j, scale in scales.items() if scale in rates})
        return lossy, reconstruct(case.frame.sae, case.codes, chosen)

    panels = {
        "Plain model": (case.vectors, case.vectors),
        "Reconstructed": (case.vectors, lossy),
        "Paper: reinforced": paper(RATE),
        "Paper: suppressed": paper(1 / RATE),
        "Paper: both": paper(RATE, 1 / RATE),
        "Trimtab's rule": (case.vectors, case.steered(case.rule)),
    }
    pca = PCA(2, svd_solver="full").fit(np.concatenate([after for _, after in panels.values()]))
    figure = Figure(figsize=(9, 6), layout="constrained")
    grid = figure.subplots(2, 3, sharex=True, sharey=True)
    for axes, (title, (before, after)) in zip(grid.flat, panels.items(), strict=True):
        for (side, colour), start, end in zip(_COLOURS.items(), *map(pca.transform, (before, after)), strict=True):
            axes.plot(*np.transpose([start, end]), color=colour, linewidth=1)
            axes.scatter(*start, facecolors="none", edgecolors=colour)
            axes.scatter(*end, color=colour, label=side)
        axes.set_title(f"{title} ({after[0] @ (after[1] - after[2]):+.3f})", fontsize=10)
        axes.margins(0.12)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    return figure
