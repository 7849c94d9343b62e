"""What a collection has been asked: recent searches, guard queries, and how often each rule fired."""

import secrets
import threading
import time
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from trimtab.arrays import Floats
from trimtab.errors import NotFound, StoreUnavailable
from trimtab.sealing import Seal
from trimtab.store import queries, rules
from trimtab.store.queries import KnownQuery
from trimtab.view import View

RECENT = 1000


class Traffic:
    """A search writes nothing. Its traces stay in memory, and `flush` stores the ones that are to last:
    the counts of firings, and the searches themselves only if `retention` (in seconds) is above zero."""

    def __init__(self, view: View, retention: float) -> None:
        self._view, self._retention = view, retention
        self._recent: deque[KnownQuery] = deque(maxlen=RECENT)
        self._latest: dict[str, KnownQuery] = {}  # those of `_recent`, by query
        self._unlogged: list[KnownQuery] = []
        self._firings: Counter[str] = Counter()
        self._lock = threading.Lock()

    def note(self, query: str, filter: dict[str, Any] | None, vector: Floats, fired: Iterable[str]) -> str:
        now = datetime.now(UTC)
        id = self._seal.close([now.timestamp(), query, filter])
        search = KnownQuery(id=id, time=now, query=query, filter=filter, vector=vector)
        with self._lock:
            if len(self._recent) == RECENT and self._latest.get(self._recent[-1].query) is self._recent[-1]:
                del self._latest[self._recent[-1].query]
            self._recent.appendleft(search)
            self._latest[query] = search
            self._firings.update(fired)
            if self._retention:
                self._unlogged.append(search)
        return search.id

    def vector_of(self, query: str, filter: dict[str, Any] | None) -> Floats | None:
        """A recent query's vector. Only under the same filter, or a quick answer would tell one tenant what
        another has asked."""
        search = self._latest.get(query)
        return search.vector if search and search.filter == filter else None

    def recent(self, limit: int = RECENT) -> list[KnownQuery]:
        """The latest searches, the newest first."""
        with self._lock:
            searches = {search.id: search for search in self._recent}
        searches |= {search.id: search for search in self._logged(limit=limit)}
        return sorted(searches.values(), key=lambda search: search.time, reverse=True)[:limit]

    def find(self, search_id: str) -> KnownQuery:
        """A search by any server, however long ago. Only one too long for its id must be in memory or the log."""
        if content := self._seal.open(search_id):
            when, query, filter = content
            vector = self._view.encoder.queries([query])[0]
            return KnownQuery(
                id=search_id, time=datetime.fromtimestamp(when, UTC), query=query, filter=filter, vector=vector
            )
        with self._lock:
            found = [search for search in self._recent if search.id == search_id]
        if not (found := found or self._logged(id=search_id)):
            raise NotFound(f"The search '{search_id}' isn't among the recent ones. Give its query.", "search_id")
        return found[0]

    def guards(self) -> list[KnownQuery]:
        with self._view.store.read(self._view.collection) as tx:
            return queries.load(tx, guard=True)

    def set_guards(self, texts: Sequence[str]) -> int:
        """Replace the queries that every new rule is checked against, and return how many there are."""
        texts = list(dict.fromkeys(texts))
        guards = [
            KnownQuery(id=secrets.token_hex(8), time=datetime.now(UTC), query=text, filter=None, vector=x)
            for text, x in zip(texts, self._view.encoder.queries(texts), strict=True)
        ]
        with self._view.store.write(self._view.collection) as tx:
            queries.forget(tx, guard=True)
            queries.add(tx, guards, guard=True)
        return len(guards)

    def firings(self) -> Counter[str]:
        with self._view.store.read(self._view.collection) as tx:
            stored = rules.firings(tx)
        with self._lock:
            return self._firings + Counter(stored)

    def flush(self) -> None:
        with self._lock:
            firings, searches = self._firings, self._unlogged
            self._firings, self._unlogged = Counter(), []
        try:
            if firings or searches:
                with self._view.store.write(self._view.collection) as tx:
                    rules.add_firings(tx, firings)
                    queries.add(tx, searches, guard=False)
        except StoreUnavailable:
            with self._lock:  # searches would pile up for as long as the disk is full, so only the counts wait
                self._firings += firings
            raise
        if self._retention:
            self.forget_expired()

    def forget_expired(self) -> None:
        """Delete the logged searches that are past the retention, which is all of them if the log is off."""
        with self._view.store.write(self._view.collection) as tx:
            queries.forget(tx, guard=False, before=time.time() - self._retention)

    @cached_property
    def _seal(self) -> Seal:
        with self._view.store.read(self._view.collection) as tx:
            return Seal(tx.state().secret)

    def _logged(self, id: str | None = None, limit: int | None = None) -> list[KnownQuery]:
        since = time.time() - self._retention if self._retention else 0
        with self._view.store.read(self._view.collection) as tx:
            return queries.load(tx, guard=False, since=since, id=id, limit=limit)
