import asyncio

import numpy as np
import openai
import pytest
from langchain_openai import OpenAIEmbeddings
from langchain_qdrant import QdrantVectorStore
from pydantic import ValidationError

from trimtab import Client
from trimtab.langchain import TrimtabEmbeddings, TrimtabRetriever

PREFER = "java-island-2"


@pytest.fixture(autouse=True)
def no_tracing(monkeypatch):
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")


@pytest.fixture
def client(server):
    with Client(server.url) as client:
        yield client


def test_the_retriever_gives_the_search_s_hits_in_a_chain_and_asynchronously(client):
    retriever = TrimtabRetriever(client=client, collection="sample", k=3, filter={"sense": "island"})
    hits = client.collection("sample").search("java", k=3, filter={"sense": "island"})["hits"]
    found = (retriever | list).invoke("java")
    assert [(d.id, d.page_content, d.metadata["sense"], d.metadata["trimtab"]["score"]) for d in found] == [
        (hit["id"], hit["text"], "island", hit["score"]) for hit in hits
    ]
    assert len(found) == 3
    assert len(retriever.invoke("java", k=1)) == len(asyncio.run(retriever.ainvoke("java", k=1))) == 1
    with pytest.raises(ValidationError, match="filters"):
        TrimtabRetriever(client=client, collection="sample", filters={"sense": "island"})


def test_a_correction_reaches_qdrant(client):
    sample = client.collection("sample")
    documents = list(sample.documents({"word": {"$in": ["java", "mercury"]}}))
    embeddings = TrimtabEmbeddings(client, collection="sample")
    store = QdrantVectorStore.from_texts(
        [f"{document['title']} {document['text']}" for document in documents],
        embeddings,
        [{"id": document["id"]} for document in documents],
        location=":memory:",
    )

    def top(query):
        return [document.metadata["id"] for document in store.similarity_search(query, k=5)]

    before, unrelated, plain = top("java"), top("mercury"), embeddings.embed_documents(["java"])
    assert PREFER not in before
    avoid = next(id for id in before if "island" not in id)
    sample.correct("java", prefer=[PREFER], avoid=[avoid])
    assert PREFER in top("java") and avoid not in top("java")
    assert top("java") == [hit["id"] for hit in sample.search("java", k=5)["hits"]]
    assert top("mercury") == unrelated and embeddings.embed_documents(["java"]) == plain


def test_openai_embeddings_are_refused_with_a_mend_that_works(server, encoder, monkeypatch):
    import tiktoken

    # LangChain would download OpenAI's vocabulary. Any real tiktoken encoding makes it send token arrays.
    ranks = {bytes([byte]): byte for byte in range(256)}
    encoding = tiktoken.Encoding("bytes", pat_str=r"\S+|\s+", mergeable_ranks=ranks, special_tokens={})
    monkeypatch.setattr(tiktoken, "encoding_for_model", lambda _: encoding)
    options = {"model": encoder.identity.model, "base_url": f"{server.url}/v1", "api_key": "unused"}
    with pytest.raises(openai.UnprocessableEntityError, match="check_embedding_ctx_length=False"):
        OpenAIEmbeddings(**options).embed_documents(["a cat"])
    mended = OpenAIEmbeddings(**options, check_embedding_ctx_length=False)
    np.testing.assert_allclose(mended.embed_documents(["a cat"]), encoder.documents(["a cat"]), atol=1e-5)
