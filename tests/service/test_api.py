import json
from urllib.parse import quote

import pytest

from tests.programs import Server, eventually, run
from trimtab_service.cli.index import SAMPLE

C = "/v1/collections/sample"
FIX = {"query": "java", "prefer": ["java-island-2"], "avoid": ["java-language-1"]}


def search(server, query="java", **fields):
    return server.http.post(f"{C}/search", json={"query": query, **fields}).raise_for_status().json()


def test_a_rule_survives_kill_9_and_deleting_it_restores_the_ranking(data):
    with Server(data) as server:
        before, other = search(server)["hits"], search(server, "python")["hits"]
        made = server.http.post(f"{C}/rules", json=FIX)
        rule, fixed = made.json(), search(server)["hits"]
        assert made.status_code == 201
        assert all(edit.keys() == {"concept", "label", "scale", "add"} and edit["label"] for edit in rule["edits"])
        assert fixed != before
        server.kill()
    with Server(data) as server:
        after = search(server)
        assert (after["hits"], after["rules_applied"]) == (fixed, [rule["id"]])
        assert search(server, "python")["hits"] == other
        assert "java-island-2" in [hit["id"] for hit in search(server, rules=False, steer=rule["edits"], k=5)["hits"]]
        server.http.delete(f"{C}/rules/{rule['id']}").raise_for_status()
        assert search(server)["hits"] == before


def test_a_server_sees_what_the_command_line_writes(server, data):
    run("correct", "java", "--prefer", "java-island-2", "--data", data)
    assert len(search(server)["rules_applied"]) == 1


def test_documents_under_awkward_ids_paging_and_deleting(server):
    http, ids = server.http, ["a/b/c.md", "café ☕", "50% ?#", "007", "x/"]
    documents = [{"id": id, "text": f"Text of {id}", "title": "", "metadata": {"batch": 1}} for id in ids]
    assert http.post(f"{C}/documents", json={"documents": documents}).json()["added"] == 5
    assert [http.get(f"{C}/documents/{quote(id, safe='')}").json() for id in ids] == documents

    seen, after = [], ""
    while after is not None:
        page = http.get(f"{C}/documents", params={"after": after, "limit": 2, "filter": '{"batch": 1}'}).json()
        seen, after = seen + [document["id"] for document in page["documents"]], page["next"]
    assert seen == sorted(ids)

    assert http.delete(f"{C}/documents/a/b/c.md").is_success
    for everything in ({}, {"$or": [{}]}):
        assert http.post(f"{C}/delete", json={"filter": everything}).status_code == 422
    assert http.post(f"{C}/delete", json={"filter": {"batch": 1}}).json() == {"deleted": 4}
    assert http.delete(C).json()["documents"] == 300
    assert http.get(C).status_code == 404
    assert http.put(C).json()["documents"] == 0
    assert search(server)["hits"] == []


def test_batches_thresholds_and_several_passages(server):
    text = "\n\n".join(json.loads(line)["text"] for line in SAMPLE.read_text().splitlines() if '"java"' in line)
    server.http.post(f"{C}/documents", json={"documents": [{"id": "long", "text": text}]})
    requests = [{"query": "java", "k": 30, "passages": 3}, {"query": "python", "min_score": 0.5}]
    several, strong = server.http.post(f"{C}/search/batch", json={"searches": requests}).json()["results"]
    assert [several["hits"], strong["hits"]] == [search(server, **request)["hits"] for request in requests]
    assert len({hit["start"] for hit in several["hits"] if hit["id"] == "long"}) == 3
    assert strong["hits"] == [hit for hit in search(server, "python")["hits"] if hit["score"] >= 0.5] != []


def test_a_purge_erases_the_text_from_rules_the_audit_log_and_the_disk(server, data):
    secret = {"id": "secret", "text": "Java trip: the door code of the villa is xylophone-4417."}
    server.http.post(f"{C}/documents", json={"documents": [secret]})
    server.http.post(f"{C}/rules", json={"query": "java", "prefer": ["secret", "java-island-2"]}).raise_for_status()
    server.http.post(f"{C}/rules", json={"query": "villa", "prefer": ["secret"]}).raise_for_status()
    server.http.delete(f"{C}/documents/secret")
    assert "xylophone" in server.http.get(f"{C}/audit").text

    server.http.post(f"{C}/purge", json={"id": "secret"}).raise_for_status()
    (rule,) = server.http.get(f"{C}/rules").json()["rules"]
    assert (rule["prefer"], rule["state"]) == (["java-island-2"], "active")
    assert not [file for file in data.iterdir() if b"xylophone" in file.read_bytes()]


