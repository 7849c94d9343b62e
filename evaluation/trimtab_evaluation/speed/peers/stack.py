"""The service that a user would write: FastAPI, FAISS, and sentence-transformers or ONNX Runtime.

It is a program of its own, and imports nothing of Trimtab's.
"""

import json
import os
import sqlite3
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import faiss
import numpy as np
from fastapi import FastAPI
from pydantic import BaseModel

Encode = Callable[[list[str]], Any]


class Search(BaseModel):
    query: str
    k: int


class Hit(BaseModel):
    id: str
    text: str
    score: float


def create_app() -> FastAPI:
    config = json.loads(os.environ["STACK"])
    encode, prefixes = (_onnx if config["graph"] else _torch)(config), config["prefixes"]
    saved, lock = Path(config["data"], "index.faiss"), threading.Lock()
    index = faiss.read_index(str(saved)) if saved.exists() else faiss.IndexFlatIP(config["dimensions"])
    faiss.omp_set_num_threads(1)  # its idle threads would spin on the model's cores
    db = sqlite3.connect(saved.with_name("texts.sqlite"), check_same_thread=False)
    db.execute("CREATE TABLE IF NOT EXISTS texts (id TEXT, text TEXT)")
    rows = db.execute("SELECT id, text FROM texts ORDER BY rowid").fetchall()
    app = FastAPI()

    def vectors(texts: list[str], kind: str) -> Any:
        made = encode([prefixes[kind] + text for text in texts]).astype(np.float32)
        return made / np.linalg.norm(made, axis=1, keepdims=True)

    @app.get("/health")
    def health() -> None:
        pass

    @app.post("/add")
    def add(texts: dict[str, str]) -> None:
        made = vectors(list(texts.values()), "document")
        with lock, db:
            db.executemany("INSERT INTO texts VALUES (?, ?)", texts.items())
            rows.extend(texts.items())
            index.add(made)
            faiss.write_index(index, str(saved))

    @app.post("/search")
    def search(body: Search) -> list[Hit]:
        scores, found = index.search(vectors([body.query], "query"), body.k)
        return [
            Hit(id=rows[i][0], text=rows[i][1], score=s) for s, i in zip(scores[0], found[0], strict=True) if i >= 0
        ]

    @app.post("/embed/{kind}")
    def embed(kind: Literal["query", "document"], texts: list[str]) -> list[list[float]]:
        return vectors(texts, kind).tolist()

    return app


def _torch(config: dict[str, Any]) -> Encode:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(config["model"], device="cpu", model_kwargs={"dtype": config["dtype"]})
    model.max_seq_length = config["max_tokens"]
    one_at_a_time = threading.Lock()  # each call uses every core

    def encode(texts: list[str]) -> Any:
        with one_at_a_time:
            return model.encode(texts, batch_size=config["batch"], show_progress_bar=False)

    return encode


def _onnx(config: dict[str, Any]) -> Encode:
    import onnxruntime
    from tokenizers import Tokenizer

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = config["threads"]
    session = onnxruntime.InferenceSession(config["graph"], options, providers=["CPUExecutionProvider"])
    tokenizer = Tokenizer.from_file(str(Path(config["graph"]).with_name("tokenizer.json")))
    tokenizer.no_padding()
    tokenizer.enable_truncation(config["max_tokens"])

    def one(text: str) -> Any:
        ids = np.array([tokenizer.encode(text).ids], np.int64)
        return session.run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids)})[0][0]

    return lambda texts: np.stack([one(text) for text in texts])  # on a CPU, padding costs more than batches gain
