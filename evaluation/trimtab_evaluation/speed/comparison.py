"""Trimtab beside its peers, all over HTTP, with the same model, prefixes, texts and cores, in one run."""

import time
from collections.abc import Collection, Sequence
from itertools import islice

import numpy as np

from trimtab.arrays import Floats, unit
from trimtab_evaluation.speed import fidelity, standings
from trimtab_evaluation.speed.arena import Arena
from trimtab_evaluation.speed.fidelity import Probe
from trimtab_evaluation.speed.load import Answer, send, send_together
from trimtab_evaluation.speed.material import Material
from trimtab_evaluation.speed.peers.setups import PEERS
from trimtab_evaluation.speed.sides import OURS
from trimtab_evaluation.speed.stand import Tables, median_ms, running
from trimtab_evaluation.speed.standings import Measure

CLIENTS = 16
WARM = 16  # passages and queries that each side gets before any timing
STARTERS = ("plain", "onnx")  # the peers whose start is timed, unless some are chosen


def compare(material: Material, peers: Sequence[str], parts: Collection[str], count: int) -> Tables:
    """`count` passages are added and as many queries sent together, with the other numbers in proportion."""
    everyone = STARTERS if set(parts) == {"start"} else list(PEERS)
    arena = Arena(material, peers or everyone)
    queries = iter(material.queries(2 * WARM + count // 4 + count + 1))
    probes = [Probe("", "query", list(islice(queries, WARM))), Probe("", "document", material.texts[: WARM // 2])]
    expected = np.concatenate(fidelity.expected(material, probes))
    measures: list[Measure] = []
    with arena.serving():
        cosines = _warm_up(arena, material.texts[:WARM], list(islice(queries, WARM)), probes, expected)
        if "ingest" in parts:
            long = f"{material.subject.encoder.max_tokens}-token passages/s"
            measures.append(_ingest(arena, "passages/s", material.texts[WARM:][:count]))
            measures.append(_ingest(arena, long, material.long_texts(max(2, count // 16))))
        if {"search", "clients"} & set(parts):
            ruled = list(islice(queries, count // 4))
            arena.ours.correct(ruled)
        if "search" in parts:
            measures += _search(arena, ruled)
        if "clients" in parts:
            measures += _clients(arena, list(islice(queries, count)))
    if "start" in parts:
        measures.append(_start(arena, [OURS, *(peers or STARTERS)], next(queries)))
    return standings.tables(measures, cosines, arena.left_out)


def _warm_up(
    arena: Arena, texts: list[str], queries: list[str], probes: list[Probe], expected: Floats
) -> dict[str, Floats]:
    """Gives the cosines of each side's vectors to the expected ones."""

    def turn(name: str, _: None) -> Floats:
        side, port = arena.sides[name], arena.ports[name]
        send(port, [*side.add({f"warm-{n}": text for n, text in enumerate(texts)}), *map(side.search, queries)])
        answers = send(port, [side.embed(probe.texts, probe.kind) for probe in probes])
        return np.sum(unit([vector for answer in answers for vector in side.vectors(answer.json())]) * expected, axis=1)

    return {name: cosines for name, (cosines,) in arena.turns("Warming up", turn, [None]).items()}


def _ingest(arena: Arena, title: str, texts: list[str]) -> Measure:
    def turn(name: str, some: list[tuple[int, str]]) -> float:
        requests = arena.sides[name].add({f"{title} {n}": text for n, text in some})
        return sum(answer.seconds for answer in send(arena.ports[name], requests))

    numbered = list(enumerate(texts))
    times = arena.turns(f"Timing {title}", turn, [numbered[::2], numbered[1::2]])
    return Measure(title, {name: len(texts) / sum(some) for name, some in times.items()}, higher_is_better=True)


def _search(arena: Arena, queries: list[str]) -> list[Measure]:
    def turn(name: str, some: list[str]) -> list[Answer]:
        return send(arena.ports[name], list(map(arena.sides[name].search, some)))

    def medians(stage: str, rounds: list[list[str]]) -> dict[str, float]:
        turns = arena.turns(stage, turn, rounds)
        return {name: median_ms(answer.seconds for some in all for answer in some) for name, all in turns.items()}

    return [
        Measure("search, ms", medians("Timing searches", [queries[n::4] for n in range(4)])),
        Measure("repeated search, ms", medians("Timing repeated searches", [queries[::4]])),
    ]


def _clients(arena: Arena, queries: list[str]) -> list[Measure]:
    def turn(name: str, some: list[str]) -> tuple[float, list[Answer]]:
        return send_together(arena.ports[name], list(map(arena.sides[name].search, some)), CLIENTS)

    turns = arena.turns(f"Timing {CLIENTS} clients", turn, [queries[::2], queries[1::2]])
    rates = {name: len(queries) / sum(seconds for seconds, _ in all) for name, all in turns.items()}
    waits = {name: [answer.seconds for _, some in all for answer in some] for name, all in turns.items()}
    return [
        Measure(f"searches/s, {CLIENTS} clients", rates, higher_is_better=True),
        Measure("their p99, ms", {name: 1000 * float(np.quantile(some, 0.99)) for name, some in waits.items()}),
    ]


def _start(arena: Arena, names: list[str], query: str) -> Measure:
    """From launch until a first search is answered, on the data that the side has stored."""

    def turn(name: str, _: None) -> float:
        side = arena.sides[name]
        program, start = side.program, time.perf_counter()
        with running(program) as (port, _server):
            send(port, [side.search(query)])
            return time.perf_counter() - start

    times = arena.turns("Timing starts", turn, [None] * 3, among=names)
    return Measure("start, ms", {name: median_ms(some) for name, some in times.items()})
