"""Rewrite an ONNX graph's weight matrices to int8.

Stock dynamic quantisation ruins transformers whose activations have outliers. Here input channels are
smoothed (SmoothQuant), the worst outliers stay in float, weights are rounded with error feedback (GPTQ), and
each token is scaled alone, so that no token's range costs another its precision.
"""

from collections.abc import Sequence
from itertools import count

import numpy as np
import onnx_ir as ir
from numpy.typing import ArrayLike, NDArray

from trimtab.arrays import Floats, largest

WEIGHT_LEVELS = 63  # 7 bits: with 8, AVX2's sum of two u8 × s8 products saturates
OUTLIER_RATIO = 10  # a matrix whose peak input is this far above its median channel's ...
OUTLIER_CHANNELS = 8  # ... keeps this many channels in float
DAMPING = 0.3  # the calibration is small, so its covariance is trusted only in part


def weight_products(graph: ir.Graph) -> list[ir.Node]:
    """The nodes that multiply activations by a constant matrix."""
    return [
        node
        for node in graph
        if node.op_type == "MatMul"
        and (weight := node.inputs[1]) is not None
        and weight.const_value is not None
        and len(weight.const_value.shape) == 2
    ]


def quantize(model: ir.Model, inputs: Sequence[Floats]) -> None:
    """Replace each of `weight_products`, given the rows (tokens, channels) that it saw in calibration."""
    graph, names = model.graph, count()
    model.opset_imports["com.microsoft"] = 1

    def constant(array: ArrayLike, dtype: type = np.float32) -> ir.Value:
        value = ir.Value(name=f"int8_{next(names)}", const_value=ir.tensor(np.asarray(array, dtype)))
        graph.register_initializer(value)
        return value

    last_axis, step, zero = constant([-1], np.int64), constant(1 / 127), constant(128, np.uint8)
    for node, seen in zip(weight_products(graph), inputs, strict=True):
        x, matrix = node.inputs
        assert matrix is not None and matrix.const_value is not None
        weights = matrix.const_value.numpy()
        outliers = _outlier_channels(seen)
        spread = np.sqrt(_magnitude(seen, 4, axis=0) / _magnitude(weights, 2, axis=1))
        shrink = 1 / spread
        shrink[outliers] = spread[outliers] = 0
        levels, scales = _round(weights * spread[:, None], seen * shrink)

        tape = ir.tape.Tape()
        smooth = tape.op("Mul", [x, constant(shrink)])
        peak = tape.op("ReduceMax", [tape.op("Abs", [smooth]), last_axis])
        bytes_ = tape.op("QuantizeLinear", [tape.op("Div", [smooth, peak]), step, zero])
        operands = [bytes_, constant(levels, np.int8), step, constant(scales), zero]
        y = tape.op("Mul", [tape.op("MatMulIntegerToFloat", operands, domain="com.microsoft"), peak])
        if outliers:
            kept = tape.op("Gather", [x, constant(outliers, np.int64)], {"axis": -1})
            y = tape.op("Add", [y, tape.op("MatMul", [kept, constant(weights[outliers])])])
        graph.insert_before(node, tape.nodes)
        node.outputs[0].replace_all_uses_with(y, replace_graph_outputs=True)
        graph.remove(node, safe=True)


def _magnitude(values: Floats, power: int, axis: int) -> Floats:
    return np.maximum(np.mean(np.square(values) ** (power // 2), axis=axis) ** (1 / power), 1e-6)


def _outlier_channels(seen: Floats) -> list[int]:
    peaks = np.abs(seen).max(axis=0)
    return largest(peaks, OUTLIER_CHANNELS).tolist() if peaks.max() > OUTLIER_RATIO * np.median(peaks) else []


def _round(weights: Floats, seen: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Round (in, out) weights row by row, passing each row's error on to the rows that can make up for it."""
    scales = np.maximum(np.abs(weights).max(axis=0), 1e-12) / WEIGHT_LEVELS
    tokens = seen / np.maximum(np.linalg.norm(seen, axis=1, keepdims=True), 1e-12)
    covariance = tokens.T @ tokens
    covariance += DAMPING * covariance.diagonal().mean() * np.eye(len(covariance), dtype=np.float32)
    feedback = np.linalg.cholesky(np.linalg.inv(covariance))
    levels, errors = np.zeros(weights.shape, np.int8), np.zeros_like(weights)
    for i, row in enumerate(weights / scales):
        wanted = row - feedback[i, :i] @ errors[:i]
        levels[i] = np.clip(np.rint(wanted), -WEIGHT_LEVELS - 1, WEIGHT_LEVELS)
        errors[i] = (wanted - levels[i]) / feedback[i, i]
    return levels, scales
