"""What is left after kill -9 and after a full disk. `CRASH_ROUNDS=50 ./test.sh -k kill` runs the long series."""

import itertools
import os
import random
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import numpy as np

from tests.programs import Server, eventually
from trimtab.store.database import FILE

C = "/v1/collections/sample"
ROUNDS = int(os.environ.get("CRASH_ROUNDS", "3"))
OURS = {"batch": {"$exists": True}}
FIXES = {
    "java": ["java-island-1", "java-island-2", "java-language-1"],
    "jaguar": ["jaguar-cat-1", "jaguar-cat-2", "jaguar-car-1"],
    "python": ["python-snake-1", "python-snake-2", "python-language-1"],
}
# The rules' own words are among these, so that new documents unseat rules, which must then be solved again.
WORDS = [*FIXES, "island", "coffee", "engine", "forest", "snake", "compiler", "river", "winter", "market", "bridge"]


def get(http, path, **params):
    return http.get(f"{C}/{path}", params=params).raise_for_status().json()


def search(http, query, **fields):
    return http.post(f"{C}/search", json={"query": query, **fields}).raise_for_status().json()


def stored_documents(http):
    return {d["id"]: d for d in get(http, "documents", filter='{"batch": {"$exists": true}}', limit=1000)["documents"]}


def stored_rules(http):
    return {rule["query"]: (rule["prefer"], rule["note"]) for rule in get(http, "rules")["rules"]}


def concept_ids(http):
    return {concept["id"] for concept in get(http, "concepts", limit=10_000)["concepts"]}


def change_documents(http, rng, documents):
    """What there will be after a random write, and the request that makes it."""
    if documents and rng.random() < 0.3:
        victim = documents[rng.choice(sorted(documents))]
        if rng.random() < 0.5:
            left = {id: d for id, d in documents.items() if d is not victim}
            return left, http.build_request("DELETE", f"{C}/documents/{victim['id']}")
        left = {id: d for id, d in documents.items() if d["metadata"] != victim["metadata"]}
        return left, http.build_request("POST", f"{C}/delete", json={"filter": victim["metadata"]})
    batch, metadata = {}, {"batch": rng.getrandbits(32)}
    for id in rng.sample([f"d{n}" for n in range(40)], rng.randint(1, 8)):
        text = " ".join(rng.choices(WORDS, k=300 if rng.random() < 0.03 else 5))  # a long one has several passages
        if id in documents and rng.random() < 0.5:  # only its metadata changes, and its vectors are copied
            text = documents[id]["text"]
        batch[id] = {"id": id, "title": "", "text": text, "metadata": metadata}
    return documents | batch, http.build_request("POST", f"{C}/documents", json={"documents": list(batch.values())})


def change_rules(http, rng, rules):
    query = rng.choice(list(FIXES))
    fields = {"prefer": [rng.choice(FIXES[query])], "note": str(rng.getrandbits(32))}
    changed = rules | {query: (fields["prefer"], fields["note"])}
    if query not in rules:
        return changed, http.build_request("POST", f"{C}/rules", json={"query": query, **fields})
    (rule,) = get(http, "rules", q=query)["rules"]
    if rng.random() < 0.3:
        return {q: r for q, r in rules.items() if q != query}, http.build_request("DELETE", f"{C}/rules/{rule['id']}")
    return changed, http.build_request("PATCH", f"{C}/rules/{rule['id']}", json=fields)


class Writer:
    """A client that writes until the server dies, and knows the two states that it may then find."""

    def __init__(self, change, stored):
        self._change, self._stored = change, stored
        self._acknowledged = self._sent = {}
        self.writes = self.cut_off = self.landed = 0

    def run(self, http, rng, pause):
        with suppress(httpx.TransportError):
            while True:
                self._sent, request = self._change(http, rng, self._acknowledged)
                answer = http.send(request)
                assert answer.is_success, answer.text
                self._acknowledged, self.writes = self._sent, self.writes + 1
                time.sleep(pause)

    def recover(self, http):
        found = self._stored(http)
        assert found in (self._acknowledged, self._sent)
        self.cut_off += self._sent != self._acknowledged
        self.landed += found != self._acknowledged
        self._acknowledged = self._sent = found
        return found


def check_index(http, encoder, documents):
    """Search finds each passage of each document, and no other, with its own text, metadata and vector."""
    passages = sorted((id, *span) for id, d in documents.items() for span in encoder.split("", d["text"]))
    vectors = encoder.documents([documents[id]["text"][start:end].strip() for id, start, end in passages])
    for query in ("a snake in the forest", "coffee market"):
        hits = search(http, query, k=1000, passages=1000, filter=OURS, rules=False)["hits"]
        hits.sort(key=lambda hit: (hit["id"], hit["start"]))
        assert [(hit["id"], hit["start"], hit["end"]) for hit in hits] == passages
        for hit in hits:
            document = documents[hit["id"]]
            assert (hit["text"], hit["metadata"]) == (document["text"][hit["start"] : hit["end"]], document["metadata"])
        np.testing.assert_allclose([hit["score"] for hit in hits], vectors @ encoder.queries([query])[0], atol=1e-4)
    info = http.get(C).json()
    assert (info["documents"], info["passages"]) == (300 + len(documents), 300 + len(passages))


