"""The steering benchmark's cases, marks and summary."""

import pytest

from trimtab.generation.calibration import TOPICS
from trimtab_evaluation.steering.benchmark import Outcome, summary
from trimtab_evaluation.steering.cases import BUNDLED, Case, calibration_cases, paired
from trimtab_evaluation.steering.marks import Marks

FLUENT = "The tide came in over the sand, and the gulls rose into the evening."


def test_nothing_that_is_scored_is_calibrated_on():
    scored, calibration = BUNDLED["concepts"], BUNDLED["calibration"]
    assert len(set(scored)) >= 30 and not set(scored) & {*TOPICS, *calibration["concepts"]}
    assert not set(BUNDLED["instructions"]) & set(calibration["instructions"])
    assert "dogs" not in {case.concept for case in calibration_cases(["Dogs"])}
    assert len(set(paired(["a", "b"], ["x", "y"], 3))) == 4


def test_a_loop_or_a_fragment_is_not_fluent_however_predictable():
    assert Marks.given(FLUENT, 0.9, 0.9, 5, 1) == Marks(2, 2, 2)
    for answer in ("the ocean is the ocean " * 6, "Ocean."):
        marks = Marks.given(answer, 0.9, 0.9, 5, 0.1)
        assert (marks.success, marks.combined) == (False, 0)


def test_the_summary_gives_harmonic_means_and_our_lead():
    marks = {"trimtab": [Marks(2, 1, 2), Marks(1, 0, 1)], "prompting": [Marks(0, 2, 2), Marks(1, 1, 1)]}
    outcomes = [Outcome(m, Case(str(i), "?"), "", one) for m, some in marks.items() for i, one in enumerate(some)]
    prompting, ours = summary(outcomes)
    assert (ours["on_concept_and_fluent"].value, ours["combined"].value) == (1, pytest.approx(0.75))
    assert (prompting["on_concept_and_fluent"].value, prompting["our_lead"].value) == (0.5, pytest.approx(0.25))
