"""Many clients at once, against a brute-force model."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

C = "/v1/collections/sample"
SHARDS = 3
STEPS = 30
QUERIES = ["snake in the forest", "coffee market", "engine repair"]
WORDS = ["snake", "forest", "coffee", "market", "engine", "river", "winter", "bridge", "violin", "harvest", "tunnel"]


def call(http, method, path, body=None):
    answer = http.request(method, path, json=body)
    assert answer.is_success, answer.text
    return answer.json()


class Shard:
    """Documents and rules under a filter of their own, which only one client writes. So their states come in a
    known order, and a search by anyone must show one of those that held while it ran."""

    def __init__(self, http, number, embed):
        self._http, self._number, self._embed = http, number, embed
        self._rng, self.filter = random.Random(number), {"shard": number}
        self.states = [{}]  # each one's text by id; the last may be on its way
        self.acknowledged = 0
        self._rules = {}

    def work(self):
        for _ in range(STEPS):
            query, documents = self._rng.choice(QUERIES), self.states[-1]
            changes = [self._add, self._add, self._delete, self._edit_rule] if len(documents) > 5 else [self._add]
            self._rng.choice(changes)(documents, query)
            self._check_search(self.states[-1], query)

    def _write(self, documents, *request):
        self.states.append(documents)
        call(self._http, *request)
        self.acknowledged += 1

    def _add(self, documents, _):
        ids = self._rng.sample([f"s{self._number}-{n}" for n in range(12)], self._rng.randint(1, 4))
        batch = {id: " ".join(self._rng.sample(WORDS, 4)) for id in ids}
        body = [{"id": id, "text": text, "metadata": self.filter} for id, text in batch.items()]
        self._write(documents | batch, "POST", f"{C}/documents", {"documents": body})

    def _delete(self, documents, _):
        victim = self._rng.choice(sorted(documents))
        self._write({id: text for id, text in documents.items() if id != victim}, "DELETE", f"{C}/documents/{victim}")

    def _edit_rule(self, documents, query):
        pin, hide, prefer = ([id] for id in self._rng.sample(sorted(documents), 3))
        fields = {"pin": pin, "hide": hide, "prefer": prefer, "within": 3}
        if query not in self._rules:
            self._rules[query] = call(
                self._http, "POST", f"{C}/rules", {"query": query, "filter": self.filter} | fields
            )
        elif self._rng.random() < 0.3:
            call(self._http, "DELETE", f"{C}/rules/{self._rules.pop(query)['id']}")
        else:
            self._rules[query] = call(self._http, "PATCH", f"{C}/rules/{self._rules[query]['id']}", fields)

    def _check_search(self, documents, query):
        """Its writer sees exactly its own last write, under its own rule and no other shard's."""
        results = call(self._http, "POST", f"{C}/search", {"query": query, "filter": self.filter, "k": 6})
        rule, x = self._rules.get(query), self._embed(query, "queries")
        assert results["rules_applied"] == ([rule["id"]] if rule else [])
        pin, hide = (rule["pin"], rule["hide"]) if rule else ([], [])
        if rule:
            body = {"input": query, "input_type": "query", "collection": "sample", "filter": self.filter}
            x = np.array(call(self._http, "POST", "/v1/embeddings", body)["data"][0]["embedding"])
        scores = {id: float(self._embed(text, "documents") @ x) for id, text in documents.items() if id not in hide}
        top = sorted(scores, key=lambda id: (id not in pin, -scores[id], id))[:6]
        assert [(hit["id"], hit["text"]) for hit in results["hits"]] == [(id, documents[id]) for id in top]
        assert [hit["score"] for hit in results["hits"]] == pytest.approx([scores[id] for id in top], abs=1e-4)
        if rule and (now := call(self._http, "GET", f"{C}/rules/{rule['id']}"))["state"] == "active":
            assert now["prefer"][0] in top[:3]
        elif rule:  # it may be suspended only because its passage has gone
            assert documents.get(rule["prefer"][0]) != rule["passages"][rule["prefer"][0]]


def check_all_shards(http, shards, embed, query, filter):
    earliest = [shard.acknowledged for shard in shards]
    hits = call(http, "POST", f"{C}/search", {"query": query, "filter": filter, "k": 1000, "rules": False})["hits"]
    assert hits == sorted(hits, key=lambda hit: (-hit["score"], hit["id"]))
    for shard, first in zip(shards, earliest, strict=True):
        found = [hit for hit in hits if hit["metadata"] == shard.filter]
        possible = [sorted(state.items()) for state in shard.states[first:]]
        assert sorted((hit["id"], hit["text"]) for hit in found) in possible
        scores = [embed(hit["text"], "documents") @ embed(query, "queries") for hit in found]
        assert [hit["score"] for hit in found] == pytest.approx(scores, abs=1e-4)


def test_concurrent_searches_writes_and_rule_edits_agree_with_brute_force(server, encoder):
    embed = cache(lambda text, kind: getattr(encoder, kind)([text])[0])
    shards = [Shard(server.http, number, embed) for number in range(SHARDS)]

    def read(filter):
        rng = random.Random(0)
        while True:
            finished = all(writer.done() for writer in writers)
            check_all_shards(server.http, shards, embed, rng.choice(QUERIES), filter)
            if finished:
                return

    with ThreadPoolExecutor(SHARDS + 3) as pool:
        writers = [pool.submit(shard.work) for shard in shards]
        readers = [pool.submit(read, f) for f in (None, {"shard": {"$gte": 0}}, {"word": {"$exists": False}})]
    for client in writers + readers:
        client.result()


def test_a_batch_restores_its_unchanged_document_if_a_delete_overtakes_it(server):
    http, kept = server.http, {"id": "kept", "text": "A document that the batch repeats."}
    slow = [{"id": f"new-{n}", "text": " ".join(random.Random(n).choices(WORDS, k=200))} for n in range(40)]
    call(http, "POST", f"{C}/documents", {"documents": [kept]})
    with ThreadPoolExecutor() as pool:
        batch = pool.submit(call, http, "POST", f"{C}/documents", {"documents": [kept, *slow]})
        time.sleep(0.1)  # so that the delete is likely to come while the batch is being embedded
        call(http, "DELETE", f"{C}/documents/kept")
        overtaken = http.get(f"{C}/documents/new-0").status_code == 404
        batch.result()
    assert http.get(f"{C}/documents/kept").is_success or not overtaken
