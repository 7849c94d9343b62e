"""A sweep as rows."""

from collections.abc import Sequence
from fractions import Fraction

from trimtab.rules.intent import MAX_CONCEPTS
from trimtab_evaluation.lossy import RATE
from trimtab_evaluation.reports.cells import Row
from trimtab_evaluation.triplets.corrections import FalseRetrieval, Setting
from trimtab_evaluation.triplets.sweep import BY_RATE, BY_REVISIONS, METHODS, SETTINGS, Sweep, Tally

# Accuracy and consistency as the paper prints them, for another model, autoencoder and set of triplets.
_TABLE_2 = [(95.4, None), (93.26, 96.02), (92.87, 94.45), (92.16, 93.21), (91.59, 91.68)]
_TABLE_3 = [(90.49, 90.78), (91.19, 92.31), (93.26, 96.02), (91.42, 92.24), (90.20, 91.28)]


def summary(sweep: Sweep) -> Row:
    return {
        "triplets": sweep.triplets,
        "false_retrievals": sweep.false,
        "accuracy": sweep.accuracy(Tally()),
        "concepts": len(sweep.dictionary.sae),
        "fixed_by_a_whole_rule": sweep.rule.fixed,
    }


def results(sweep: Sweep) -> list[Row]:
    """Every method at every setting."""
    return [
        {
            "method": method,
            **setting._asdict(),
            "accuracy": sweep.accuracy(tally := sweep.tallies[method, setting]),
            "consistency": sweep.consistency(tally),
            "fixed": tally.fixed,
            "broken": tally.broken,
        }
        for method in METHODS
        for setting in SETTINGS
    ]


def by_revisions(sweep: Sweep) -> list[Row]:
    rows = _compared(sweep, BY_REVISIONS, _TABLE_2)
    return [{"revisions": setting.revisions, **row} for setting, row in zip(BY_REVISIONS, rows, strict=True)]


def by_rate(sweep: Sweep) -> list[Row]:
    rows = _compared(sweep, BY_RATE, _TABLE_3)
    return [{"λ": fraction(setting.rate), **row} for setting, row in zip(BY_RATE, rows, strict=True)]


def fraction(rate: float) -> str:
    return str(Fraction(rate).limit_denominator(10))


def features(case: FalseRetrieval, labels: Sequence[str]) -> list[Row]:
    """The paper's Table 5: the problematic concepts, the weightiest first. Then those that a rule adds."""
    edits = [(j, f"scale by {fraction(s)}") for j, s in case.scales(Setting(MAX_CONCEPTS, RATE)).scale.items()]
    edits += [(j, f"add {add:+.2f}") for j, add in sorted(case.rule.add.items(), key=lambda edit: -abs(edit[1]))]
    return [
        {
            "concept": str(j),
            "label": labels[j],
            **dict(zip(case.triplet._fields, case.codes[:, j].tolist(), strict=True)),
            "edit": edit,
        }
        for j, edit in edits
    ]


def false_retrievals(sweep: Sweep) -> list[Row]:
    return [
        {"number": number, "behind_by": float(case.vectors[0] @ (case.vectors[2] - case.vectors[1]))}
        | case.triplet._asdict()
        for number, case in enumerate(sweep.listed, 1)
    ]


def _compared(sweep: Sweep, settings: list[Setting], printed: Sequence[tuple[float, float | None]]) -> list[Row]:
    def both(accuracy: float, consistency: float | None) -> str:
        return f"{accuracy:.2f} / " + ("-" if consistency is None else f"{consistency:.2f}")

    def measured(tally: Tally) -> str:
        return both(sweep.accuracy(tally), sweep.consistency(tally))

    return [
        {"as_printed": both(*figures), **{method: measured(sweep.tallies[method, setting]) for method in METHODS}}
        for setting, figures in zip(settings, printed, strict=True)
    ]