def test_errors_name_the_field_and_the_cause(server):
    blank = {"documents": [{"id": "a", "text": "fine"}, {"id": "b", "text": " "}]}
    for method, path, body, status, field, cause in [
        ("POST", f"{C}/documents", blank, 422, "documents[1]", "'b' is blank"),
        ("GET", f"{C}/documents/a", None, 404, "id", "no document 'a'"),
        ("POST", "/v1/collections/nope/search", {"query": "q"}, 404, "collection", "no collection 'nope'"),
        ("POST", f"{C}/search", {"query": "q", "k": 1001}, 422, "k", "1000"),
        ("POST", f"{C}/search", {"query": "q", "top_k": 1}, 422, "top_k", "not permitted"),
        ("POST", f"{C}/search", {"query": "q", "filter": {"a": {"$near": 1}}}, 422, "filter", "$near"),
        ("POST", f"{C}/rules", {"query": "q", "prefer": ["nope"]}, 404, "prefer", "no document 'nope'"),
        ("DELETE", f"{C}/rules/r1", None, 404, "id", "no rule 'r1'"),
        ("PUT", C, {"model": "intfloat/e5-small-v2"}, 409, "model", "can't be mixed"),
        ("PUT", "/v1/collections/new", {"model": "intfloat/e5-small-v2"}, 422, "model", "TRIMTAB_ALLOWED_MODELS"),
        ("PUT", "/v1/collections/new", {"model": "/tmp"}, 422, "model", "TRIMTAB_ALLOWED_MODELS"),
    ]:
        answer = server.http.request(method, path, json=body)
        assert (answer.status_code, answer.json()["error"]["param"]) == (status, field)
        assert cause in answer.json()["error"]["message"]
    assert "Content-Type" in server.http.post(f"{C}/search", data={"query": "q"}).text
    assert (
        "not valid JSON"
        in server.http.post(f"{C}/search", content="{", headers={"content-type": "application/json"}).text
    )
    assert [c["name"] for c in server.http.get("/v1/collections").json()["collections"]] == ["sample"]


def test_metrics_and_logs_hold_no_users_text_and_shutdown_is_clean(server):
    server.http.post(f"{C}/rules", json=FIX)
    for query in ("java", "zanzibar"):
        search(server, query)
    server.http.delete(f"{C}/documents/java-island-2")
    server.http.get(f"{C}/concepts", params={"q": "zanzibar"})
    metrics = server.http.get("/metrics").text
    assert 'trimtab_searches_total{collection="sample",steered="true"} 1.0' in metrics
    assert 'trimtab_rules{collection="sample",state="suspended"} 1.0' in metrics
    server.process.terminate()
    assert server.process.wait() == 0
    lines = [json.loads(line) for line in server.log.splitlines()]
    assert "/v1/collections/{collection}/search" in [line.get("route") for line in lines]
    assert not [word for word in ("zanzibar", "java") if word in server.log + metrics]


def test_from_an_empty_folder_with_no_network_twenty_documents_learn_their_concepts(tmp_path, encoder):
    documents = [json.loads(line) for line in SAMPLE.read_text().splitlines()][::15]
    with Server(tmp_path / "new", HF_HUB_OFFLINE="1") as server:
        server.http.put(C).raise_for_status()
        server.http.post(f"{C}/documents", json={"documents": documents}).raise_for_status()
        fix = {"query": "animal", "prefer": [documents[7]["id"]], "avoid": [documents[0]["id"]]}
        rule = server.http.post(f"{C}/rules", json=fix).json()
        assert rule["edits"] == []
        (job,) = eventually(
            lambda: [j for j in server.http.get("/v1/jobs").json()["jobs"] if j["state"] in ("done", "failed")]
        )
        assert job["error"] is None
        assert server.http.get(f"{C}/concepts").json()["concepts"]
        assert server.http.get(f"{C}/rules/{rule['id']}").json()["edits"]


@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_the_limit_is_refused(monkeypatch, trimtab, chunked):
    from fastapi.testclient import TestClient

    from trimtab_service.api import create_app, limits

    monkeypatch.setattr(limits, "MAX_BODY", 100)
    client, body = TestClient(create_app(trimtab, exposed=False), "http://localhost"), json.dumps({"query": "a" * 200})
    content = iter([body.encode()]) if chunked else body
    assert client.post(f"{C}/search", content=content, headers={"content-type": "application/json"}).status_code == 413
