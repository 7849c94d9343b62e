"""Prometheus metrics and the request log. Neither holds users' text: a route appears as its template."""

import logging
import time
from collections import Counter as Tally
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from trimtab import Trimtab
from trimtab.errors import NotFound
from trimtab.rules.rule import State
from trimtab.search import Results
from trimtab_service.api.access import PROBES
from trimtab_service.api.errors import failure

log = logging.getLogger(__name__)


class Metrics(Collector):
    def __init__(self, trimtab: Trimtab) -> None:
        self._trimtab, self.registry = trimtab, CollectorRegistry()
        self.requests = Histogram(
            "trimtab_request_seconds", "HTTP requests.", ["method", "route", "status"], registry=self.registry
        )
        self._searches = Counter(
            "trimtab_searches", "Searches, by whether a rule fired.", ["collection", "steered"], registry=self.registry
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def count_searches(self, collection: str, results: Sequence[Results]) -> None:
        for result in results:
            self._searches.labels(collection, "true" if result.rules_applied else "false").inc()

    def collect(self) -> Iterator[GaugeMetricFamily]:
        passages = GaugeMetricFamily("trimtab_passages", "Passages in the index.", labels=["collection"])
        rules = GaugeMetricFamily("trimtab_rules", "Rules, by state.", labels=["collection", "state"])
        for collection in self._trimtab.collections():
            with suppress(NotFound):
                states = Tally(rule.state for rule in collection.view.catch_up().rules.values())
                passages.add_metric([collection.name], len(collection.view.index))
                for state in get_args(State):
                    rules.add_metric([collection.name, state], states[state])
        yield from (passages, rules)


class Monitoring:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in PROBES:
            return await self._app(scope, receive, send)
        start, status = time.perf_counter(), 0

        async def watched(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, watched)
        except Exception:
            log.exception("A request failed.")
            if not status:
                await failure(500, "Trimtab failed. The server's log has the place.")(scope, receive, watched)
        seconds, route = time.perf_counter() - start, getattr(scope.get("route"), "path", "other")
        self._metrics.requests.labels(scope["method"], route, status).observe(seconds)
        fields = {"method": scope["method"], "route": route, "status": status, "ms": round(seconds * 1000, 1)}
        return log.info("request", extra={"fields": fields | ({"key": scope["key"].id} if "key" in scope else {})})
