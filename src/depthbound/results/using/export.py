"""A net as an ONNX file that takes the raw columns."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from depthbound.data.encoding import Encoding
from depthbound.data.facts import Facts
from depthbound.data.reading.cells import PADS, likely_spellings
from depthbound.data.reading.dialect import ERRORS, MISSING
from depthbound.errors import DepthboundError
from depthbound.files import replacing
from depthbound.model.network import Net
from depthbound.model.tasks import Classification
from depthbound.results.using.graph import Graph
from depthbound.results.using.predictor import Predictor

DOUBLE, STRING = TensorProto.DOUBLE, TensorProto.STRING


def _column(graph: Graph, facts: Facts, name: str) -> Any:
    if name not in facts.categories:
        return graph.input(name, DOUBLE)
    spelt = MISSING if facts.missing is None else facts.missing
    missing = ["", *(form for each in spelt for form in (each, each.lower(), each.upper()))]
    wanted = set(facts.encoding.category[facts.encoding.source == facts.features.index(name)])
    gaps = [
        before + form + after for form in (*missing, *ERRORS) for before in PADS for after in PADS
    ]
    indexes = likely_spellings(facts.categories[name], wanted) | dict.fromkeys(gaps, np.nan)
    mapping: dict[str, Any] = {
        "keys_strings": list(indexes),
        "values_floats": list(map(float, indexes.values())),
    }
    text = graph.input(name, STRING)
    return graph.cast(
        graph.node("LabelEncoder", text, domain="ai.onnx.ml", default_float=-1.0, **mapping)
    )


def _sources(graph: Graph, predictor: Predictor) -> Any:
    """For each input of the net, the values of its feature."""
    facts, source = predictor.facts, predictor.facts.encoding.source
    if not predictor.has_names and not facts.categories:
        values = graph.input("inputs", DOUBLE, len(facts.features))
    else:
        columns = [
            graph.node("Unsqueeze", _column(graph, facts, n), np.array([1])) for n in facts.used
        ]
        values = graph.node("Concat", *columns, axis=1)
        # A column that was left out feeds only dead inputs, so any other can stand in for it.
        source = np.maximum(np.cumsum(np.isin(facts.features, facts.used)) - 1, 0)[source]
    return graph.node("Gather", values, source, axis=1)


def _encoded(graph: Graph, encoding: Encoding, values: Any) -> Any:
    indexes = np.where(encoding.category >= 0, encoding.category, np.nan)
    flags = graph.cast(graph.node("Equal", values, indexes))
    inputs = graph.node("Where", np.isnan(encoding.category), values, flags)
    if encoding.frequency.any():
        waves = graph.node("Sin", values * encoding.frequency + encoding.phase)
        inputs = graph.node("Where", encoding.frequency > 0, waves, inputs)
    inputs = graph.node(
        "Where", graph.node("IsNaN", graph.cast(values, TensorProto.FLOAT)), encoding.fill, inputs
    )
    inputs = (inputs - encoding.mean) / encoding.scale
    within = graph.fmin(graph.fmax(inputs, encoding.low), encoding.high)
    beyond = graph.sign(inputs - within) * graph.log(1 + graph.fabs(inputs - within))
    return within + encoding.tail * beyond


def _outputs(graph: Graph, net: Net, inputs: Any, features: int) -> Any:
    def affine(matrix: np.ndarray, rows: Any) -> Any:
        return rows @ matrix[:, :-1].T + matrix[:, -1]

    shape = net.architecture
    if net.ramps.size:
        source, low, high, slope, offset = net.ramps.T
        numbers = graph.node("Gather", inputs, source.astype(int), axis=1)
        ramps = graph.fmin(graph.fmax(numbers, low), high) * slope - offset
        inputs = graph.node("Concat", inputs, ramps, axis=1)
    first, last = net.head_maps(features)
    state = affine(first, inputs)
    for layer, outer in zip(net.layers, net.outer):
        units = shape.sigma.value(graph, affine(layer, state))
        state = state + shape.step_size * (units @ outer.T if shape.hidden else units)
    return affine(last, state)


def _add_predictions(graph: Graph, predictor: Predictor, outputs: Any) -> None:
    task, labelling = predictor.task, predictor.facts.labelling
    used = outputs @ np.eye(predictor.net.architecture.outputs, task.outputs)
    if not isinstance(task, Classification):
        value = graph.node("Squeeze", used * labelling.scale + labelling.mean, np.array([1]))
        graph.output("prediction", value, DOUBLE)
        return
    classes = labelling.classes
    classes = classes if classes.dtype.kind in "biuf" else classes.astype(str).astype(object)
    nearest = graph.node("ArgMax", task.said(used), axis=1, keepdims=0)
    kind = helper.np_dtype_to_tensor_dtype(classes.dtype)
    graph.output("prediction", graph.node("Gather", classes, nearest), kind)
    if predictor.has_probabilities:
        logits = graph.node("Gather", used / predictor.temperature, predictor.class_order, axis=1)
        graph.output("probabilities", graph.node("Softmax", logits, axis=1), DOUBLE, len(classes))


def write_onnx(predictor: Predictor, path: Path) -> None:
    if path.suffix != ".onnx":  # a slip of the arguments must not overwrite a table
        raise DepthboundError(f"the exported file's name should end in .onnx, and {path} does not")
    facts, graph = predictor.facts, Graph({"inputs", *predictor.facts.features})
    inputs = _encoded(graph, facts.encoding, _sources(graph, predictor))
    _add_predictions(
        graph, predictor, _outputs(graph, predictor.net, inputs, len(facts.encoding.mean))
    )
    model = graph.model(classes=json.dumps(sorted(facts.classes), default=str))
    with replacing(path) as partial:
        partial.write_bytes(model.SerializeToString())
