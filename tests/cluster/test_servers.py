"""Two plain `trimtab serve` processes on one PostgreSQL database, each with its own data folder."""

import json
import time

import pytest

from tests.cluster.promises import C, check_a_rule_fires_everywhere_at_once, check_same_results, client, under_load
from tests.databases import PASSWORD
from tests.programs import Server, eventually, run
from trimtab.store.database import FILE
from trimtab_service.cli.index import SAMPLE

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def servers(moved, tmp_path_factory):
    folders = [tmp_path_factory.mktemp("server") for _ in range(2)]
    with Server(folders[0], **moved) as one, Server(folders[1], **moved) as other:
        yield [one, other]
    assert not any((folder / FILE).exists() for folder in folders)


@pytest.fixture
def clients(servers):
    return [client(server.url) for server in servers]


def test_they_give_one_machines_results(clients, alone, report):
    worst, fired = check_same_results(clients, alone)
    assert fired
    assert clients[0].get(C).json() == alone.info().model_dump()
    report(f"Two servers on PostgreSQL: the same hits as one machine, and scores within {worst:.0e}.")


def test_a_rule_fires_on_both_at_once(clients):
    check_a_rule_fires_everywhere_at_once(clients)


def test_a_key_works_on_both_until_it_is_revoked(servers, moved, tmp_path):
    made = run("keys", "create", "--role", "search", "--data", tmp_path, **moved)
    callers = [client(server.url, made.stdout.strip()) for server in servers]
    assert all(http.get(C).is_success for http in callers)
    run("keys", "revoke", made.stderr.split()[3].rstrip("."), "--data", tmp_path, **moved)
    eventually(lambda: all(http.get(C).status_code == 401 for http in callers), seconds=2)


def test_a_job_is_seen_through_the_other_server_and_goes_with_its_collection(clients):
    clients[0].put("/v1/collections/notes").raise_for_status()
    job = clients[0].post("/v1/collections/notes/files", files={"files": ("a.txt", b"Tea")}).json()["id"]
    assert eventually(lambda: clients[1].get(f"/v1/jobs/{job}").json()["result"])["added"] == 1
    clients[1].delete("/v1/collections/notes").raise_for_status()
    assert clients[0].get(f"/v1/jobs/{job}").status_code == clients[0].get("/v1/collections/notes").status_code == 404


def test_a_crash_of_postgresql_loses_nothing_and_needs_no_restart(servers, clients, postgres, report):
    with under_load(clients, "postgres", report):
        postgres.crash()
        try:
            eventually(lambda: clients[0].get("/readyz").status_code == 503)
            refusal = clients[0].get(C)
            assert clients[0].get("/healthz").is_success
        finally:
            postgres.start()
    assert (refusal.status_code, "TRIMTAB_DATABASE_URL" in refusal.text) == (503, True)
    eventually(lambda: all(http.get("/readyz").is_success for http in clients))
    assert PASSWORD not in refusal.text + servers[0].log + servers[1].log


def test_a_wrong_password_is_named_but_not_shown(postgres, tmp_path):
    url = postgres.url.replace(PASSWORD, "sesame")
    error = run("search", "q", "--data", tmp_path, check=False, TRIMTAB_DATABASE_URL=url).stderr
    assert "password authentication failed" in " ".join(error.split())
    assert "sesame" not in error


def test_concepts_are_learned_once_and_by_the_other_server_if_the_first_dies(servers, clients):
    def jobs(http):
        return [job["state"] for job in http.get("/v1/jobs").json()["jobs"] if job["collection"] == "new"]

    documents = [json.loads(line) for line in SAMPLE.read_text().splitlines()][::15]
    clients[0].put("/v1/collections/new").raise_for_status()
    clients[0].post("/v1/collections/new/documents", json={"documents": documents}).raise_for_status()
    eventually(lambda: jobs(clients[0]) == jobs(clients[1]) == ["running"])
    time.sleep(2)  # by now the other server has found them due too
    assert jobs(clients[0]) == ["running"]

    learner = next(n for n, server in enumerate(servers) if "started the 'learn' job of 'new'" in server.log.lower())
    servers[learner].kill()
    eventually(lambda: jobs(clients[1 - learner]) == ["done", "failed"])
    assert clients[1 - learner].get("/v1/collections/new").json()["concepts"]
