"""`trimtab eval triplets`, on triplets made from the bundled sample."""

import json

import numpy as np
import pytest

from tests.programs import run
from trimtab.arrays import unit
from trimtab.concepts.steering import Steering
from trimtab.errors import InvalidInput
from trimtab_evaluation.lossy import Ballot, reconstruct
from trimtab_evaluation.subject import Subject
from trimtab_evaluation.triplets import sweep, tables
from trimtab_evaluation.triplets.corrections import Setting
from trimtab_service.cli.index import SAMPLE


@pytest.fixture
def triplets():
    """A bare word, a passage on one of its senses and one on another. The plain model can only guess."""
    rows = [json.loads(line) for line in SAMPLE.read_text().splitlines()]
    firsts = [row for row in rows if row["id"].endswith("-1")]
    return [
        (a["metadata"]["word"], a["text"], b["text"])
        for a in firsts
        for b in firsts
        if a is not b and a["metadata"]["word"] == b["metadata"]["word"]
    ]


@pytest.fixture
def subject(trimtab, sample):
    return Subject(sample.view.encoder, trimtab.settings, sample)


def written(folder, triplets):
    (folder / "triplets.tsv").write_text("".join("\t".join(triplet) + "\n" for triplet in triplets))
    return folder / "triplets.tsv"


def test_the_papers_figures_match_a_naive_count(subject, triplets, tmp_path):
    found = sweep.sweep_triplets(subject, written(tmp_path, triplets))
    sae, before, after = found.dictionary.sae, [], []
    for query, *passages in triplets:
        q, p, n = x = np.vstack([subject.encoder.queries([query]), subject.encoder.documents(passages)])
        before.append(q @ p > q @ n)
        z, s = sae.encode(x), np.ones(len(sae))
        lead = z[0] * (z[1] - z[2])
        if not before[-1] and lead.any():
            j = abs(lead).argmax()
            s[j] = 3 if lead[j] > 0 else 1 / 3
        q, p, n = unit(sae.decode(z * s))
        after.append(q @ p > q @ n)

    tally = found.tallies["paper", Setting(1, 3)]
    assert found.false == len(triplets) - sum(before) == len(triplets) / 2  # each pair comes in both orders
    assert found.accuracy(tally) == pytest.approx(100 * np.mean(after))
    assert found.consistency(tally) == pytest.approx(100 * np.mean(np.array(after)[before]))


def test_no_steering_changes_nothing_on_the_frame_and_a_rule_fixes_all(subject, triplets, tmp_path):
    found = sweep.sweep_triplets(subject, written(tmp_path, triplets))
    for idle in (Setting(0, 2), Setting(1, 1)):
        assert found.tallies["frame-scaled", idle] == sweep.Tally()
        assert found.tallies["paper", idle] == found.tallies["paper-global", idle]
    assert found.tallies["frame-added", Setting(0, 2)] == sweep.Tally()
    assert found.tallies["frame-added", Setting(4, 2)].fixed > 0
    assert found.rule.fixed == found.false


def test_streaming_in_small_blocks_gives_the_same_and_keeps_only_a_few(subject, triplets, tmp_path, monkeypatch):
    file = written(tmp_path, triplets[:14])
    whole = sweep.sweep_triplets(subject, file)
    monkeypatch.setattr(sweep, "BLOCK", 1)
    monkeypatch.setattr(sweep, "LISTED", 2)
    streamed = sweep.sweep_triplets(subject, file)
    assert tables.results(streamed) == tables.results(whole)
    assert len(streamed.listed) == 2 < streamed.false


def test_a_tie_is_a_false_retrieval_that_nothing_fixes(subject, tmp_path):
    found = sweep.sweep_triplets(subject, written(tmp_path, [("jaguar", "A big cat.", "A big cat.")]))
    assert (found.false, found.rule.fixed) == (1, 0)
    assert {(row["accuracy"], row["consistency"]) for row in tables.results(found)} == {(0, None)}


def test_one_vector_goes_by_majority():
    ballot, query = Ballot(revisions=2), np.array([1, 1, 1, 0], np.float32)
    for lead in ([3, -2, 1, 9], [1, 0, -2, 9], [-1, 0, 2, 9]):
        ballot.add(query, np.maximum(lead, 0), np.maximum(np.negative(lead), 0))
    assert ballot.steering(4).scale == {0: 4, 1: 1 / 4}


def test_reconstruction_is_the_papers_equation(subject):
    sae = subject.collection.view.catch_up().catalogue.frame.sae
    z = sae.encode(subject.encoder.queries(["jaguar"]))
    j = int(z.argmax())
    expected = unit(sae.bias + z @ sae.atoms + 2 * z[0, j] * sae.atoms[j])
    np.testing.assert_allclose(reconstruct(sae, z, Steering({j: 3})), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (None, "no file"),
        ([], "is empty"),
        ([("q", "p", "n"), ("q", "p")], "line 2"),
        ([("q", "p", "n")], "--collection"),
    ],
)
def test_a_bad_file_gets_a_clear_error(trimtab, encoder, tmp_path, lines, message):
    with pytest.raises(InvalidInput, match=message):
        file = tmp_path / "absent" if lines is None else written(tmp_path, lines)
        sweep.sweep_triplets(Subject(encoder, trimtab.settings), file)


def test_the_command_prints_json_and_writes_the_report(data, triplets, tmp_path):
    file = written(tmp_path, [("<b>jaguar", *triplet[1:]) for triplet in triplets])
    done = run("eval", "triplets", file, "--limit", 6, "-c", "sample", "--data", data, "--out", tmp_path, "--json")
    printed, html = json.loads(done.stdout), (tmp_path / "triplets.html").read_text()
    assert printed == json.loads((tmp_path / "triplets.json").read_text())
    assert (printed["triplets"], printed["false_retrievals"], printed["accuracy"]) == (6, 3, 50)
    assert {(row["revisions"], round(row["rate"], 2)) for row in printed["results"]} == {
        *((revisions, 2) for revisions in range(5)),
        *((1, rate) for rate in (0.33, 0.5, 1, 3)),
    }
    assert printed["example"]["features"][0]["label"] in html
    assert html.count("<svg") == 2 and "<b>" not in html and "definition is ours" in html
