"""How each peer is started and spoken to, on each of the engines that its documentation offers for a CPU."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from trimtab import TrimtabError
from trimtab_evaluation.speed.load import Request, request
from trimtab_evaluation.speed.material import Material
from trimtab_evaluation.speed.peers import supplies
from trimtab_evaluation.speed.sides import K, Kind, Side, Texts
from trimtab_evaluation.speed.stand import Program

# The peers' default batch of 32 suits GPUs. On a CPU its padding halves their speed.
BATCH = 4
INFINITY_BATCH = 8  # it also batches the queries of different clients
TXTAI = ("txtai[api,model]==9.15.0", "transformers==5.23.0", "onnxruntime==1.32.0", "uvicorn[standard]==0.58.0")
INFINITY = (
    "infinity-emb[server,torch,optimum]==0.0.78",
    "optimum==2.1.0",
    "optimum-onnx==0.1.0",
    "sentence-transformers==3.4.1",
    "transformers==4.57.6",
    "onnxruntime==1.32.0",
)
_CPU = Path("/proc/cpuinfo")
_UVICORN = ("-m", "uvicorn", "--no-access-log")


class _Peer:
    def __init__(self, material: Material, name: str, engine: str) -> None:
        if engine == "bfloat16" and not (_CPU.exists() and "bf16" in _CPU.read_text(encoding="utf-8")):
            raise TrimtabError("This CPU lists no instructions for bf16, which is slow without them.")
        self.engine, self.encoder, self.settings = engine, material.subject.encoder, material.settings(name)
        identity = self.encoder.identity
        self.prefixes = {"query": identity.query_prefix, "document": identity.document_prefix}
        self.model = supplies.exported(identity, self.settings) if engine == "onnx" else supplies.weights(identity)
        self.settings.data.mkdir(exist_ok=True)
        self.env = {
            "OMP_NUM_THREADS": str(self.settings.threads),
            "CUDA_VISIBLE_DEVICES": "",
            "HF_HUB_OFFLINE": "1",
            "DO_NOT_TRACK": "1",  # importing trimtab has turned off the other libraries' telemetry
        }

    def vectors(self, answer: Any) -> list[list[float]]:
        return answer


class Stack(_Peer):
    @property
    def program(self) -> Program:
        config = {
            "model": str(self.model),
            "graph": str(self.model / "pooled.onnx") if self.engine == "onnx" else None,
            "dtype": self.engine,
            "prefixes": self.prefixes,
            "dimensions": self.encoder.dimensions,
            "max_tokens": self.encoder.max_tokens,
            "batch": BATCH,
            "threads": self.settings.threads,
            "data": str(self.settings.data),
        }
        arguments = [sys.executable, *_UVICORN, "--factory", f"{__package__}.stack:create_app"]
        return Program(arguments, {**self.env, "STACK": json.dumps(config)}, "/health")

    def add(self, texts: Texts) -> list[Request]:
        return [request("POST", "/add", texts)]

    def search(self, query: str) -> Request:
        return request("POST", "/search", {"query": query, "k": K})

    def embed(self, texts: Sequence[str], kind: Kind) -> Request:
        return request("POST", f"/embed/{kind}", texts)


class Txtai(_Peer):
    @property
    def program(self) -> Program:
        onnx = {"path": str(self.model / "pooled.onnx"), "encodebatch": 1}
        torch = {"path": str(self.model), "vectors": {"dtype": self.engine}, "encodebatch": BATCH}
        embeddings = {
            **(onnx if self.engine == "onnx" else torch),
            "instructions": {"query": self.prefixes["query"], "data": self.prefixes["document"]},
            "maxlength": self.encoder.max_tokens,
            "content": True,
        }
        config = self.settings.data / "app.yml"
        config.write_text(
            json.dumps({"path": str(config.with_name("index")), "writable": True, "embeddings": embeddings})
        )
        python = supplies.environment("txtai", TXTAI, self.settings) / "python"
        return Program([python, *_UVICORN, "txtai.api:app"], {**self.env, "CONFIG": str(config), "TOKEN": ""}, "/count")

    def add(self, texts: Texts) -> list[Request]:
        documents = [{"id": id, "text": text} for id, text in texts.items()]
        return [request("POST", "/add", documents), request("GET", "/upsert")]

    def search(self, query: str) -> Request:
        return request("GET", f"/search?{urlencode({'query': query, 'limit': K})}")

    def embed(self, texts: Sequence[str], kind: Kind) -> Request:
        return request("POST", f"/batchtransform?category={'query' if kind == 'query' else 'data'}", texts)


class Infinity(_Peer):
    """It has no index, so where the others search or store, it only embeds."""

    @property
    def program(self) -> Program:
        pooling = self.encoder.identity.pooling.split("+")[0]
        onnx = ["--engine", "optimum", "--pooling-method", pooling, "--onnx-disable-optimize"]
        arguments = [
            supplies.environment("infinity", INFINITY, self.settings) / "infinity_emb",
            *("v2", "--model-id", ".", "--served-model-name", "model", "--device", "cpu"),
            *(onnx if self.engine == "onnx" else ["--engine", "torch", "--dtype", self.engine]),
            *("--batch-size", INFINITY_BATCH, "--log-level", "warning", "--no-trust-remote-code"),
            "--no-model-warmup",  # the comparison warms every side alike
        ]
        # It runs in the model's folder, since it can't load an ONNX file by an absolute path.
        return Program(arguments, {**self.env, "INFINITY_HOME": str(self.settings.data)}, "/health", self.model)

    def add(self, texts: Texts) -> list[Request]:
        return [self.embed(list(texts.values()), "document", "base64")]

    def search(self, query: str) -> Request:
        return self.embed([query], "query", "base64")

    def embed(self, texts: Sequence[str], kind: Kind, form: str = "float") -> Request:
        prefixed = [self.prefixes[kind] + text for text in texts]
        return request("POST", "/embeddings", {"model": "model", "input": prefixed, "encoding_format": form})

    def vectors(self, answer: Any) -> list[list[float]]:
        return [item["embedding"] for item in answer["data"]]


PEERS: dict[str, tuple[type[Stack | Txtai | Infinity], str]] = {
    "plain": (Stack, "float32"),
    "plain-bf16": (Stack, "bfloat16"),
    "onnx": (Stack, "onnx"),
    "txtai": (Txtai, "float32"),
    "txtai-bf16": (Txtai, "bfloat16"),
    "txtai-onnx": (Txtai, "onnx"),
    "infinity": (Infinity, "float32"),
    "infinity-bf16": (Infinity, "bfloat16"),
    "infinity-onnx": (Infinity, "onnx"),
    "infinity-int8": (Infinity, "int8"),
}


def peer(name: str, material: Material) -> Side:
    kind, engine = PEERS[name]
    return kind(material, name, engine)
