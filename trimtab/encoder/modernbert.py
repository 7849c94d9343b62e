"""ModernBERT, the default model's architecture, laid out for packed texts and for few steps between products.

Tokens stay packed, (tokens, width), through every product. Only attention sees texts: it gathers each one's rows
as `packing` says. Imports nothing of torch, but reads a loaded model's weights.
"""

from typing import Any

import numpy as np
import onnx_ir as ir

from trimtab.arrays import Floats
from trimtab.encoder.graph import Writer
from trimtab.encoder.packing import INPUTS
from trimtab.encoder.quantize import Source
from trimtab.encoder.spec import MAX_TOKENS


def suits(config: Any, pooling: str) -> bool:
    return (
        config.model_type == "modernbert"
        and pooling == "mean"
        and config.hidden_activation == "gelu"
        and not (config.attention_bias or config.mlp_bias or config.norm_bias)
    )


def lay_out(model: Any) -> ir.Model:
    """A graph from `packing.feed` to each token's last state."""
    config, weights = model.config, {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    width, heads = config.hidden_size, config.num_attention_heads
    given = {name: ir.val(name, ir.DataType.from_numpy(np.dtype(dtype))) for name, dtype in INPUTS.items()}
    graph = ir.Graph([*given.values()], [], nodes=[], opset_imports={"": 23}, name="modernbert")
    op = Writer(graph)
    as_rows, as_triples = op.constant([-1, width], np.int64), op.constant([-1, 3, width], np.int64)
    turns = {
        kind: [op.constant(table) for table in _rotations(getattr(model.rotary_emb, f"{kind}_inv_freq").numpy())]
        for kind in dict.fromkeys(config.layer_types)
    }

    def norm(x: ir.Value, name: str) -> ir.Value:
        gain = op.constant(weights[f"{name}.weight"])
        return Source(gain).mark(op("LayerNormalization", x, gain, epsilon=config.norm_eps))

    def matrix(name: str) -> Floats:
        return weights[f"{name}.weight"].T

    def attention(x: ir.Value, name: str, kind: str) -> ir.Value:
        qkv = op.constant(matrix(f"{name}.Wqkv"))
        rows = op("Reshape", op("MatMul", x, qkv), as_triples)  # each token's query, key and value in turn
        rows = op("Reshape", op("RotaryEmbedding", rows, *turns[kind], given["positions"], num_heads=heads), as_rows)
        reach = "near" if kind == "sliding_attention" else "all"
        blocks = [op("Gather", rows, given[f"{reach}_{part}"]) for part in ("queries", "keys", "values")]
        mixed = op("Attention", *blocks, given[f"{reach}_mask"], q_num_heads=heads, kv_num_heads=heads)
        packed = op("Gather", op("Reshape", mixed, as_rows), given[f"{reach}_tokens"])
        return op("MatMul", Source(qkv, 2 * width).mark(packed), op.constant(matrix(f"{name}.Wo")))

    def mlp(x: ir.Value, name: str) -> ir.Value:
        gate, up = map(op.constant, np.split(matrix(f"{name}.Wi"), 2, axis=1))
        gated = op("Mul", op("Gelu", op("MatMul", x, gate)), op("MatMul", x, up))
        return op("MatMul", Source(up).mark(gated), op.constant(matrix(f"{name}.Wo")))

    x = op("Gather", op.constant(weights["embeddings.tok_embeddings.weight"]), given["ids"])
    x = norm(x, "embeddings.norm")
    for i, kind in enumerate(config.layer_types):
        x = op("Add", x, attention(norm(x, f"layers.{i}.attn_norm") if i else x, f"layers.{i}.attn", kind))
        x = op("Add", x, mlp(norm(x, f"layers.{i}.mlp_norm"), f"layers.{i}.mlp"))
    graph.outputs.append(norm(x, "final_norm"))
    graph.outputs[0].dtype = ir.DataType.FLOAT
    graph.extend(op.nodes)
    return ir.Model(graph, ir_version=11)


def _rotations(frequencies: Floats) -> tuple[Floats, Floats]:
    angles = np.arange(MAX_TOKENS, dtype=np.float32)[:, None] * frequencies
    return np.cos(angles), np.sin(angles)
