"""A client for the HTTP API. It loads none of the engine, so answers are typed dicts and not the server's models."""

import base64
import json
import os
import struct
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Literal, NotRequired, Self, TypedDict, Unpack
from urllib.parse import quote

import httpx

from trimtab.errors import Conflict, Forbidden, InvalidInput, NotFound, StoreUnavailable, TrimtabError

Json = Mapping[str, Any]
EMBEDDING_BATCH = 256
_ERRORS: dict[int, type[TrimtabError]] = {
    401: Forbidden,
    403: Forbidden,
    404: NotFound,
    409: Conflict,
    413: InvalidInput,
    422: InvalidInput,
    503: StoreUnavailable,
}


class CollectionInfo(TypedDict):
    name: str
    model: str
    dimensions: int
    documents: int
    passages: int
    concepts: int
    rules: int


class Document(TypedDict):
    id: str
    text: str
    title: str
    metadata: dict[str, Any]


class Ingested(TypedDict):
    added: int
    replaced: int
    unchanged: int


class SearchOptions(TypedDict, total=False):
    k: int
    filter: Json | None
    steer: Sequence[Json]
    min_score: float | None
    passages: int
    rules: bool
    explain: bool
    map: bool
    record: bool


class Hit(Document):
    """`text` is the passage, which runs from `start` to `end` in its document."""

    score: float
    base_score: float
    start: int
    end: int
    explanation: NotRequired[dict[str, Any]]


class Results(TypedDict):
    hits: list[Hit]
    rules_applied: list[str]
    search_id: str
    explanation: NotRequired[dict[str, Any]]
    map: NotRequired[dict[str, Any]]


class Rule(TypedDict):
    id: str
    query: str | None
    state: Literal["active", "paused", "expired", "suspended"]
    edits: list[dict[str, Any]]
    report: NotRequired[dict[str, Any] | None]


class Concept(TypedDict):
    id: str
    label: str


class EmbeddingOptions(TypedDict, total=False):
    collection: str
    model: str
    filter: Json
    steer: Sequence[Json]
    dimensions: int


