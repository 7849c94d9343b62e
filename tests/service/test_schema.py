"""No request gets a 5xx. `SCHEMA_SECONDS=600 ./test.sh -k schemathesis` runs all of its phases."""

import json
import os
import subprocess

import pytest

from tests.programs import TRIMTAB, Server

C = "/v1/collections/sample"
SECONDS = os.environ.get("SCHEMA_SECONDS")
EFFORT = [f"--max-time={SECONDS}"] if SECONDS else ["--phases=fuzzing", "--max-examples=15"]

# Real names and ids get requests past 404. Dropping, deleting by filter and learning go to a spare, empty
# collection, so that the sample lasts and no training starts.
CONFIG = """
[dictionaries]
documents.values = {documents}
rules.values = {rules}
concepts.values = {concepts}
searches.values = {searches}
queries.values = ["java", "jaguar speed", "python"]
events.values = [1, 2, 3, 4, 5]

[parameters]
"path.collection" = "sample"
"path.event" = {{ dictionary = "events", probability = 0.8 }}
"body.id" = {{ dictionary = "documents", probability = 0.8 }}
"body.query" = {{ dictionary = "queries", probability = 0.7 }}
"body.prefer[*]" = {{ dictionary = "documents", probability = 0.9 }}
"body.avoid[*]" = {{ dictionary = "documents", probability = 0.9 }}
"body.pin[*]" = {{ dictionary = "documents", probability = 0.9 }}
"body.hide[*]" = {{ dictionary = "documents", probability = 0.9 }}
"body.steer[*].concept" = {{ dictionary = "concepts", probability = 0.9 }}
"body.edits[*].concept" = {{ dictionary = "concepts", probability = 0.9 }}

[[operations]]
include-name = [
    "DELETE /v1/collections/{{collection}}",
    "POST /v1/collections/{{collection}}/delete",
    "POST /v1/collections/{{collection}}/concepts/learn",
]
parameters = {{ "path.collection" = "spare" }}
"""
IDS = """
[[operations]]
include-path-regex = "/{0}/.id.$"
parameters = {{ "path.collection" = "sample", "path.id" = {{ dictionary = "{0}", probability = 0.8 }} }}
"""


@pytest.fixture
def server(data):
    """No made-up model name may reach the hub, and no time goes on writing answers."""
    with Server(data, HF_HUB_OFFLINE="1", TRIMTAB_CHAT_MODEL="/no/such/model") as server:
        yield server


def test_schemathesis_finds_no_server_error(server, tmp_path):
    http = server.http
    http.put("/v1/collections/spare").raise_for_status()
    ids = {kind: [item["id"] for item in http.get(f"{C}/{kind}").json()[kind]] for kind in ("documents", "concepts")}
    made = [http.post(f"{C}/rules", json={"query": id, "prefer": [id]}) for id in ids["documents"][::3]]
    ids["rules"] = [answer.raise_for_status().json()["id"] for answer in made]
    ids["searches"] = [http.post(f"{C}/search", json={"query": "java"}).json()["search_id"]]
    config = CONFIG.format(**{kind: json.dumps(values) for kind, values in ids.items()})
    (tmp_path / "schemathesis.toml").write_text(config + "".join(map(IDS.format, ids)))

    options = ["--checks=not_a_server_error", "--seed=0", *EFFORT]
    options += ["--suppress-health-check=all", "--generation-database=none", "--request-timeout=180", "--no-shrink"]
    command = [TRIMTAB.with_name("schemathesis"), "run", f"{server.url}/openapi.json", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=os.environ | {"no_proxy": "*"})
    print(done.stdout, done.stderr)
    assert done.returncode == 0

    requests = [line for line in map(json.loads, server.log.splitlines()) if "route" in line]
    assert not [request for request in requests if request["status"] >= 500]
    reached = {(r["method"], r["route"]) for r in requests if r["status"] != 404}
    assert reached >= {(r["method"], r["route"]) for r in requests if "{collection}" in r["route"]}
    assert http.post(f"{C}/search", json={"query": "java"}).json()["hits"]


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


def test_odd_requests_that_a_fuzzer_seldom_makes_get_no_server_error(server):
    concept, broken = server.http.get(f"{C}/concepts?q=java").json()["concepts"][0]["id"], "\ud800"
    fix = {"query": "java", "prefer": ["java-island-2"], "avoid": ["java-language-1"], "dry_run": True}
    huge = [{"concept": concept, "scale": 1000, "add": 100}] * 64
    requests = [
        *(
            (f"{C}/rules", fix | {"strength": s, "method": m})
            for s in (1e-320, 0.01, 32, 100)
            for m in ("concepts", "paper")
        ),
        (f"{C}/rules", fix | {"search_id": broken}),
        (f"{C}/rules", {"query": "q", "edits": [{"concept": concept, "add": 1, "label": broken}]}),
        (f"{C}/rules", {"query": "?", "hide": ["java-island-1"], "expires_at": "9999-12-31T23:59:59-23:59"}),
        (f"{C}/rules", {"query": "!", "hide": ["java-island-1"], "expires_at": "0001-01-01T00:00:00+23:59"}),
        (f"{C}/rules", {"scope": "global", "edits": huge[:8]}),
        (f"{C}/search", {"query": "java", "steer": huge, "explain": True}),
        (f"{C}/search", {"query": "\0", "steer": [{"text": "\u200b", "add": 1}], "filter": {"\0": {"$gt": 10**300}}}),
        ("/v1/embeddings", {"input": "java", "input_type": "query", "collection": broken}),
        *(
            ("/v1/embeddings", {"input": "java", "input_type": "query", "collection": "sample", "model": model})
            for model in ("~no-such-user", "x" * 1000, "\0")
        ),
        *(
            (f"{C}/documents", {"documents": [{"id": str(n), "text": "java", "metadata": metadata}]})
            for n, metadata in enumerate([*map(nested, (30, 100, 200, 250, 253, 254, 255, 400)), {"n": 10**400}])
        ),
        (f"{C}/search", {"query": "java", "k": 1000}),
    ]
    failures = []
    for path, body in requests:
        answer = server.http.post(path, content=json.dumps(body), headers={"content-type": "application/json"})
        if answer.is_server_error or '"score":null' in answer.text:
            failures.append((path, json.dumps(body)[:200]))
    assert failures == []
    assert not server.http.get(f"{C}/documents", params={"limit": 1000}).is_server_error


def test_refining_a_rule_past_its_limits_is_refused_and_leaves_the_collection_whole(server):
    http = server.http
    ids = [document["id"] for document in http.get(f"{C}/documents", params={"limit": 101}).json()["documents"]]
    rule = http.post(f"{C}/rules", json={"query": "java", "hide": ids[:100]}).raise_for_status().json()
    assert http.post(f"{C}/rules", json={"query": "java", "hide": ids[100:]}).status_code == 422
    assert http.post(f"{C}/search", json={"query": "java"}).json()["rules_applied"] == [rule["id"]]


def test_writes_go_on_after_two_targets_of_a_rule_have_become_one(server):
    http, twins = server.http, [{"id": id, "text": "Java, the programming language."} for id in "ab"]
    http.post(f"{C}/documents", json={"documents": twins}).raise_for_status()
    http.post(f"{C}/rules", json={"query": "java", "avoid": ["a", "b"]}).raise_for_status()
    for id in "ab":
        http.delete(f"{C}/documents/{id}").raise_for_status()
    http.post(f"{C}/documents", json={"documents": twins}).raise_for_status()
    assert not {"a", "b"} & {
        hit["id"] for hit in http.post(f"{C}/search", json={"query": "java", "k": 5}).json()["hits"]
    }
