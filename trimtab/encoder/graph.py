"""Writing ONNX nodes."""

from itertools import count

import numpy as np
import onnx_ir as ir
from numpy.typing import ArrayLike

_NAMES = count()


class Writer:
    """Collects nodes, for the caller to place in the graph."""

    def __init__(self, graph: ir.Graph) -> None:
        self._graph = graph
        self.nodes: list[ir.Node] = []

    def constant(self, array: ArrayLike, dtype: type = np.float32) -> ir.Value:
        value = ir.Value(name=f"constant_{next(_NAMES)}", const_value=ir.tensor(np.array(array, dtype, order="C")))
        self._graph.register_initializer(value)
        return value

    def __call__(self, op: str, *inputs: ir.Value | None, domain: str = "", **attributes: int | float) -> ir.Value:
        self.nodes.append(ir.node(op, inputs, attributes, domain=domain))
        self.nodes[-1].outputs[0].name = f"value_{next(_NAMES)}"
        return self.nodes[-1].outputs[0]


def array_of(value: ir.Value | None) -> np.ndarray:
    assert value is not None and value.const_value is not None
    return value.const_value.numpy()
