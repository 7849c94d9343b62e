"""What a comparison needs of each server, and Trimtab's answer to it."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol

from trimtab_evaluation.speed.load import Request, request
from trimtab_evaluation.speed.material import COLLECTION, PATH, Material, correct
from trimtab_evaluation.speed.stand import Program, our_server

K = 10
OURS = "trimtab"

Kind = Literal["query", "document"]
Texts = dict[str, str]  # by id


class Side(Protocol):
    @property
    def program(self) -> Program: ...

    def add(self, texts: Texts) -> list[Request]:
        """After these, the passages are on disk and searchable."""

    def search(self, query: str) -> Request:
        """For the top `K` with their texts."""

    def embed(self, texts: Sequence[str], kind: Kind) -> Request: ...

    def vectors(self, answer: Any) -> list[list[float]]:
        """Those in the answer to `embed`."""


class Ours:
    def __init__(self, material: Material) -> None:
        self._material, self._settings = material, material.settings(OURS)
        self.program = our_server(material.command, self._settings)
        with material.open(self._settings) as trimtab:
            material.give_concepts(trimtab.create(COLLECTION))

    def correct(self, queries: Sequence[str]) -> None:
        """Give each query a rule. This process makes them, so the server has never seen the queries."""
        with self._material.open(self._settings) as trimtab:
            for query in queries:
                correct(trimtab.collection(COLLECTION), query)

    def add(self, texts: Texts) -> list[Request]:
        documents = [{"id": id, "text": text} for id, text in texts.items()]
        return [request("POST", f"{PATH}/documents", {"documents": documents})]

    def search(self, query: str) -> Request:
        return request("POST", f"{PATH}/search", {"query": query, "k": K})

    def embed(self, texts: Sequence[str], kind: Kind) -> Request:
        return request("POST", "/v1/embeddings", {"input": texts, "input_type": kind})

    def vectors(self, answer: Any) -> list[list[float]]:
        return [item["embedding"] for item in answer["data"]]
