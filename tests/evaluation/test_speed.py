"""The benchmarks run, and report what they should. No test depends on how fast anything is, or installs a peer."""

import json
import sys

import numpy as np
import pytest
from typer.main import get_command

from tests.programs import TRIMTAB, run
from trimtab import Settings
from trimtab_evaluation.speed import commands, routes, standings
from trimtab_evaluation.speed.comparison import compare
from trimtab_evaluation.speed.material import Material
from trimtab_evaluation.speed.overhead import time_rules
from trimtab_evaluation.speed.peers import setups
from trimtab_evaluation.speed.sized import by_size
from trimtab_evaluation.speed.stand import Program
from trimtab_evaluation.speed.standings import Measure
from trimtab_evaluation.subject import Subject
from trimtab_service.api import create_app
from trimtab_service.cli import app


@pytest.fixture
def material(sample, encoder, tmp_path):
    documents = sample.page(limit=60)
    return Material([str(TRIMTAB)], Subject(encoder, Settings(), sample), tmp_path, documents, ["Java?", "java"])


class Broken(setups.Stack):
    program = Program([sys.executable, "-c", "raise SystemExit('No such model.')"], {}, "/")


def test_the_comparison_reports_each_side_and_why_a_peer_is_left_out(material, monkeypatch):
    monkeypatch.setitem(setups.PEERS, "broken", (Broken, "float32"))
    tables = compare(material, ["broken", "plain"], {"search", "clients", "ingest"}, 16)
    ours, plain = tables["sides"]
    assert (ours["side"], plain["side"], plain["worst_cosine"]) == ("trimtab", "plain", 1)
    assert ours["worst_cosine"] > 0.985
    assert [row["which is"] for row in tables["times better than"]] == ["plain"] * 6
    assert [(row["side"], "No such model." in row["why"]) for row in tables["left out"]] == [("broken", True)]


def test_ratios_are_to_the_best_peer_whose_vectors_are_right():
    cosines = {"trimtab": 0.998, "plain": 1, "plain-bf16": 0.999, "onnx": 1, "infinity-int8": 0.8}
    values = dict(zip(cosines, (10, 80, 40, 30, 5), strict=True))
    measures = [Measure("ms", values), Measure("rate", values, higher_is_better=True)]
    tables = standings.tables(measures, {name: np.array([cosine]) for name, cosine in cosines.items()}, {})
    assert [list(row.values()) for row in tables["times better than"]] == [
        ["ms", 3, "onnx", 4, 8, 3],
        ["rate", 0.12, "plain", 0.12, 0.12, 0.33],
    ]


def test_queries_are_distinct_and_long_texts_fill_the_model(material, encoder):
    assert len({query.casefold().rstrip("?") for query in material.queries(500)}) == 500
    lengths = [len(item.tokens) for item in encoder.tokenize(material.long_texts(4), "")]
    assert all(encoder.max_tokens - 8 < length <= encoder.max_tokens for length in lengths)


def test_rules_are_timed_with_as_many_as_were_asked_for(material):
    rows = time_rules(material, 50, 4)["rules"]
    assert rows[1]["search with"] == "50 rules, one firing"
    assert rows[1]["searches"] > 0


def test_every_route_is_timed(material, trimtab):
    rows = by_size(material, [100], None, lambda sized: routes.time_routes(sized, repeats=1, many=8))
    paths = create_app(trimtab).openapi()["paths"]
    served = {
        f"{method.upper()} {path.replace('/v1/collections/{collection}', 'C')}"
        for path, methods in paths.items()
        for method in methods
    }
    assert served - {row["task"] for row in rows if row["ms at 100"] >= 0} <= set(routes.ELSEWHERE)


def test_every_command_is_timed_or_said_to_be_timed_elsewhere():
    groups = get_command(app).commands.items()
    names = {f"{name} {inner}".strip() for name, group in groups for inner in getattr(group, "commands", [""])}
    assert names - {command for command, *_ in commands.LINES} <= set(commands.ELSEWHERE)


def test_a_part_runs_alone_from_the_command_line():
    tables = json.loads(run("bench", "--part", "fidelity", "--texts", 16, "--json").stdout)
    assert [row["worst_cosine"] > 0.985 for row in tables.pop("fidelity")] == [True] * 4
    assert tables == {}


def test_an_unknown_peer_is_refused_with_the_known_ones():
    assert "txtai-bf16" in run("bench", "--peer", "textai", check=False).stderr
