"""The benchmarks run, and report what they should. No test depends on how fast anything is."""

import json

from tests.programs import run


def test_the_comparison_reports_both_sides_and_their_agreement():
    tables = json.loads(run("bench", "--texts", 20, "--json").stdout)
    assert all(row["trimtab"] > 0 and row["sentence-transformers"] > 0 for row in tables["speed"])
    assert [float(row["worst_cosine"]) > 0.985 for row in tables["fidelity"]] == [True] * 4


def test_routes_are_timed_at_each_size():
    rows = json.loads(run("bench", "--size", 400, "--json").stdout)["routes"]
    assert {"search", "make a rule"} <= {row["task"] for row in rows if row["ms at 400"] > 0}
