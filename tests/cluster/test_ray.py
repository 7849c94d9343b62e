"""Ray Serve and Ray Data on two nodes and PostgreSQL. The tests share one cluster, and the last ones break it."""

import json
import os
import random
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

import httpx
import psutil
import pytest

from tests.cluster.models import TIMED_MODEL
from tests.cluster.nodes import DASHBOARD, Cluster
from tests.cluster.promises import (
    KEY,
    C,
    check_a_rule_fires_everywhere_at_once,
    check_same_results,
    client,
    everywhere,
    search,
    under_load,
)
from tests.databases import PASSWORD
from tests.programs import TRIMTAB, Server, eventually, run
from trimtab import Settings, Trimtab
from trimtab_service.cli.index import SAMPLE

pytestmark = pytest.mark.cluster
DOCUMENTS = [json.loads(line) for line in SAMPLE.read_text().splitlines()]
THREADS = "2"


@pytest.fixture(scope="module")
def cluster(moved):
    folder = Path(tempfile.mkdtemp(prefix="ray-"))  # short, since Ray keeps its sockets there
    cluster = Cluster(folder, **moved, TRIMTAB_THREADS=THREADS, TRIMTAB_ALLOWED_MODELS=TIMED_MODEL)
    try:
        cluster.start_head()
        cluster.start_worker()
        yield cluster
    finally:
        for name in list(cluster.nodes):
            cluster.kill(name)
    shutil.rmtree(folder)


@pytest.fixture
def http(cluster):
    with client(cluster.url) as http:
        eventually(lambda: _answers(http))
        yield http


def _answers(http):
    try:
        return http.get("/readyz").is_success
    except httpx.TransportError:
        return False


def scale_up(cluster, http):
    eventually(lambda: everywhere([http], lambda http: search(http, "load"), 48) and len(cluster.replicas()) == 2)


def test_with_no_cluster_nothing_is_started_or_written(tmp_path):
    env = Cluster(tmp_path).env
    assert (
        "trimtab node" in run("index", SAMPLE, "-c", "c", "--ray", "--data", tmp_path / "d", check=False, **env).stderr
    )
    assert "TRIMTAB_DATABASE_URL" in run("node", "--serve", tmp_path / "serve.yaml", check=False, **env).stderr
    assert not (tmp_path / "d").exists()


def test_load_brings_a_second_replica_on_the_other_node(cluster, http):
    assert len(cluster.replicas()) == 1
    scale_up(cluster, http)
    assert len({replica["node_id"] for replica in cluster.replicas()}) == 2


def test_replicas_give_one_machines_results(cluster, http, alone, report):
    scale_up(cluster, http)
    worst, fired = check_same_results([http], alone)
    assert fired
    report(f"Two replicas on Ray: the same hits as one machine, and scores within {worst:.0e}.")


def test_a_rule_fires_on_every_replica_at_once(cluster, http):
    def steered(http):
        lines = http.get("/metrics").text.splitlines()
        started = next(line for line in lines if line.startswith("process_start_time"))
        return started, next(
            (line for line in lines if line.startswith("trimtab_searches_total{") and "true" in line), 0
        )

    scale_up(cluster, http)
    before = dict(everywhere([http], steered))
    check_a_rule_fires_everywhere_at_once([http])
    after = dict(everywhere([http], steered))
    assert [before[replica] != after[replica] for replica in after] == [True, True]


def test_it_is_the_same_api_and_keeps_its_secrets(cluster, http):
    document = {"id": "zanzibar/a%2Fb?\n\0é", "title": "", "text": "A zanzibar leopard", "metadata": {}}
    path = f"{C}/documents/{quote(document['id'], safe='')}"
    http.post(f"{C}/documents", json={"documents": [document]}).raise_for_status()
    assert http.get(path).json() == http.delete(path).json() == document
    assert http.get(path).json()["error"]["param"] == "id"
    assert http.post(f"{C}/search", json={"query": "zanzibar", "k": 0}).json()["error"]["param"] == "k"
    assert http.get("/console/").headers["content-type"].startswith("text/html")
    assert client(cluster.url, "wrong").get(C).status_code == 401
    assert httpx.get(f"{DASHBOARD}/api/serve/applications/", trust_env=False).status_code == 401

    logs = cluster.logs()
    assert "Usage reporting is disabled" in logs
    assert cluster.processes("head")[1].environ()["RAY_USAGE_STATS_REPORT_URL"] == ""
    assert not [secret for secret in ("zanzibar", PASSWORD, KEY) if secret in logs]
    for replica in cluster.replicas():
        libraries = " ".join(mapped.path for mapped in psutil.Process(replica["pid"]).memory_maps())
        assert ("faiss" in libraries, "libtorch" in libraries) == (True, False)