class Client:
    """Safe to share between threads. `api_key` defaults to TRIMTAB_API_KEY, and `options` go to `httpx.Client`."""

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        api_key: str | None = None,
        *,
        timeout: float | None = 600,
        retries: int = 5,
        **options: Any,
    ) -> None:
        self._http = httpx.Client(base_url=url, timeout=httpx.Timeout(timeout, connect=10), **options)
        self._retries = retries
        if key := api_key or os.environ.get("TRIMTAB_API_KEY"):
            self._http.headers["Authorization"] = f"Bearer {key}"

    def collections(self) -> list[CollectionInfo]:
        return self.request("GET", "/v1/collections")["collections"]

    def collection(self, name: str) -> "RemoteCollection":
        """Sends no request."""
        return RemoteCollection(self, name)

    def create(self, name: str, model: str | None = None) -> "RemoteCollection":
        """The collection of that name, made first if need be."""
        self.request("PUT", _path(name), {"model": model})
        return self.collection(name)

    def drop(self, name: str) -> CollectionInfo:
        return self.request("DELETE", _path(name))

    def embed(
        self, texts: Iterable[str], input_type: Literal["document", "query"], **options: Unpack[EmbeddingOptions]
    ) -> list[list[float]]:
        """Unit vectors. With `collection`, a query's carries that collection's rules."""
        vectors, rest = [], iter([texts] if isinstance(texts, str) else texts)
        while batch := list(islice(rest, EMBEDDING_BATCH)):
            body = {"input": batch, "input_type": input_type, "encoding_format": "base64", **options}
            for item in self.request("POST", "/v1/embeddings", body)["data"]:
                packed = base64.b64decode(item["embedding"])
                vectors.append(list(struct.unpack(f"<{len(packed) // 4}f", packed)))
        return vectors

    def request(self, method: str, path: str, body: Json | None = None, **query: Any) -> Any:
        """Call any route. A busy server has done nothing yet, so its 429 is the one answer that is retried."""
        params = {name: value for name, value in query.items() if value is not None}
        try:
            request = self._http.build_request(method, path, json=body, params=params or None)
        except (TypeError, ValueError) as error:
            raise InvalidInput(f"The request can't be sent as JSON: {error}.") from None
        try:
            response = self._http.send(request)
            for attempt in range(self._retries):
                if response.status_code != 429:
                    break
                time.sleep(min(2**attempt, 30))
                response = self._http.send(request)
        except httpx.RequestError as error:
            message = f"No answer from {self._http.base_url} ({error}). Check the URL, and that 'trimtab serve' runs."
            raise TrimtabError(message) from error
        return _answer(response)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class RemoteCollection:
    """Its methods are named as those of `trimtab.Collection` are."""

    def __init__(self, client: Client, name: str) -> None:
        self.name = name
        self._request, self._path = client.request, _path(name)

    def info(self) -> CollectionInfo:
        return self._request("GET", self._path)

    def add(self, documents: Iterable[Json]) -> Ingested:
        """Add or replace documents, all or none. They are durable and searchable when this returns."""
        return self._request("POST", f"{self._path}/documents", {"documents": list(documents)})

    def get(self, id: str) -> Document:
        return self._request("GET", f"{self._path}/documents/{_segment(id)}")

    def documents(self, filter: Json | None = None, page_size: int = 200) -> Iterator[Document]:
        """All that pass the filter, in order of id."""
        after, query = "", {"limit": page_size, "filter": json.dumps(filter) if filter else None}
        while after is not None:
            page = self._request("GET", f"{self._path}/documents", None, after=after, **query)
            yield from page["documents"]
            after = page["next"]

    def delete(self, id: str) -> Document:
        return self._request("DELETE", f"{self._path}/documents/{_segment(id)}")

    def delete_where(self, filter: Json) -> int:
        return self._request("POST", f"{self._path}/delete", {"filter": filter})["deleted"]

    def purge(self, id: str) -> None:
        """Delete a document, and erase its text from rules and the audit log too."""
        self._request("POST", f"{self._path}/purge", {"id": id})

    def search(self, query: str, **options: Unpack[SearchOptions]) -> Results:
        return self._request("POST", f"{self._path}/search", {"query": query, **options})

    def search_many(self, queries: Iterable[str], **options: Unpack[SearchOptions]) -> list[Results]:
        searches = [{"query": query, **options} for query in queries]
        return self._request("POST", f"{self._path}/search/batch", {"searches": searches})["results"]

    def correct(
        self, query: str, *, prefer: Sequence[str | Json] = (), avoid: Sequence[str | Json] = (), **fields: Any
    ) -> Rule:
        """Make a rule. `fields` are its others, such as `within`, `scope`, `filter`, `note` and `dry_run`."""
        body = {"query": query, "prefer": prefer, "avoid": avoid, **fields}
        return self._request("POST", f"{self._path}/rules", body)

    def rules(self) -> list[Rule]:
        return self._request("GET", f"{self._path}/rules", limit=100_000)["rules"]

    def update_rule(self, id: str, **fields: Any) -> Rule:
        return self._request("PATCH", f"{self._path}/rules/{_segment(id)}", fields)

    def delete_rule(self, id: str) -> Rule:
        return self._request("DELETE", f"{self._path}/rules/{_segment(id)}")

    def concepts(self, query: str = "", limit: int = 50) -> list[Concept]:
        return self._request("GET", f"{self._path}/concepts", q=query, limit=limit)["concepts"]


def _answer(response: httpx.Response) -> Any:
    try:
        answer = response.json()
        if response.is_success:
            return answer
        message, field = answer["error"]["message"], answer["error"]["param"]
    except (ValueError, LookupError, TypeError):
        # A proxy's 404 must not pass for a missing document.
        status = f"{response.status_code} {response.reason_phrase}"
        raise TrimtabError(f"{response.url} answered {status}, and not as Trimtab does. Check the URL.") from None
    raise _ERRORS.get(response.status_code, TrimtabError)(message, field)


def _path(collection: str) -> str:
    return f"/v1/collections/{_segment(collection)}"


def _segment(name: str) -> str:
    """Dots are escaped too, or else the id ".." would name the collection itself."""
    if name == "":
        raise InvalidInput("An id or a collection's name must not be empty.")
    return quote(str(name), safe="").replace(".", "%2E")
