"""LangChain's retriever and embeddings, on a `Client`."""

from typing import Any, Unpack

from pydantic import Field

from trimtab.client import Client, EmbeddingOptions

try:
    from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
    from langchain_core.documents import Document
    from langchain_core.embeddings import Embeddings
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables.config import run_in_executor
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "trimtab.langchain needs an extra. In Trimtab's folder: pip install '.[langchain]'"
    ) from error


class TrimtabRetriever(BaseRetriever):
    """Searches a collection. `invoke` also takes the options of a search, which then replace these."""

    collection: str
    client: Client = Field(default_factory=Client, exclude=True)
    k: int = 4
    filter: dict[str, Any] | None = None
    steer: list[dict[str, Any]] = []
    min_score: float | None = None
    passages: int = 1
    rules: bool = True

    # LangChain ignores unknown fields, and a misspelt filter would search every tenant's documents.
    model_config = {"extra": "forbid"}

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        own = self.model_dump(include={"k", "filter", "steer", "min_score", "passages", "rules"})
        options.pop("verbose", None)  # LangChain's own
        results = self.client.collection(self.collection).search(query, **(own | options))
        search = {name: value for name, value in results.items() if name != "hits"}
        return [
            Document(
                hit["text"],
                id=hit["id"],
                # Ours are under one key, where they can't overwrite a user's "score" or "title".
                metadata=hit["metadata"]
                | {
                    "trimtab": search | {name: value for name, value in hit.items() if name not in ("text", "metadata")}
                },
            )
            for hit in results["hits"]
        ]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        """LangChain's own drops the options."""
        search = self._get_relevant_documents
        return await run_in_executor(None, search, query, run_manager=run_manager.get_sync(), **options)


class TrimtabEmbeddings(Embeddings):
    """Documents and queries each get their own prefix. With `collection`, queries carry its rules to any store."""

    def __init__(self, client: Client | None = None, **options: Unpack[EmbeddingOptions]) -> None:
        self.client = client or Client()
        self.options = options

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return self.client.embed(texts, "document", **self.options)

    def embed_query(self, text: str) -> list[float]:
        return self.client.embed([text], "query", **self.options)[0]
