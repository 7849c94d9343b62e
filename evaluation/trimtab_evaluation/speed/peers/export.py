"""The model as fp32 ONNX, for the peers that can run that. Imports torch, so it belongs in a worker."""

import logging
import warnings
from pathlib import Path
from typing import Any

import onnx_ir as ir
import torch
from onnx_ir.passes.common import CommonSubexpressionEliminationPass, RemoveUnusedNodesPass

from trimtab.encoder import Identity, reference


class _Padded(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Any, attention_mask: Any) -> Any:
        features = self.model({"input_ids": input_ids, "attention_mask": attention_mask})
        return features["token_embeddings"], features["sentence_embedding"]


def export(identity: Identity, folder: Path) -> None:
    """Write `model.onnx`, which gives each token's state, and `pooled.onnx`, which gives each text's vector."""
    model = reference.load(identity.model, identity.revision, "cpu")
    ids, free = torch.arange(5, 56).reshape(3, 17), {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Padded(model).eval(),
            (ids, (ids < 50).long()),
            output_names=["last_hidden_state", "embeddings"],
            dynamic_shapes=(free, free),
            opset_version=23,  # the first with fused attention and rotary embeddings
            verbose=False,
        )
    CommonSubexpressionEliminationPass()(program.model)
    _spread_rotations(program.model.graph)
    ir.save(program.model, folder / "model.onnx", external_data="weights.bin")
    for name, unwanted in (("pooled.onnx", 0), ("model.onnx", 1)):
        graph = ir.load(folder / "model.onnx")
        graph.graph.outputs.pop(unwanted)
        RemoveUnusedNodesPass()(graph)
        ir.save(graph, folder / name)


def _spread_rotations(graph: ir.Graph) -> None:
    """The exporter gives rotary embeddings one table for the whole batch, and ONNX Runtime wants one for each text."""
    tape = ir.tape.Tape()
    spread: dict[ir.Value | None, ir.Value] = {}
    rotations = [node for node in graph if node.op_type == "RotaryEmbedding"]
    for node in rotations:
        for place in (1, 2):
            if (table := node.inputs[place]) not in spread:
                texts = tape.op("Shape", [graph.inputs[0]], {"end": 1})
                shape = tape.op("Concat", [texts, tape.op("Shape", [table], {"start": 1})], {"axis": 0})
                spread[table] = tape.op("Expand", [table, shape])
            node.replace_input_with(place, spread[table])
    graph.extend(tape.nodes)
    graph.sort()
