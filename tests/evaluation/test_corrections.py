import json
import math
from dataclasses import replace

import numpy as np
import pytest

from tests.programs import run
from trimtab import Settings
from trimtab.errors import InvalidInput
from trimtab_evaluation.corrections.benchmark import combine, compare, run_benchmark
from trimtab_evaluation.corrections.cases import Case, draw
from trimtab_evaluation.corrections.estimates import share
from trimtab_evaluation.corrections.methods import METHODS, NAMED, NONE, OURS, PIN, Applied
from trimtab_evaluation.corrections.needs import Need, Rewording, read_set, read_variations
from trimtab_evaluation.corrections.probes import BUNDLED, read_probes
from trimtab_evaluation.corrections.scope import CODE, OPPOSITE, SENTENCE
from trimtab_evaluation.corrections.trials import carried
from trimtab_service.cli.index import SAMPLE


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_beir(folder, queries, qrels):
    (folder / "qrels").mkdir(parents=True)
    (folder / "corpus.jsonl").write_text(SAMPLE.read_text())
    write_lines(folder / "queries.jsonl", [{"_id": id, "text": text} for id, text in queries.items()])
    (folder / "qrels" / "test.tsv").write_text("".join(f"{q}\t{d}\t{grade}\n" for q, d, grade in qrels))
    return folder


@pytest.fixture(scope="module")
def senses(tmp_path_factory):
    """The bundled sample, judged by sense."""
    documents = [(row["id"], *row["metadata"].values()) for row in map(json.loads, SAMPLE.read_text().splitlines())]
    folder = write_beir(
        tmp_path_factory.mktemp("sets") / "senses",
        {f"{word}.{sense}": f"{word}, the {sense}" for _, word, sense in documents},
        [(f"{word}.{sense}", id, 1) for id, word, sense in documents],
    )
    words = ["jaguar", "python", "crane", "bass"]
    write_lines(
        folder / "topics.jsonl", [{"query": w, "results": [d[0] for d in documents if d[1] == w]} for w in words]
    )
    return folder


def need(grades, wrong=None):
    return Need("q", "query", grades, frozenset(id for id, grade in grades.items() if grade >= 2), wrong, [])


def ranker(order):
    return lambda query, k, among: [id for id in order if among is None or id in among][:k]


def test_grade_1_is_relevant_only_on_a_scale_that_stops_short_of_3(tmp_path):
    for top, relevant in ((2, {"a", "b"}), (3, {"a"})):
        folder = write_beir(tmp_path / str(top), {"q": "x"}, [("q", "a", top), ("q", "b", 1), ("q", "c", 0)])
        assert read_set(folder).needs[0].relevant == relevant


def test_by_sense_the_bare_word_is_the_query_and_only_its_other_senses_are_wrong(senses):
    cat = next(need for need in read_set(senses).needs if need.id == "jaguar.cat")
    assert cat.query == "jaguar"
    assert [cat.is_wrong(id) for id in ("jaguar-car-1", "jaguar-cat-1", "python-snake-1")] == [True, False, False]
    assert {peer.id for peer in cat.peers} == {"jaguar.cat", "jaguar.car", "jaguar.console"}


def test_a_case_avoids_the_best_wrong_document_and_prefers_a_relevant_one_below_it():
    order = [f"d{rank}" for rank in range(200)]
    judged = need({"d0": 3, "d1": 1} | {f"d{rank}": 2 for rank in range(90, 200)})
    cases = draw(judged, ranker(order), seed=0)
    assert {case.avoid for case in cases} == {"d1"}
    assert len({case.prefer for case in cases} & set(order[90:100])) == len(cases) == 5
    assert cases == draw(judged, ranker(order), seed=0) != draw(judged, ranker(order), seed=1)
    assert draw(need(dict.fromkeys([*order[:10], "d50"], 2)), ranker(order), seed=0) == []


def test_ndcg_leaves_out_the_corrected_documents():
    case = Case(need({"p": 3, "a": 0, "x": 3, "y": 1}), "p", "a")
    expected = (1 + 3 / math.log2(4)) / (3 + 1 / math.log2(3))
    assert case.ndcg(["p", "y", "z", "x"]) == case.ndcg(["a", "y", "z", "p", "x"]) == pytest.approx(expected)
    assert replace(case, need=need({"p": 3, "y": 1})).ndcg(["p", "y"]) is None


def test_carry_over_counts_only_rewordings_that_had_the_false_retrieval():
    def plain(query, k, among):
        return ranker(["p", "a"] if query == "was right" else ["a", "p"])(query, k, among)

    applied = Applied(lambda query: query != "out of scope", ranker(["p", "a"]), plain)
    rewordings = [Rewording(text, "") for text in ("was right", "out of scope", "reached")]
    carries = carried(applied, Case(need({}), "p", "a"), rewordings)
    assert [(carry.rewording, carry.fixed) for carry in carries] == [("out of scope", False), ("reached", True)]


def test_intervals_resample_queries_and_not_their_cases():
    outcomes = [(str(query), query % 2 == 0) for query in range(100)]
    once = share(outcomes, seed=0)
    assert (once.value, once.low, once.high) == pytest.approx((0.5, 0.402, 0.598), abs=0.015)
    assert share(outcomes * 5, seed=0) == once


