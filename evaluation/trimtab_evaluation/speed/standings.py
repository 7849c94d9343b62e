"""A comparison's figures as tables, with Trimtab's ratio to the best peer."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from trimtab.arrays import Floats
from trimtab_evaluation.speed.fidelity import summary
from trimtab_evaluation.speed.sides import OURS
from trimtab_evaluation.speed.stand import Rows, Tables

FAITHFUL = 0.99  # a side whose mean cosine is less runs another model, in effect, and can't be the best

FIELDS: dict[str, Callable[[str], bool]] = {
    "best peer": lambda name: True,
    "Best but the ONNX stack": lambda name: name != "onnx",
    "best on its default engine": lambda name: name in ("plain", "txtai", "infinity"),
    "ONNX stack": lambda name: name == "onnx",
}


class Measure(NamedTuple):
    title: str
    values: dict[str, float]
    """By side."""
    higher_is_better: bool = False

    def lead(self, peer: str) -> float:
        """How many times better Trimtab is."""
        ratio = self.values[OURS] / self.values[peer]
        return ratio if self.higher_is_better else 1 / ratio


def tables(measures: Sequence[Measure], cosines: Mapping[str, Floats], left_out: Mapping[str, str]) -> Tables:
    sides: Rows = [
        {"side": name, **{m.title: round(m.values[name], 2) for m in measures if name in m.values}, **summary(some)}
        for name, some in cosines.items()
    ]
    rivals = [name for name, some in cosines.items() if name != OURS and some.mean() >= FAITHFUL]
    return {
        "sides": sides,
        "times better than": [_ratios(measure, rivals) for measure in measures],
        "left out": [{"side": name, "why": why} for name, why in left_out.items()],
    }


def _ratios(measure: Measure, rivals: list[str]) -> dict[str, object]:
    row: dict[str, object] = {"measure": measure.title}
    for field, belongs in FIELDS.items():
        if best := min((r for r in rivals if belongs(r) and r in measure.values), key=measure.lead, default=None):
            row[field] = round(measure.lead(best), 2)
            row.setdefault("which is", best)
    return row