def check_rules(http, new_concepts):
    """Each rule holds, is the one that the audit log ends with, and has switched dictionary if the collection has."""
    for rule in get(http, "rules")["rules"]:
        results = search(http, rule["query"], k=5)
        assert results["rules_applied"] == [rule["id"]]
        assert rule["prefer"][0] in [hit["id"] for hit in results["hits"]]
        events = get(http, "audit", rule=rule["id"], limit=1000)["events"]
        assert next(event["after"]["note"] for event in events if event["after"]) == rule["note"]
        assert {edit["concept"] for edit in rule["edits"]} <= (new_concepts or concept_ids(http))


def training_stage(round):
    """How far training gets in a round, as a test of its job, and whether that takes long. None: no training."""
    if round % 20 == 2:
        return lambda job: job["state"] == "done", True
    if round % 20 == 12:  # the switch is under way
        return lambda job: (job["stage"], job["total"]) == ("Learning concepts", 1), True
    if round % 10 == 6:
        return lambda job: job["stage"] == "Learning concepts", False
    return (lambda job: job["state"] == "running") if round % 2 else None, False


def train_until(http, reached):
    """Returns whether the job had been reported done."""
    id = http.post(f"{C}/concepts/learn").raise_for_status().json()["id"]

    def poll():
        job = http.get(f"/v1/jobs/{id}").json()
        assert job["error"] is None
        return reached(job) and job

    return eventually(poll, seconds=600)["state"] == "done"


def test_kill_9_loses_no_acknowledged_write_and_leaves_no_half_of_one(data, encoder):
    writers = Writer(change_documents, stored_documents), Writer(change_rules, stored_rules)
    concepts, learned, switches = None, False, 0
    for round in range(ROUNDS + 1):
        with Server(data) as server, ThreadPoolExecutor() as pool:
            documents, _ = (writer.recover(server.http) for writer in writers)
            check_index(server.http, encoder, documents)
            before, concepts = concepts, concept_ids(server.http)
            new = concepts - (before or concepts)
            assert new or not learned
            assert new or before in (None, concepts)
            check_rules(server.http, new)
            switches += bool(new)
            if round == ROUNDS:
                break

            rng, (reached, slow) = random.Random(round), training_stage(round)
            pause = 0.5 if slow else 0  # or else the writers would take the cores from training
            runs = [pool.submit(w.run, server.http, random.Random(rng.random()), pause) for w in writers]
            try:
                learned = train_until(server.http, reached) if reached else False
                time.sleep(rng.uniform(0, 0.03 if slow else 1.5))
            finally:
                server.kill()
            for run in runs:
                run.result()

    assert all(writer.writes for writer in writers)
    for name, w in zip(("Documents", "Rules"), writers, strict=True):
        print(f"{name}: {w.writes} writes acknowledged, {w.cut_off} cut off, of which {w.landed} were stored whole.")
    print(f"{ROUNDS} rounds, with {switches} switches of dictionary.")


def test_the_database_files_alone_bring_everything_back(data):
    def everything(http):
        results = search(http, "java", k=1000, explain=True)
        return results["hits"], results["explanation"], stored_rules(http), concept_ids(http)

    with Server(data) as server:
        http = server.http
        http.post(f"{C}/documents", json={"documents": [{"id": "new", "text": "Java coffee"}]}).raise_for_status()
        http.delete(f"{C}/documents/java-island-1").raise_for_status()
        http.post(f"{C}/rules", json={"query": "java", "prefer": ["java-island-2"]}).raise_for_status()
        before = everything(http)
        server.kill()
    others = [file for file in data.iterdir() if file.name not in (FILE, f"{FILE}-wal")]
    assert others
    for file in others:
        file.unlink()
    with Server(data) as server:
        assert everything(server.http) == before


@contextmanager
def files_limited_to(size):
    """A process started inside this keeps the limit, and its writes past it fail as on a full disk."""
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))


def test_a_full_disk_gives_a_clear_error_and_keeps_every_acknowledged_write(data, encoder):
    with files_limited_to((data / FILE).stat().st_size + 100_000):
        server = Server(data)
    documents = {}
    with server:
        for n in itertools.count():
            assert n < 100, "the limit was never reached"
            metadata = {"batch": n, "padding": "x" * 5000}
            batch = {f"{n}{s}": {"id": f"{n}{s}", "title": "", "text": f"{n} {s}", "metadata": metadata} for s in "abc"}
            answer = server.http.post(f"{C}/documents", json={"documents": list(batch.values())})
            if not answer.is_success:
                break
            documents |= batch
        assert documents
        assert answer.status_code == 503
        assert "disk's free space" in answer.json()["error"]["message"]
        check_index(server.http, encoder, documents)  # search goes on
        server.kill()
    with Server(data) as server:
        assert stored_documents(server.http) == documents
        server.http.post(f"{C}/documents", json={"documents": list(batch.values())}).raise_for_status()
        check_index(server.http, encoder, documents | batch)
