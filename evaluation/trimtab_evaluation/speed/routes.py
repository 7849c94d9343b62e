"""Every route of the HTTP API, timed with small and large requests."""

import json
import statistics
import time
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlencode

import httpx

from trimtab import TrimtabError
from trimtab_evaluation.speed.load import Request, request, send
from trimtab_evaluation.speed.material import COLLECTION, PATH
from trimtab_evaluation.speed.sized import Sized, Times
from trimtab_evaluation.speed.stand import our_server, running

FEW, HALF = {"group": 7}, {"group": {"$lt": 50}}

ELSEWHERE = {
    "POST /v1/chat/completions": "`trimtab eval steering-speed`",
    **dict.fromkeys(
        ("GET /v1/chat/concepts", "GET /v1/chat/concepts/{id}"),
        "none: it doesn't grow with a collection",
    ),
}


class _Tour:
    """Sends requests, and keeps the median time of each kind. In a route, `C` is the collection's path."""

    def __init__(self, sized: Sized, port: int, repeats: int) -> None:
        self.sized, self.times, self.repeats = sized, Times(), range(repeats)
        self._port, self._queries = port, iter(sized.queries)

    def queries(self, count: int | None = None) -> list[str]:
        """Ones that the server hasn't seen."""
        return [next(self._queries) for _ in range(count or len(self.repeats))]

    def get(self, route: str, input: str = "", **query: object) -> Any:
        address = route + (f"?{urlencode(query)}" if query else "")
        return self.time(f"GET {route}", input, [request("GET", address)] * len(self.repeats))[0]

    def call(self, route: str, input: str, bodies: Iterable[object]) -> list[Any]:
        method, path = route.split()
        return self.time(route, input, [request(method, path, body) for body in bodies])

    def each(self, route: str, ids: Iterable[object], body: object = None) -> list[Any]:
        """Once for each value of the route's parameter."""
        method, path = route.split()
        head, tail = path.split("{")[0], path.split("}")[1]
        return self.time(route, "", [request(method, f"{head}{id}{tail}", body) for id in ids])

    def job(self, route: str, input: str, field: str, content: str) -> str:
        """Upload a file, and time its job to the end."""
        form = httpx.Request("POST", "/", files={field: ("upload.jsonl", content.encode())})
        upload, start = (
            Request("POST", route.split()[1], form.read(), form.headers["Content-Type"]),
            time.perf_counter(),
        )
        (job,) = self.time(route, input, [upload])
        while job["state"] in ("queued", "running"):
            time.sleep(0.02)
            job = send(self._port, [request("GET", f"/v1/jobs/{job['id']}")])[0].json()
        if job["state"] != "done":
            raise TrimtabError(f"The job of {route} failed: {job['error']}")
        self.times[route, input] = time.perf_counter() - start
        return job["id"]

    def time(self, route: str, input: str, requests: list[Request]) -> list[Any]:
        answers = send(self._port, [r._replace(path=PATH + r.path[1:]) if r.path[0] == "C" else r for r in requests])
        self.times[route, input] = statistics.median(answer.seconds for answer in answers)
        self.sized.material.subject.progress("Timing routes", len(self.times), None)
        return [answer.json() if answer.body.startswith(b"{") else None for answer in answers]


def time_routes(sized: Sized, repeats: int, many: int) -> Times:
    """A small request is sent `repeats` times. A large one holds `many` texts, and is sent once."""
    program, start = our_server(sized.material.command, sized.settings), time.perf_counter()
    with running(program) as (port, _):
        tour = _Tour(sized, port, repeats)
        tour.times["start", "until ready"] = time.perf_counter() - start
        for stretch in (_searches, _rules, _documents, _jobs, _the_rest):
            stretch(tour, many)
    sized.material.subject.progress("Timing routes", len(tour.times), len(tour.times))
    return tour.times


def _searches(tour: _Tour, many: int) -> None:
    steer = [{"concept": tour.sized.concept, "add": 1}]
    options: dict[str, dict[str, object]] = {
        "": {},
        "steered": {"steer": steer},
        "explained": {"explain": True},
        "k = 1,000": {"k": 1000},
        "k = 1,000, explained": {"k": 1000, "explain": True},
    }
    for input, more in options.items():
        found = tour.call("POST C/search", input, [{"query": query, **more} for query in tour.queries()])
    for name, filter in (("1%", FEW), ("50%", HALF)):
        for input, count in ((f"new filter, passes {name}", 1), (f"known filter, passes {name}", None)):
            tour.call("POST C/search", input, [{"query": query, "filter": filter} for query in tour.queries(count)])
    tour.call("POST C/search/batch", f"{many} queries", [{"searches": [{"query": q} for q in tour.queries(many)]}])
    tour.get("C/searches")
    tour.each("GET C/searches/{id}", [results["search_id"] for results in found])
    ruled = {"collection": COLLECTION, "input_type": "query"}
    tour.call("POST /v1/embeddings", "a query, with rules", [{"input": query, **ruled} for query in tour.queries()])
    tour.call("POST /v1/embeddings", f"{many} queries, with rules", [{"input": tour.queries(many), **ruled}])
    tour.call("POST /v1/embeddings", f"{many} passages", [{"input": tour.sized.material.texts[:many]}])


