"""What many rules, steering and `explain` add to a search."""

import statistics
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import cycle

from trimtab import Collection, TrimtabError
from trimtab.rules.intent import Intent
from trimtab.rules.rule import Rule
from trimtab.store import rules as stored
from trimtab_evaluation.speed.load import Request, request, send
from trimtab_evaluation.speed.material import Material, correct
from trimtab_evaluation.speed.stand import Rows, Tables, median_ms, our_server, running

REWORDING = "{} please"
TURN = 8  # searches in a row to one server


def time_rules(material: Material, rules: int, count: int) -> Tables:
    """Up to `count` queries each get a rule. Each is then searched for, reworded, in every way."""
    settings, triggers, progress = material.settings("rules"), material.queries(rules), material.subject.progress
    with material.open(settings) as trimtab:
        bare, ruled = (material.collection(trimtab, name) for name in ("bare", "ruled"))
        for done, query in enumerate(triggers[:count], 1):
            correct(ruled, query)
            progress("Making rules", done, len(triggers[:count]))
        add_copies(ruled, triggers[count:])
        reworded = map(REWORDING.format, triggers[:count])
        queries = [query for query in reworded if len(ruled.search(query).rules_applied) == 1]
        steer = [{"concept": concept.id, "add": 0.5} for concept in ruled.concepts.find("", 0, 2)[0]]
        total = ruled.info().rules
    if not queries:
        raise TrimtabError("No rule fired on a rewording of its query, so there is nothing to time.")
    ways: dict[str, tuple[str, dict[str, object]]] = {
        "no rules": (bare.name, {}),
        f"{total:,} rules, one firing": (ruled.name, {}),
        "those and steering": (ruled.name, {"steer": steer}),
        "no rules, explained": (bare.name, {"explain": True}),
        "rules and steering, explained": (ruled.name, {"steer": steer, "explain": True}),
    }

    def search(way: str, query: str) -> Request:
        return request("POST", f"/v1/collections/{ways[way][0]}/search", {"query": query, **ways[way][1]})

    # No server sees a query twice, or it could use a cache. The ways move round them, in case one is faster.
    times: dict[str, list[float]] = {way: [] for way in ways}
    with ExitStack() as servers:
        ports = [servers.enter_context(running(our_server(material.command, settings)))[0] for _ in ways]
        for port in ports:
            send(port, [search(way, f"warm up {n} {way}") for n in range(2) for way in ways])
        for start in range(0, len(queries), TURN):
            ports.append(ports.pop(0))
            for way, port in zip(ways, ports, strict=True):
                times[way] += [a.seconds for a in send(port, [search(way, q) for q in queries[start : start + TURN]])]
            progress("Timing rules", min(start + TURN, len(queries)), len(queries))
    none, many, steered, explained, everything = times
    beside = {none: none, many: none, steered: none, explained: none, everything: steered}
    rows: Rows = [
        {
            "search with": way,
            "searches": len(queries),
            "median_ms": median_ms(times[way]),
            "adds, %": round(100 * statistics.median(a / b - 1 for a, b in zip(times[way], times[to], strict=True)), 1),
            "to": to,
        }
        for way, to in beside.items()
    ]
    return {"rules": rows}


def add_copies(collection: Collection, triggers: Sequence[str]) -> None:
    """A rule for each trigger, with its real vector. Solving each would be slow, so they copy other rules' edits."""
    view = collection.view
    originals = cycle(rule for rule in view.catch_up().rules.values() if rule.solution.edits)
    vectors = view.encoder.queries(triggers)
    with view.store.write(view.collection) as tx:
        for n, (trigger, vector, original) in enumerate(zip(triggers, vectors, originals, strict=False)):
            intent, empty = Intent(query=trigger, edits=[*original.solution.edits]), vectors[:0]
            record = original.record.model_copy(update={"id": f"r{n:010x}", "intent": intent})
            own = {"triggers": vector[None], "prefer": empty, "avoid": empty}
            stored.put(tx, Rule(record, {**original.vectors, **own}))
