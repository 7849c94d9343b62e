"""Make a model's CPU build and check it against sentence-transformers. Imports torch: for a worker."""

import logging
import tempfile
import warnings
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir
import torch
from onnx_ir.passes.common import CommonSubexpressionEliminationPass, NameFixPass, RemoveUnusedNodesPass

from trimtab.arrays import Floats
from trimtab.encoder import modernbert, reference
from trimtab.encoder.encoder import Encoder, Input
from trimtab.encoder.onnx_runtime import GRAPH, OnnxRuntime, open_session
from trimtab.encoder.packing import Feed, feed
from trimtab.encoder.quantize import quantize, weight_products
from trimtab.encoder.spec import Build, Precision, Spec

MEAN_COSINE, WORST_COSINE = 0.995, 0.985


def build(spec: Spec, tokenizer: str, folder: Path, threads: int) -> Build:
    """Leave in `folder` the int8 graph if it is faithful, or else the fp32 one if that is, or else none."""
    identity = spec.identity
    loaded = reference.load(identity.model, identity.revision, "cpu")
    inner = getattr(loaded[0], "auto_model", None)
    reach = inner.config.sliding_window if inner and modernbert.suits(inner.config, identity.pooling) else None
    encoder = Encoder(spec, tokenizer, OnnxRuntime(folder, threads, Build(precision="int8")))
    calibration, checks = _samples(encoder, "calibration.txt"), _samples(encoder, "checks.txt")
    calibration += encoder.tokenize([""], identity.query_prefix)  # `Encoder.neutral`, which resembles no other text
    expected = np.concatenate(
        [reference.encode(identity.model, identity.revision, "cpu", [c.text], c.prefix) for c in checks]
    )
    rejected: list[str] = []
    precision: Precision
    for precision in ("int8", "fp32"):
        attempt = Build(precision=precision, rejected=rejected, reach=reach)
        # Any failure here means only that this model needs a slower runtime.
        try:
            model = _export(loaded) if reach is None else modernbert.lay_out(inner)
            if precision == "int8":
                quantize(model, _calibrate(model, [feed([c.tokens], reach) for c in calibration], folder, threads))
            _save(model, folder / GRAPH)
            cosines = np.sum(OnnxRuntime(folder, threads, attempt).run(checks) * expected, axis=1)
        except Exception as error:
            rejected.append(f"{precision}: {type(error).__name__}: {str(error)[:200]}")
            continue
        if cosines.mean() >= MEAN_COSINE and cosines.min() >= WORST_COSINE:
            return attempt
        rejected.append(f"{precision}: cosine {cosines.mean():.4f} on average, {cosines.min():.4f} at worst")
    for leftover in folder.iterdir():
        leftover.unlink()
    return Build(precision="torch", rejected=rejected)


def _samples(encoder: Encoder, name: str) -> list[Input]:
    """A bundled file's model-written lines, as queries and documents in turn, then all as one long text."""
    lines = files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()
    queries = encoder.tokenize(lines[::2], encoder.identity.query_prefix, truncate=True)
    documents = [*lines[1::2], " ".join(lines * 3)]
    return queries + encoder.tokenize(documents, encoder.identity.document_prefix, truncate=True)


class _OneText(torch.nn.Module):  # type: ignore[misc]
    """Token ids (1, length) to the embedding. With no padding there is no mask to compute."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Any) -> Any:
        return self.model({"input_ids": ids})["sentence_embedding"]


def _export(model: Any) -> ir.Model:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _OneText(model).eval(),
            (torch.arange(5, 22)[None],),
            input_names=["ids"],
            dynamic_shapes=({1: torch.export.Dim.DYNAMIC},),
            opset_version=23,  # the first with fused attention and rotary embeddings
            verbose=False,
        )
    CommonSubexpressionEliminationPass()(program.model)
    return program.model


def _calibrate(model: ir.Model, feeds: list[Feed], folder: Path, threads: int) -> dict[ir.Value, Floats]:
    """The rows that enter the weight matrices while the graph runs on the samples."""
    watched = list(weight_products(model.graph))
    model.graph.outputs.extend(watched)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        _save(model, Path(scratch, GRAPH))
        session = open_session(Path(scratch, GRAPH), threads)
        runs = [session.run(None, inputs)[1:] for inputs in feeds]
    for _ in watched:
        model.graph.outputs.pop()
    return {x: np.concatenate([run[i].reshape(-1, run[i].shape[-1]) for run in runs]) for i, x in enumerate(watched)}


def _save(model: ir.Model, path: Path) -> None:
    RemoveUnusedNodesPass()(model)
    NameFixPass()(model)
    ir.save(model, path, external_data="weights.bin")
