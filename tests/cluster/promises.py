"""What several servers on one database must do, with Ray or without. `clients` reach them all between them."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import quote

import httpx

from tests.programs import eventually

C = "/v1/collections/sample"
KEY = "an-admin-key"
FIXES = [
    {"query": "java", "prefer": ["java-coffee-2"], "avoid": ["java-language-1"]},
    {"query": "jaguar", "prefer": ["jaguar-car-1"], "filter": {"word": "jaguar"}},
]
QUERIES = ["java", "tell me about java", "jaguar", "a snake in the forest", "java compiler", "bank"]
FILTERS = [None, {"word": "jaguar"}, {"word": {"$gte": "j", "$lt": "p"}}, {"word": {"$nin": ["java", "python"]}}]


def client(url, key=KEY):
    return httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=60, trust_env=False)


def search(http, query, path=C, **fields):
    return http.post(f"{path}/search", json={"query": query, **fields}).raise_for_status().json()


def everywhere(clients, action, times=24):
    """Many at once, so that a load balancer spreads them."""
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(action, itertools.islice(itertools.cycle(clients), times)))


def check_same_results(clients, alone, path=C):
    """Returns the largest difference between two scores, and how many searches fired a rule."""
    worst = fired = 0
    for query, filter in itertools.product(QUERIES, FILTERS):
        expected = alone.search(query, k=50, filter=filter)
        assert expected.hits
        for found in everywhere(clients, lambda http: search(http, query, path, k=50, filter=filter), 4):  # noqa: B023
            assert [(h["id"], h["text"], h["metadata"]) for h in found["hits"]] == [
                (h.id, h.text, h.metadata) for h in expected.hits
            ]
            assert found["rules_applied"] == expected.rules_applied
            for ours, theirs in zip(found["hits"], expected.hits, strict=True):
                worst = max(worst, abs(ours["score"] - theirs.score), abs(ours["base_score"] - theirs.base_score))
        fired += bool(expected.rules_applied)
    assert worst <= 1e-4
    return worst, fired


def check_a_rule_fires_everywhere_at_once(clients):
    asked = search(clients[0], "python")["search_id"]
    fix = {"search_id": asked, "prefer": ["python-snake-1"], "avoid": ["python-language-1"]}
    for answer in everywhere(clients, lambda http: http.post(f"{C}/rules", json=fix | {"dry_run": True}), 8):
        assert answer.raise_for_status().json()["query"] == "python"
    rule = clients[-1].post(f"{C}/rules", json=fix).raise_for_status().json()["id"]
    assert all(found["rules_applied"] == [rule] for found in everywhere(clients, lambda http: search(http, "python")))
    for http in clients:
        eventually(lambda: http.get(f"{C}/rules/{rule}").json()["firings"] == 24, seconds=20)  # noqa: B023
    clients[0].delete(f"{C}/rules/{rule}").raise_for_status()
    assert not any(found["rules_applied"] for found in everywhere(clients, lambda http: search(http, "python")))


class Load:
    """Two writers and a searcher, which go on through errors and note what was acknowledged."""

    def __init__(self, clients, name):
        self.documents, self.notes, self.searches, self.failures, self.longest_gap = [], [], 0, 0, 0
        self._clients, self._name, self._last = clients, name, time.monotonic()
        self.stopping = threading.Event()

    def run(self, step):
        for n, http in enumerate(itertools.cycle(self._clients)):
            if self.stopping.wait(0.05):
                return
            try:
                step(http, n)
            except httpx.HTTPError:
                self.failures += 1

    def add(self, http, n):
        batch = [{"id": f"{self._name}/{n}{s}", "text": f"Load {n}{s}", "metadata": {self._name: n}} for s in "ab"]
        http.post(f"{C}/documents", json={"documents": batch}).raise_for_status()
        self.documents += [document["id"] for document in batch]

    def correct(self, http, n):
        fix = {"query": "mercury", "scope": "exact", "pin": ["java-island-1"], "note": f"{self._name} {n}"}
        http.post(f"{C}/rules", json=fix).raise_for_status()
        self.notes.append(fix["note"])

    def search(self, http, _):
        assert search(http, "java")["rules_applied"]
        self.searches += 1
        self.longest_gap, self._last = max(self.longest_gap, time.monotonic() - self._last), time.monotonic()

    def wait_for_more(self):
        before = len(self.documents), len(self.notes), self.searches
        now = lambda: (len(self.documents), len(self.notes), self.searches)  # noqa: E731
        eventually(lambda: all(new >= old + 6 for old, new in zip(before, now(), strict=True)))

    def check(self):
        ours = {self._name: {"$exists": True}}
        for found in everywhere(self._clients, lambda http: search(http, "load", k=1000, filter=ours), 8):
            ids = {hit["id"] for hit in found["hits"]}
            assert ids >= set(self.documents)
            assert {id[:-1] + s for id in ids for s in "ab"} == ids  # a batch is whole or absent
        self._clients[0].get(f"{C}/documents/{quote(self.documents[-1], safe='')}").raise_for_status()
        events = self._clients[0].get(f"{C}/audit", params={"limit": 1000}).json()["events"]
        assert {event["after"]["note"] for event in events if event["after"]} >= set(self.notes)


@contextmanager
def under_load(clients, name, report):
    """Whatever the block breaks, every kind of request must work again, with no acknowledged write lost."""
    load = Load(clients, name)
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(load.run, step) for step in (load.add, load.correct, load.search)]
        try:
            load.wait_for_more()
            yield
            load.wait_for_more()
        finally:
            load.stopping.set()
            for run in runs:
                run.result()
    load.check()
    report(
        f"{name}: {len(load.documents)} documents and {len(load.notes)} rule changes acknowledged, none lost; "
        f"{load.failures} requests failed; at most {load.longest_gap:.1f} s without a search."
    )