def test_the_cost_of_a_search_beside_a_single_process(cluster, http, moved, tmp_path, report):
    """Each query goes to each in turn, so that whatever else the machine does falls on all alike."""
    path, rng = "/v1/collections/timed", random.Random(0)
    queries = rng.sample(
        sorted({document["title"] for document in DOCUMENTS}), int(os.environ.get("TIMED_QUERIES", "220"))
    )
    env = {"TRIMTAB_API_KEY": KEY, "TRIMTAB_THREADS": THREADS, "TRIMTAB_MODEL": TIMED_MODEL}
    for place, more in ((tmp_path / "sqlite", {}), (tmp_path / "postgres", moved)):
        with Trimtab(Settings(data=place, database_url=more.get("TRIMTAB_DATABASE_URL"))) as trimtab:
            # Too few to learn concepts from, which would take the cores.
            trimtab.create("timed", TIMED_MODEL).add(DOCUMENTS[::16])
    with Server(tmp_path / "sqlite", **env) as one, Server(tmp_path / "postgres", **env | moved) as shared:
        targets = {"One process, SQLite": client(one.url), "One process, PostgreSQL": client(shared.url), "Ray": http}
        everywhere([http], lambda http: search(http, "warm up", path))
        times = {name: [] for name in targets}
        for query in queries:
            hits = set()
            for name, target in rng.sample(list(targets.items()), len(targets)):
                start = time.perf_counter()
                found = search(target, query, path)
                times[name].append(1000 * (time.perf_counter() - start))
                hits.add(tuple(hit["id"] for hit in found["hits"]))
            assert len(hits) == 1
    http.delete(path).raise_for_status()
    cuts = {name: statistics.quantiles(taken[20:], n=20) for name, taken in times.items()}
    rows = [f"| {name} | {cut[9]:.1f} | {cut[18]:.1f} |" for name, cut in cuts.items()]
    report("\n".join([f"| A search with {TIMED_MODEL} | Median, ms | 95th percentile |", "|---|---|---|", *rows]))


def test_bulk_embedding_resumes_and_matches_one_machine(cluster, alone, tmp_path):
    """Into SQLite, which shows that the workers need no database."""
    long = {"id": "long", "text": " ".join(document["text"] for document in DOCUMENTS[:30])}
    more = [{"id": f"x{n}", "text": f"{n} {long['text'][: 500 + n]}"} for n in range(400)]
    (extra := tmp_path / "more.jsonl").write_text("\n".join(map(json.dumps, [long, *more])))
    arguments = ["index", SAMPLE, extra, "-c", "bulk", "--ray", "--no-learn", "--json", "--data", tmp_path / "data"]
    env = cluster.env | {"TRIMTAB_DATABASE_URL": ""}
    with Trimtab(Settings(data=tmp_path / "data")) as trimtab:
        bulk = trimtab.create("bulk")
        with subprocess.Popen([TRIMTAB, *arguments], env=os.environ | env) as first:
            eventually(lambda: bulk.info().documents or first.poll() is not None)
            first.kill()
        written = bulk.info().documents
        assert 0 < written < 701
        counts = json.loads(run(*arguments, **env).stdout)
        assert (counts["unchanged"], counts["added"], counts["replaced"]) == (written, 701 - written, 0)

        here = trimtab.create("here")
        here.add([long])
        pairs = [(bulk.search("java", k=1000, passages=1000, filter=None), here.search("java", k=99, passages=99))]
        pairs += [(bulk.search(q, k=1000), alone.search(q, k=1000, rules=False)) for q in ("java", "a snake")]
        for spread, expected in pairs:
            scores = {(hit.id, hit.start, hit.text): hit.score for hit in spread.hits}
            assert len(expected.hits) > 1
            assert all(abs(scores[hit.id, hit.start, hit.text] - hit.score) < 1e-4 for hit in expected.hits)
        assert set(bulk.sources().values()) == {str(SAMPLE), str(extra)}


def test_a_killed_replica_is_replaced(cluster, http, report):
    scale_up(cluster, http)
    with under_load([http], "replica", report):
        os.kill(victim := cluster.replicas()[0]["pid"], signal.SIGKILL)
        eventually(lambda: victim not in [replica["pid"] for replica in cluster.wait_for_replicas(2)])


def test_replicas_outlast_a_crash_of_postgresql(cluster, http, postgres, report):
    with under_load([http], "database", report):
        postgres.crash()
        time.sleep(3)
        postgres.start()


def test_one_node_serves_while_the_other_is_dead_and_a_new_one_gets_a_replica(cluster, http, report):
    scale_up(cluster, http)
    assert {process.pid for process in cluster.processes("worker")} & {r["pid"] for r in cluster.replicas()}
    with under_load([http], "node", report):
        cluster.kill("worker")
    cluster.start_worker()
    cluster.wait_for_replicas(2)


def test_a_cluster_that_is_lost_whole_serves_again_once_its_head_is_started(cluster, http, report):
    with under_load([http], "cluster", report):
        cluster.kill("worker")
        cluster.kill("head")
        cluster.start_head()  # as Compose, systemd or Kubernetes would
