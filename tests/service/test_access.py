import socket
from urllib.parse import urlsplit

import httpx

from tests.programs import Server, eventually, run
from trimtab.keys import Key, create_key, revoke_key

C = "/v1/collections/sample"


def client(server, trimtab, **fields):
    secret = create_key(trimtab.store, Key(**fields))
    return httpx.Client(base_url=server.url, headers={"Authorization": f"Bearer {secret}"}, timeout=60, trust_env=False)


def test_on_loopback_another_origin_or_host_name_cant_drive_the_api(server):
    assert server.http.get(C, headers={"Origin": server.url}).status_code == 200
    for headers in ({"Origin": "https://example.org"}, {"Origin": "null"}, {"Host": "example.org"}):
        assert server.http.delete(C, headers=headers).status_code == 403
    assert server.http.get(C).json()["documents"] == 300


def test_another_address_needs_a_key(data):
    assert "keys create" in run("serve", "--host", "0.0.0.0", "--data", data, check=False).stderr


def test_roles_collections_and_revoking(server, trimtab):
    calls = [
        ("POST", f"{C}/search", {"query": "java"}),
        ("POST", f"{C}/documents", {"documents": [{"id": "a", "text": "t"}]}),
        ("POST", f"{C}/rules", {"query": "java", "prefer": ["java-island-2"]}),
    ]

    def statuses(http):
        return [http.request(method, path, json=body).status_code for method, path, body in calls]

    searcher = client(server, trimtab, id="k1", role="search")
    assert statuses(searcher) == [200, 403, 403]
    assert statuses(client(server, trimtab, role="write")) == [200, 200, 403]
    assert statuses(client(server, trimtab, role="admin", collections=["sample"])) == [200, 200, 201]
    elsewhere = client(server, trimtab, role="admin", collections=["other"])
    assert statuses(elsewhere) == [403, 403, 403]
    assert elsewhere.get("/v1/collections").json() == {"collections": []}
    assert elsewhere.get("/metrics").status_code == 403
    assert (
        elsewhere.post("/v1/embeddings", json={"input": "a", "collection": "sample", "input_type": "query"}).status_code
        == 403
    )
    assert statuses(server.http) == [401, 401, 401]
    assert server.http.get("/healthz").is_success
    revoke_key(trimtab.store, "k1")
    eventually(lambda: statuses(searcher) == [401, 401, 401])


def test_a_tenant_cant_read_overwrite_or_delete_anothers_document(server, trimtab, sample):
    tenant, theirs = client(server, trimtab, role="admin", filter={"word": "java"}), sample.get("python-snake-1")
    their_rule = sample.correct("python", prefer=[theirs.id], filter={"word": "python"})

    def add(**document):
        return tenant.post(f"{C}/documents", json={"documents": [{"text": "mine", **document}]}).status_code

    for filter in (None, {"$or": [{"word": "python"}, {"word": "java"}]}):
        hits = tenant.post(f"{C}/search", json={"query": "python", "k": 100, "filter": filter}).json()["hits"]
        assert {hit["metadata"]["word"] for hit in hits} == {"java"}
    assert len(tenant.get(f"{C}/documents").json()["documents"]) == 25
    assert tenant.get(f"{C}/documents/{theirs.id}").status_code == 404
    assert tenant.delete(f"{C}/documents/{theirs.id}").status_code == 404
    assert tenant.post(f"{C}/purge", json={"id": theirs.id}).status_code == 404
    assert tenant.post(f"{C}/delete", json={"filter": {"word": "python"}}).json() == {"deleted": 0}
    assert add(id=theirs.id, metadata={"word": "java"}) == add(**theirs.model_dump()) == 403
    assert add(id="new", metadata={"word": "python"}) == add(id="new") == 403
    assert add(id="new", metadata={"word": ["java", "python"]}) == 403
    assert tenant.get(C).json()["documents"] == 25
    assert add(id="new", text=theirs.text, metadata={"word": "java"}) == 200
    assert tenant.post(f"{C}/purge", json={"id": "new"}).is_success
    assert tenant.delete(C).status_code == 403
    for method in ("GET", "PATCH", "DELETE"):
        assert tenant.request(method, f"{C}/rules/{their_rule.id}", json={}).status_code == 404
    assert (sample.get(theirs.id), sample.rules.get(their_rule.id).state) == (theirs, "active")
    assert sample.info().documents == 300


def test_a_tenant_makes_rules_for_itself_and_sees_nothing_drawn_from_others(server, trimtab, sample):
    tenant = client(server, trimtab, role="admin", filter={"word": "java"})
    sample.correct("python", prefer=["python-snake-1"])
    rule = tenant.post(f"{C}/rules", json={"query": "java", "prefer": ["java-island-2"], "scope": "global"}).json()
    assert (rule["filter"], rule["report"], {edit["label"] for edit in rule["edits"]}) == ({"word": "java"}, None, {""})
    assert tenant.patch(f"{C}/rules/{rule['id']}", json={"filter": None}).json()["filter"] == {"word": "java"}
    assert [r["id"] for r in tenant.get(f"{C}/rules").json()["rules"]] == [rule["id"]]
    assert tenant.post(f"{C}/search", json={"query": "java"}).json()["rules_applied"] == [rule["id"]]
    assert sample.search("java").rules_applied == []
    assert tenant.post(f"{C}/rules", json={"query": "q", "prefer": ["python-snake-1"]}).status_code == 422
    assert tenant.post(f"{C}/search", json={"query": "java", "explain": True}).status_code == 403
    for path in ("concepts", f"concepts/{rule['edits'][0]['concept']}", "audit", "searches", "guards", "rules/export"):
        assert tenant.get(f"{C}/{path}").status_code == 403


def test_a_full_queue_of_writes_gets_429_while_searches_go_on(data):
    with (
        Server(data, TRIMTAB_MAX_QUEUE="1") as server,
        socket.create_connection(("127.0.0.1", urlsplit(server.url).port)) as slow,
    ):
        head = f"POST {C}/documents HTTP/1.1\r\nHost: localhost\r\nContent-Length: 10\r\nExpect: 100-continue\r\n\r\n"
        slow.sendall(head.encode())
        assert b"100 Continue" in slow.recv(100)  # it is now under way, waiting for its body
        assert server.http.get(C).status_code == 429
        assert server.http.post(f"{C}/search", json={"query": "java"}).is_success
