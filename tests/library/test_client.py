import subprocess
import sys
from typing import get_type_hints

import httpx
import numpy as np
import pytest

from tests.programs import Server
from trimtab import Client, TrimtabError, client
from trimtab.errors import Conflict, Forbidden, InvalidInput, NotFound

IDS = ["..", "/srv/docs/é?#%2F.md", "a/../b", "z"]


def holds(shape, answer):
    """Whether the server's answer has what the client's type promises."""
    absent = get_type_hints(shape).keys() - answer.keys()
    return shape.__required_keys__ <= answer.keys() and absent <= {"explanation", "map"}


def test_documents_are_written_paged_and_deleted_whatever_their_ids(server):
    with Client(server.url) as remote:
        notes = remote.create("notes")
        documents = [{"id": id, "text": f"Note {i}", "title": "", "metadata": {"n": i}} for i, id in enumerate(IDS)]
        assert notes.add(documents) == {"added": 4, "replaced": 0, "unchanged": 0}
        assert [notes.get(id) for id in IDS] == list(notes.documents(page_size=3)) == documents
        assert list(notes.documents({"n": {"$gte": 3}})) == documents[3:]
        assert notes.delete("..") == documents[0] and notes.delete_where({"n": 2}) == 1
        notes.purge(IDS[1])
        assert holds(client.CollectionInfo, info := notes.info()) and info["documents"] == 1
        remote.drop("notes")
        assert [info["name"] for info in remote.collections()] == ["sample"]


def test_a_search_is_corrected_and_embeddings_are_the_encoder_s(server, encoder, monkeypatch):
    with Client(server.url) as remote:
        sample = remote.collection("sample")
        rule = sample.correct("java", prefer=["java-island-2"], avoid=["java-language-1"], note="travel")
        found, other = sample.search_many(["java", "mercury"], k=5)
        assert holds(client.Rule, rule) and holds(client.Results, found) and holds(client.Hit, found["hits"][0])
        assert "java-island-2" in [hit["id"] for hit in found["hits"]]
        assert (found["rules_applied"], other["rules_applied"]) == ([rule["id"]], [])
        assert sample.update_rule(rule["id"], paused=True)["state"] == sample.rules()[0]["state"] == "paused"
        assert not sample.search("java")["rules_applied"]
        assert sample.delete_rule(rule["id"])["id"] == rule["id"] and not sample.rules()
        assert holds(client.Concept, sample.concepts("island", limit=1)[0])

        monkeypatch.setattr(client, "EMBEDDING_BATCH", 2)
        np.testing.assert_allclose(remote.embed(IDS[:3], "document"), encoder.documents(IDS[:3]), atol=1e-5)


def test_failures_raise_the_library_s_errors(data, monkeypatch):
    with Server(data, TRIMTAB_API_KEY="a-long-secret-for-this-test") as server:
        with Client(server.url, "wrong") as stranger, pytest.raises(Forbidden):
            stranger.collections()
        monkeypatch.setenv("TRIMTAB_API_KEY", "a-long-secret-for-this-test")
        remote = Client(server.url)
        sample = remote.collection("sample")
        for kind, field, call in [
            (NotFound, "id", lambda: sample.get("absent")),
            (InvalidInput, "k", lambda: sample.search("java", k=0)),
            (InvalidInput, None, lambda: sample.add([{"id": "a", "text": "a", "metadata": {"n": float("nan")}}])),
            (InvalidInput, None, lambda: sample.delete("")),
            (Conflict, "model", lambda: remote.create("sample", "another/model")),
        ]:
            with pytest.raises(kind) as caught:
                call()
            assert caught.value.field == field
    with remote, pytest.raises(TrimtabError, match="No answer from"):
        remote.collections()


def test_a_busy_server_is_asked_again_and_a_proxy_s_page_is_not_an_answer(monkeypatch):
    busy = httpx.Response(429, json={"error": {"message": "Busy.", "param": None}})
    answers = [busy, httpx.Response(200, json={"collections": []}), busy, busy, httpx.Response(404, text="<html>")]
    monkeypatch.setattr(client.time, "sleep", lambda _: None)
    with Client(retries=1, transport=httpx.MockTransport(lambda _: answers.pop(0))) as remote:
        assert remote.collections() == []
        with pytest.raises(TrimtabError, match="Busy"):
            remote.collections()
        with pytest.raises(TrimtabError, match="404 Not Found, and not as Trimtab does"):
            remote.collections()


def test_the_client_loads_none_of_the_engine():
    code = "import sys, trimtab; trimtab.Client().collection('a'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "httpx" in loaded and not {"faiss", "onnxruntime", "sqlalchemy", "numpy", "torch"} & set(loaded)