def test_the_combined_score_halves_the_weight_and_holds_rocchio_to_one_setting():
    def scores(**given):
        return {method: np.full(3, given.get(method, 0.1)) for method in METHODS}

    by_sense = scores(**{"Rocchio 2": 0.8, "Rocchio 1": 0.7, OURS: 0.9, NAMED: 0.5})
    graded = [scores(**{"Rocchio 0.5": 0.7, "Rocchio 1": best, OURS: 0.5, NAMED: 0.3}) for best in (0.2, 0.4)]
    combined = compare(combine([(True, by_sense), *((False, one) for one in graded)]))
    assert combined.best_rocchio == "Rocchio 1"
    assert combined.lead.value == pytest.approx(0.7 - 0.5)
    assert combined.named_share.value == pytest.approx((0.4 - 0.1) / (0.7 - 0.1))


def test_the_command_compares_the_methods_and_writes_its_reports(senses, tmp_path):
    words = ["jaguar", "python", "crane", "bass"]
    rows = [{"original": word, "variation": f"{word.title()}?", "type": "<i>case</i>"} for word in words]
    rows += [{"original": word, "variation": "tax law", "valid": False} for word in words]
    variations = write_lines(tmp_path / "variations.jsonl", rows)
    done = run("eval", "corrections", senses, "--queries", 2, "--variations", variations, "--out", tmp_path, "--json")

    written = json.loads((tmp_path / "corrections.json").read_text())
    assert json.loads(done.stdout) == written
    (result,) = written["sets"]
    methods, ndcg = result["methods"], result["comparison"]["ndcg"]
    assert list(methods) == list(METHODS) and result["queries"] == 2
    for measure in ("met", "fixed", "carry_over"):
        assert [methods[method][measure]["value"] for method in (NONE, PIN, OURS)] == [0, 1, 1]
    assert ndcg[PIN] == ndcg[NONE]
    assert min(ndcg[method]["value"] for method in (OURS, NAMED, "Rocchio 1")) > ndcg[NONE]["value"] + 0.1
    page = (tmp_path / "corrections.html").read_text()
    assert "<svg" in page and "&lt;i&gt;case" in page and "tax law" not in done.stdout


def test_a_query_that_shares_a_rule_and_wants_the_opposite_is_harmed(tmp_path):
    qrels = [(sense, f"jaguar-{sense}-{n}", 1) for sense in ("cat", "car") for n in range(1, 9)]
    queries = {"cat": "jaguar", "car": "Jaguar", "fish": "bass fishing"}
    judged = read_set(write_beir(tmp_path / "rivals", queries, [*qrels, ("fish", "bass-fish-1", 1)]))
    (result,) = run_benchmark([replace(judged, needs=judged.needs[:1])], Settings(), {}).sets
    harmed = [query for trial in result.trials if trial.method == OURS for query in trial.harmed]
    assert set(harmed) == {"Jaguar"}
    assert result.methods[NONE].harmed.value == 0
    assert result.methods[OURS].harmed.value == pytest.approx(len(harmed) / (2 * result.cases))


def test_scope_counts_the_probes_that_fire_and_the_rules_that_hold_together(senses, tmp_path):
    probes = tmp_path / "probes.toml"
    probes.write_text("""
        sentences = ["{}?"]
        codes = {"how to fix error {}" = ["E1042", "E1043"]}
        opposites = {"reset my password{}" = ["", "?"]}  # no opposites, so they show that a firing is seen
    """)
    run("eval", "scope", senses, "--probes", probes, "--cases", 3, "--rules", 10, "--out", tmp_path)
    scope = json.loads((tmp_path / "scope.json").read_text())
    reach, crowd = scope["reach"], scope["crowd"]
    assert [reach[kind]["fired"]["value"] for kind in (SENTENCE, CODE, OPPOSITE)] == [1, 0, 1]
    assert reach[SENTENCE]["fixed"]["value"] == 1
    assert (crowd["rules"], crowd["others"], crowd["holding"]["value"], crowd["identical"]["value"]) == (2, 2, 1, 1)
    assert "reset my password?" in (tmp_path / "scope.html").read_text()


def test_the_bundled_code_probes_are_enough_to_show_a_rate_under_one_percent():
    assert sum(len({*fills}) * (len({*fills}) - 1) for fills in read_probes(BUNDLED).codes.values()) > 300


def test_bad_input_is_named(senses, tmp_path):
    with pytest.raises(InvalidInput, match="There is no folder"):
        read_set(tmp_path / "absent")
    with pytest.raises(InvalidInput, match="line 1: variation"):
        read_variations(write_lines(tmp_path / "a.jsonl", [{"original": "jaguar"}]), [read_set(senses)])
    with pytest.raises(InvalidInput, match="rewords none"):
        read_variations(write_lines(tmp_path / "b.jsonl", [{"original": "x", "variation": "y"}]), [read_set(senses)])
    with pytest.raises(InvalidInput, match="nothing to correct"):
        run_benchmark([read_set(write_beir(tmp_path / "ids", {"q": "jaguar"}, [("q", "other", 1)]))], Settings(), {})
    for text, cause in (('chat = ["hello"]', "needs a {}"), ("chat = [", "not a TOML file")):
        (tmp_path / "probes.toml").write_text(text)
        with pytest.raises(InvalidInput, match=cause):
            read_probes(tmp_path / "probes.toml")
