"""`trimtab eval mteb`, on tasks of all six kinds made from the bundled sample."""

import json
import shutil
from collections import defaultdict

import numpy as np
import pytest
from scipy.stats import spearmanr

from tests.programs import run
from trimtab import Settings, Trimtab, TrimtabError
from trimtab.encoder import Identity
from trimtab.worker import Worker
from trimtab_evaluation.mteb_tasks.exchange import Source
from trimtab_evaluation.mteb_tasks.scoring import prefix_for, score_tasks
from trimtab_evaluation.mteb_tasks.variants import VARIANTS
from trimtab_evaluation.subject import Subject
from trimtab_service.cli.index import SAMPLE

EXAMINER = "trimtab_evaluation.mteb_tasks.examiner"
DOCUMENTS = [json.loads(line) for line in SAMPLE.read_text().splitlines()][:50]  # five senses of jaguar and python
SENSES = [document["metadata"]["sense"] for document in DOCUMENTS]
PAIRS = [(i, (i + step) % 50) for i in range(0, 50, 2) for step in (1, 20)]
QUERIES = {"jaguar": "console", "python": "snake", "a big cat": "cat"}
TASKS = {
    "STSBenchmark": "STS",
    "pairs": "PairClassification",
    "news": "Classification",
    "groups": "Clustering",
    "candidates": "Reranking",
    "search": "Retrieval",
}


def write(file, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder, titles = tmp_path_factory.mktemp("tasks"), [document["title"] for document in DOCUMENTS]
    pairs = [{"sentence1": titles[i], "sentence2": titles[j], "label": int(SENSES[i] == SENSES[j])} for i, j in PAIRS]
    labelled = [{"text": title, "label": sense} for title, sense in zip(titles, SENSES, strict=True)]
    write(folder / "stsbenchmark/test.jsonl", [{**pair, "score": 5 * pair["label"]} for pair in pairs])
    write(folder / "pairs/test.jsonl", pairs)
    write(folder / "news/train.jsonl", labelled[::2])
    write(folder / "news/test.jsonl", labelled[1::2])
    write(folder / "groups/test.jsonl", labelled)
    tied = {"query": "jaguar", "positive": [titles[0]], "negative": [titles[0]]}
    easy = {"query": "jaguar", "positive": [titles[1]], "negative": ["Tax returns", "Train times"]}
    write(folder / "candidates/test.jsonl", [tied, easy])
    write(folder / "search/corpus.jsonl", DOCUMENTS)
    write(folder / "search/queries.jsonl", [{"_id": sense, "text": text} for text, sense in QUERIES.items()])
    judged = [f"{s}\t{d['id']}\t1\n" for d, s in zip(DOCUMENTS, SENSES, strict=True) if s in QUERIES.values()]
    (folder / "search/qrels").mkdir()
    (folder / "search/qrels/test.tsv").write_text("".join(judged))
    return folder


@pytest.fixture(scope="module")
def evaluated(local, sample_template, tmp_path_factory):
    """One run of every task, on a collection with a rule and a pin: its rows by task and variant, and its folder."""
    data = shutil.copytree(sample_template, tmp_path_factory.mktemp("mteb") / "data")
    with Trimtab(Settings(data=data)) as trimtab:
        sample = trimtab.collection("sample")
        sample.correct("jaguar", prefer=["jaguar-console-1"], avoid=["jaguar-cat-1"])
        sample.correct("python", pin=["mercury-god-1", "jaguar-car-1"], hide=["python-snake-1"])
    options = ("--local", local, "-c", "sample", "--data", data, "--out", data, "--json")
    rows = defaultdict(dict)
    for row in json.loads(run("eval", "mteb", "--tasks", *TASKS, *options).stdout):
        rows[row["task"]][row["variant"]] = row
    return rows, data


@pytest.fixture(scope="module")
def worker():
    with pytest.MonkeyPatch.context() as patch, Worker(1) as worker:
        patch.setenv("HF_HUB_OFFLINE", "1")
        yield worker


def test_the_frame_equals_the_base_in_all_six_categories_and_the_sae_does_not(evaluated):
    rows, _ = evaluated
    assert {task: variants["base"]["category"] for task, variants in rows.items()} == TASKS
    for variants in rows.values():
        assert tuple(variants) == VARIANTS
        assert variants["frame"]["score"] == pytest.approx(variants["base"]["score"], abs=0.01)
    assert len({rows["STSBenchmark"][variant]["score"] for variant in VARIANTS[:4]}) == 4


def test_base_is_the_plain_models_score(evaluated, encoder):
    x = encoder.documents([document["title"] for document in DOCUMENTS])
    expected = spearmanr([x[i] @ x[j] for i, j in PAIRS], [SENSES[i] == SENSES[j] for i, j in PAIRS]).statistic
    assert evaluated[0]["STSBenchmark"]["base"]["score"] == pytest.approx(100 * expected, abs=0.01)


def test_reranking_keeps_to_the_candidates_and_a_tie_is_not_a_win(evaluated):
    assert evaluated[0]["candidates"]["base"]["score"] == pytest.approx(100 * (1 / 2 + 1) / 2)


@pytest.mark.parametrize(("variant", "rules"), [("base", False), ("frame-rules", True)])
def test_retrieval_ranks_as_the_collection_does(evaluated, variant, rules):
    rows, data = evaluated
    in_task, discounts, gains = {document["id"] for document in DOCUMENTS}, 1 / np.log2(np.arange(2, 12)), []
    with Trimtab(Settings(data=data)) as trimtab:
        for query, sense in QUERIES.items():
            hits = trimtab.collection("sample").search(query, k=300, rules=rules).hits
            top = [hit.metadata["sense"] == sense for hit in hits if hit.id in in_task][:10]
            gains.append(top @ discounts / discounts[: SENSES.count(sense)].sum())
    assert rows["search"][variant]["score"] == pytest.approx(100 * np.mean(gains), abs=0.01)
    assert rows["search"][variant].get("fired") == (2 / 3 if rules else None)


def test_partial_and_stand_in_sets_are_marked(evaluated):
    rows, data = evaluated
    assert rows["STSBenchmark"]["base"]["standing"] == "partial: 50 test samples, MTEB has 1,379"
    assert rows["news"]["frame"]["standing"] == "stand-in: not an MTEB task"  # though there is a NewsClassification
    html = (data / "mteb.html").read_text()
    assert "MTEB has 1,379" in html and "Mean*" in html and "<svg" in html


def test_the_side_that_runs_mteb_does_not_import_faiss(worker, local):
    assert len(worker.call(f"{EXAMINER}:ask", Source("search", local)).rankings) == 1
    assert not worker.call("builtins:eval", "'faiss' in __import__('sys').modules")


def test_complete_sets_are_known_by_their_size(worker, shared_data):
    for given, name in {"sick-r": "SICK-R", "banking77": "Banking77Classification", "NFCorpus": "NFCorpus"}.items():
        task = worker.call(f"{EXAMINER}:describe", Source(given, shared_data))
        assert (task.name, task.standing) == (name, "MTEB")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("SciFacts", "Did you mean SciFact"),
        ("CQADupstackRetrieval", "Name them: CQADupstack"),
        ("MNIST", "only text"),
        ("STS12", "Can't download STS12"),
    ],
)
def test_a_hub_task_that_cannot_run_says_why(worker, name, message):
    with pytest.raises(TrimtabError, match=message):
        worker.call(f"{EXAMINER}:describe", Source(name))