def _rules(tour: _Tour, many: int) -> None:
    tour.call("PUT C/guards", f"{many} queries", [{"queries": tour.queries(many)}])
    tour.get("C/guards")
    queries = tour.queries()
    found = tour.call("POST C/search", "k = 30", [{"query": query, "k": 30} for query in queries])
    corrections = [
        {"query": query, "prefer": [results["hits"][-1]["id"]], "avoid": [results["hits"][0]["id"]], "within": None}
        for query, results in zip(queries, found, strict=True)
    ]
    tour.call("POST C/rules", "dry run", [{**correction, "dry_run": True} for correction in corrections])
    ids = [rule["id"] for rule in tour.call("POST C/rules", "", corrections)]
    tour.call("POST C/search", "first after a new rule", [{"query": tour.queries(1)[0]}])
    tour.get("C/rules")
    tour.get("C/rules", "by words", q=queries[0])
    tour.each("GET C/rules/{id}", ids)
    tour.each("PATCH C/rules/{id}", ids, {"scope": "exact"})
    tour.call("PATCH C/rules", "", [{"paused": True}, {"paused": False}])
    tour.call("POST C/rules/import", "all, unchanged", [tour.get("C/rules/export")])
    tour.each("DELETE C/rules/{id}", ids)
    tour.each("POST C/audit/{event}/undo", [event["id"] for event in tour.get("C/audit")["events"][: len(ids)]])


def _documents(tour: _Tour, many: int) -> None:
    ids = [f"note-{n}" for n in tour.repeats]
    notes = [{"documents": [{"id": id, "text": text}]} for id, text in zip(ids, tour.queries(), strict=True)]
    tour.call("POST C/documents", "a short one", notes)
    batch = {"documents": tour.sized.documents(many, "added")}
    tour.call("POST C/documents", f"{many} passages", [batch])
    tour.call("POST C/documents", f"{many}, unchanged", [batch])
    tour.get("C/documents", "100")
    tour.get("C/documents", "1,000", limit=1000)
    tour.get("C/documents", "100, filter passes 1%", filter=json.dumps(FEW))
    tour.each("GET C/documents/{id}", ids)
    tour.each("DELETE C/documents/{id}", ids)
    tour.call("POST C/purge", "", [{"id": "added-0"}])
    tour.call("POST C/delete", "filter passes 1%", [{"filter": FEW}])


def _jobs(tour: _Tour, many: int) -> None:
    for count in (1, many):
        tour.job("POST C/files", f"{count}, to the job's end", "files", tour.sized.documents_file(count, f"{count}"))
    id = tour.job("POST C/mine", f"{many} triplets, to the job's end", "judgements", tour.sized.triplets_file(many))
    tour.get("/v1/jobs")
    tour.each("GET /v1/jobs/{id}", [id] * len(tour.repeats))


def _the_rest(tour: _Tour, many: int) -> None:
    concept = [tour.sized.concept] * len(tour.repeats)
    tour.get("C/concepts")
    searches = [request("GET", f"C/concepts?{urlencode({'q': query})}") for query in tour.queries()]
    tour.time("GET C/concepts", "by meaning", searches)
    tour.each("GET C/concepts/{id}", concept)
    tour.each("PATCH C/concepts/{id}", concept, {"label": "renamed"})
    for route in ("/v1/collections", "C", "/v1/key", "/healthz", "/readyz", "/metrics", "/openapi.json", "/console/"):
        tour.get(route)
    tour.each("GET /v1/models/{id}", [tour.get("/v1/models")["data"][0]["id"]] * len(tour.repeats))
    tour.time("PUT C", "", [request("PUT", f"/v1/collections/new-{n}") for n in tour.repeats])
    tour.call("POST C/concepts/learn", "until the job is queued", [None])  # `trimtab concepts learn` times the job
    tour.call("DELETE C", "", [None])
