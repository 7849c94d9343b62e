"""Rewrite an ONNX graph's weight matrices to int8.

Stock dynamic quantisation ruins transformers whose activations have outliers. Here input channels are
smoothed (SmoothQuant), the worst outliers stay in float, weights are rounded with error feedback (GPTQ), and
where tokens differ much in range each is scaled alone, so that none costs another its precision.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray

from trimtab.arrays import Floats, largest
from trimtab.encoder.graph import Writer, array_of

WEIGHT_LEVELS = 63  # 7 bits: with 8, AVX2's sum of two u8 × s8 products saturates
OUTLIER_RATIO = 10  # a matrix whose peak input is this far above its median channel's ...
OUTLIER_CHANNELS = 8  # ... keeps this many channels in float
DAMPING = 0.3  # the calibration is small, so its covariance is trusted only in part
EVEN = 2.5  # one scale serves all tokens if the largest one's peak is within this many times the median one's
_VANISHING = 2.0**-30  # shrinks an outlier channel to nothing in int8, and loses it no precision in float


class Source(NamedTuple):
    """A constant whose last axis, from `start` on, scales an activation's channels, so that smoothing is free."""

    constant: ir.Value
    start: int = 0

    def mark(self, activation: ir.Value) -> ir.Value:
        activation.meta["source"] = self
        return activation


def weight_products(graph: ir.Graph) -> dict[ir.Value, list[ir.Node]]:
    """The nodes that multiply activations by a constant matrix, under the activation that they take."""
    products: dict[ir.Value, list[ir.Node]] = {}
    for node in graph:
        if node.op_type == "MatMul":
            x, matrix = node.inputs
            if x is not None and matrix is not None and matrix.const_value and len(matrix.const_value.shape) == 2:
                products.setdefault(x, []).append(node)
    return products


def quantize(model: ir.Model, seen: Mapping[ir.Value, Floats]) -> None:
    """Replace each of `weight_products`, given the rows (tokens, channels) that each activation had in calibration."""
    model.opset_imports["com.microsoft"] = 1
    products = weight_products(model.graph)
    smoothings = {x: _smoothing(seen[x], [array_of(node.inputs[1]) for node in nodes]) for x, nodes in products.items()}
    for x, nodes in reversed(products.items()):  # a matrix takes in later ones' smoothing before it is rounded
        shrink, outliers = smoothings[x]
        op = Writer(model.graph)
        if (source := x.meta.get("source")) and len(x.uses()) == len(nodes):
            scaled = array_of(source.constant).copy()
            scaled[..., source.start :] *= shrink
            source.constant.const_value, smooth = ir.tensor(scaled), x
        else:
            smooth = op("Mul", x, op.constant(shrink))
        matrices = [array_of(node.inputs[1]) / shrink[:, None] for node in nodes]
        results = _products(op, smooth, seen[x] * shrink, matrices, outliers)
        model.graph.insert_before(nodes[0], op.nodes)
        for node, y in zip(nodes, results, strict=True):
            node.outputs[0].replace_all_uses_with(y, replace_graph_outputs=True)
            model.graph.remove(node, safe=True)


def _smoothing(seen: Floats, matrices: list[Floats]) -> tuple[Floats, list[int]]:
    """What to multiply each input channel by, and the channels that stay in float."""
    outliers = _outlier_channels(seen)
    shrink = np.sqrt(_magnitude(np.hstack(matrices), 2, axis=1) / _magnitude(seen, 4, axis=0))
    shrink[outliers] = _VANISHING
    return shrink, outliers


def _products(op: Writer, x: ir.Value, seen: Floats, matrices: list[Floats], outliers: list[int]) -> list[ir.Value]:
    """`x` times each matrix. It is rounded once for them all."""
    peaks, peak, scaled = np.abs(seen).max(axis=1), None, x
    if peaks.max() > EVEN * np.median(peaks):
        peak = op("ReduceMax", op("Abs", x), op.constant([-1], np.int64))
        scaled = op("Div", x, peak)
    step, zero = op.constant((peaks.max() if peak is None else 1) / 127), op.constant(128, np.uint8)
    bytes_ = op("QuantizeLinear", scaled, step, zero)
    kept = op("Gather", x, op.constant(outliers, np.int64), axis=-1) if outliers else None
    feedback, results = _feedback(seen), []
    for matrix in matrices:
        rest = matrix.copy()
        rest[outliers] = 0
        levels, scales = _round(rest, feedback)
        operands = bytes_, op.constant(levels, np.int8), step, op.constant(scales), zero
        y = op("MatMulIntegerToFloat", *operands, domain="com.microsoft")
        y = y if peak is None else op("Mul", y, peak)
        results.append(y if kept is None else op("Add", y, op("MatMul", kept, op.constant(matrix[outliers]))))
    return results


def _magnitude(values: Floats, power: int, axis: int) -> Floats:
    return np.maximum(np.mean(np.square(values) ** (power // 2), axis=axis) ** (1 / power), 1e-6)


def _outlier_channels(seen: Floats) -> list[int]:
    peaks = np.abs(seen).max(axis=0)
    return largest(peaks, OUTLIER_CHANNELS).tolist() if peaks.max() > OUTLIER_RATIO * np.median(peaks) else []


def _feedback(seen: Floats) -> Floats:
    """How far each input channel can make up for an error in an earlier one."""
    tokens = seen / np.maximum(np.linalg.norm(seen, axis=1, keepdims=True), 1e-12)
    covariance = tokens.T @ tokens
    covariance += DAMPING * covariance.diagonal().mean() * np.eye(len(covariance), dtype=np.float32)
    return np.linalg.cholesky(np.linalg.inv(covariance)).astype(np.float32)


def _round(weights: Floats, feedback: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Round (in, out) weights row by row, passing each row's error on to the rows that can make up for it."""
    scales = np.maximum(np.abs(weights).max(axis=0), 1e-30) / WEIGHT_LEVELS
    levels, errors = np.zeros(weights.shape, np.int8), np.zeros_like(weights)
    for i, row in enumerate(weights / scales):
        wanted = row - feedback[i, :i] @ errors[:i]
        levels[i] = np.clip(np.rint(wanted), -WEIGHT_LEVELS - 1, WEIGHT_LEVELS)
        errors[i] = (wanted - levels[i]) / feedback[i, i]
    return levels, scales
