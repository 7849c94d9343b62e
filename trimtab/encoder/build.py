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
from trimtab.encoder import reference
from trimtab.encoder.encoder import Encoder, Input
from trimtab.encoder.onnx_runtime import GRAPH, OnnxRuntime, open_session
from trimtab.encoder.quantize import quantize, weight_products
from trimtab.encoder.spec import Build, Precision, Spec

MEAN_COSINE, WORST_COSINE = 0.995, 0.985


def build(spec: Spec, tokenizer: str, folder: Path, threads: int) -> Build:
    """Leave in `folder` the int8 graph if it is faithful, or else the fp32 one if that is, or else none."""
    identity = spec.identity
    encoder = Encoder(spec, tokenizer, OnnxRuntime(folder, threads, "int8"))
    calibration, checks = _samples(encoder, "calibration.txt"), _samples(encoder, "checks.txt")
    expected = np.concatenate(
        [reference.encode(identity.model, identity.revision, "cpu", [c.text], c.prefix) for c in checks]
    )
    rejected = []
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        exported = Path(scratch, GRAPH)
        precision: Precision
        for precision in ("int8", "fp32"):
            # Any failure here means only that this model needs a slower runtime.
            try:
                if not exported.exists():
                    _export(reference.load(identity.model, identity.revision, "cpu"), exported)
                model = ir.load(exported)
                if precision == "int8":
                    quantize(model, _calibrate(exported, calibration, threads))
                _save(model, folder / GRAPH)
                cosines = np.sum(OnnxRuntime(folder, threads, precision).run(checks) * expected, axis=1)
            except Exception as error:
                rejected.append(f"{precision}: {type(error).__name__}: {str(error)[:200]}")
                continue
            if cosines.mean() >= MEAN_COSINE and cosines.min() >= WORST_COSINE:
                return Build(precision=precision, rejected=rejected)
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


def _export(model: Any, path: Path) -> None:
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
    _save(program.model, path)


def _calibrate(exported: Path, samples: list[Input], threads: int) -> list[Floats]:
    """The rows that enter each weight matrix while the graph runs on the samples."""
    model = ir.load(exported)
    watched = [node.inputs[0] for node in weight_products(model.graph) if node.inputs[0] is not None]
    distinct = list(dict.fromkeys(watched))
    model.graph.outputs.extend(distinct)
    probe = exported.with_name("probe.onnx")
    ir.save(model, probe)
    session = open_session(probe, threads)
    runs = [session.run(None, {"ids": np.array([sample.tokens])})[1:] for sample in samples]
    rows = {
        value: np.concatenate([run[i].reshape(-1, run[i].shape[-1]) for run in runs])
        for i, value in enumerate(distinct)
    }
    return [rows[value] for value in watched]


def _save(model: ir.Model, path: Path) -> None:
    RemoveUnusedNodesPass()(model)
    NameFixPass()(model)
    ir.save(model, path, external_data="weights.bin")