@pytest.mark.parametrize(
    ("file", "rows", "message"),
    [
        ("other/test.jsonl", [], "no folder for the task 'mine'. Its folders are: other"),
        ("mine/dev.jsonl", [], "neither test.jsonl nor the BEIR layout"),
        ("mine/test.jsonl", [], "two different values"),
        ("mine/test.jsonl", [{"sentence1": "a", "sentence2": "b", "score": "high"}], "line 1: score"),
        ("mine/test.jsonl", [{"query": "a", "positive": [], "negative": ["b"]}], "line 1: positive"),
    ],
)
def test_bad_local_files_get_a_clear_error(worker, tmp_path, file, rows, message):
    write(tmp_path / file, rows)
    with pytest.raises(TrimtabError, match=message):
        worker.call(f"{EXAMINER}:describe", Source("mine", tmp_path))


def test_rules_cannot_be_scored_without_a_collection(encoder, local):
    with pytest.raises(TrimtabError, match="Give --collection"):
        next(score_tasks(Subject(encoder, Settings()), [Source("pairs", local)], ["frame-rules"]))


@pytest.mark.parametrize(
    ("prefixes", "category", "role", "expected"),
    [
        (("search_query: ", "search_document: "), "Retrieval", "document", "search_document: "),
        (("search_query: ", "search_document: "), "Clustering", "text", "clustering: "),
        (("search_query: ", "search_document: "), "Reranking", "query", "classification: "),
        (("query: ", "passage: "), "STS", "text", "query: "),
        (("Search for: ", ""), "STS", "text", ""),
    ],
)
def test_each_task_gets_the_prefix_of_the_published_scores(prefixes, category, role, expected):
    identity = Identity(model="m", revision="r", query_prefix=prefixes[0], document_prefix=prefixes[1], pooling="mean")
    assert prefix_for(identity, category, role) == expected
