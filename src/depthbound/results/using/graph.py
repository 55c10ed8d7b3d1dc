"""Build an ONNX graph by writing formulas, so that an activation's record needs no second form."""

from functools import partialmethod
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

OPSETS = {"": 17, "ai.onnx.ml": 2}
IR_VERSION = 8  # the oldest that has these, so that older runtimes open the file


class Value:
    """The output of a node."""

    __array_ufunc__ = None  # so that array + value comes to us

    def __init__(self, graph: "Graph", name: str) -> None:
        self.graph, self.name = graph, name

    def _apply(self, operator: str, other: Any) -> "Value":
        return self.graph.node(operator, self, other)

    def _reflect(self, operator: str, other: Any) -> "Value":
        return self.graph.node(operator, other, self)

    __add__ = __radd__ = partialmethod(_apply, "Add")
    __mul__ = __rmul__ = partialmethod(_apply, "Mul")
    __sub__, __rsub__ = partialmethod(_apply, "Sub"), partialmethod(_reflect, "Sub")
    __truediv__, __rtruediv__ = partialmethod(_apply, "Div"), partialmethod(_reflect, "Div")
    __matmul__, __pow__ = partialmethod(_apply, "MatMul"), partialmethod(_apply, "Pow")

    def __neg__(self) -> "Value":
        return self.graph.node("Neg", self)


class Graph:
    """Also the `math` of a record's formulas. Numbers are doubles."""

    def __init__(self, taken: set[str]) -> None:
        self._parts: dict[str, Any] = {"nodes": [], "inputs": [], "outputs": [], "initializer": []}
        self._taken = set(taken)

    def _name(self, wanted: str) -> str:
        """Never that of a user's column."""
        while wanted in self._taken:
            wanted += "_"
        self._taken.add(wanted)
        return wanted

    def _constant(self, array: Any) -> Value:
        name, values = self._name(f"c{len(self._taken)}"), np.asarray(array)
        values = values.astype(float) if np.isscalar(array) else values
        self._parts["initializer"].append(numpy_helper.from_array(values, name))
        return Value(self, name)

    def node(self, operator: str, *arguments: Any, name: str = "", **attributes: Any) -> Any:
        inputs = [(a if isinstance(a, Value) else self._constant(a)).name for a in arguments]
        name = self._name(name or f"v{len(self._taken)}")
        self._parts["nodes"].append(helper.make_node(operator, inputs, [name], **attributes))
        return Value(self, name)

    def input(self, name: str, kind: int, *shape: int) -> Any:
        self._parts["inputs"].append(helper.make_tensor_value_info(name, kind, ["rows", *shape]))
        return Value(self, name)

    def output(self, name: str, value: Value, kind: int, *shape: int) -> None:
        name = self.node("Identity", value, name=name).name
        self._parts["outputs"].append(helper.make_tensor_value_info(name, kind, ["rows", *shape]))

    def cast(self, value: Value, kind: int = TensorProto.DOUBLE) -> Any:
        return self.node("Cast", value, to=kind)

    def model(self, **metadata: str) -> Any:
        opsets = [helper.make_opsetid(*each) for each in OPSETS.items()]
        graph = helper.make_graph(name="depthbound", **self._parts)
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        helper.set_model_props(model, metadata)
        return model

    sqrt, exp, log = (
        partialmethod(node, "Sqrt"),
        partialmethod(node, "Exp"),
        partialmethod(node, "Log"),
    )
    tanh, fabs, sign = (
        partialmethod(node, "Tanh"),
        partialmethod(node, "Abs"),
        partialmethod(node, "Sign"),
    )
    fmax, fmin = partialmethod(node, "Max"), partialmethod(node, "Min")

    def arctan(self, z: Value) -> Any:
        """onnxruntime has it in single precision only."""
        return self.cast(self.node("Atan", self.cast(z, TensorProto.FLOAT)))
