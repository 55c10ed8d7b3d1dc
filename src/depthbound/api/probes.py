"""Find the first layer of any trained net from which a linear read-out does as well as from any."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from depthbound.analysis.choice import Predictions
from depthbound.api import arguments, selection
from depthbound.data.datasets import Dataset
from depthbound.data.labels import TaskName
from depthbound.data.tables import Table, unnamed
from depthbound.errors import DepthboundError
from depthbound.model.network import Net
from depthbound.study.case import Case
from depthbound.study.training import train_case, validate_case
from depthbound.threads import one_thread

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# A probe has no blocks, so `hidden` only makes Adam's steps and rate those of a table's net.
PROBE = {"depth": 0, "hidden": 128, "r": 4.0, "effort": 0.5}
LEAST_WIDTH = 16


@dataclass(frozen=True, repr=False)
class Audit:
    depth: int  # the index of the chosen layer among the states
    scores: pd.DataFrame  # by layer
    weight: np.ndarray  # (outputs, features): the read-out on that layer's own states,
    bias: np.ndarray  # which gives a logit for each class, or the value
    classes: np.ndarray  # sorted; none for real values

    def predict(self, states: ArrayLike) -> np.ndarray:
        """From the states of layer `depth`."""
        rows = arguments.matrix(states, "states")
        if rows.shape[1] != self.weight.shape[1]:
            raise DepthboundError(
                f"states should have {self.weight.shape[1]} features, not {rows.shape[1]}"
            )
        outputs = rows @ self.weight.T + self.bias
        return self.classes[outputs.argmax(axis=1)] if len(self.classes) else outputs[:, 0]

    def plot(self, axes: "Axes | None" = None) -> "Axes":
        """The probes' validation score by layer."""
        return selection.plot(self.scores, self.depth, len(self.classes) > 0, axes)

    def __repr__(self) -> str:
        score = self.scores.loc[self.depth, "validation_score"]
        return f"Audit(depth={self.depth} of 0..{len(self.scores) - 1}, score={score:.4f})"


def _one_affine_map(net: Net, dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The scaling, E, P and the labels' scaling, multiplied out."""
    encoding, labelling = dataset.encoding, dataset.labelling
    both = net.readout[:, :-1] @ net.embedding
    weight = both[:, :-1] * np.isnan(encoding.category) / encoding.scale  # without constant inputs
    bias = both[:, -1] + net.readout[:, -1] - weight @ encoding.mean
    return labelling.scale * weight, labelling.scale * bias + labelling.mean


def audit(
    states: Sequence[ArrayLike],
    labels: ArrayLike,
    *,
    task: TaskName | None = None,
    random_state: int = 0,
    n_jobs: int | None = -1,
    verbose: bool | None = None,
) -> Audit:
    """`states` has a (rows, features) array for each layer, on rows that the net has not seen.

    By default `task` is regression for labels that look like a measured quantity.
    """
    layers = list(states)
    shapes = [tuple(np.shape(layer)) for layer in layers]
    if not shapes or any(len(shape) != 2 or shape[0] != shapes[0][0] for shape in shapes):
        raise DepthboundError(
            "states should hold one (rows, features) array for each layer, all on the same rows, "
            f"not arrays shaped {shapes[:20]}. Pool any axes of tokens or pixels first"
        )
    encoded, classes = arguments.labels_and_classes(labels, shapes[0][0], task)

    def probe(layer: int) -> tuple[Case, Dataset]:
        values = arguments.matrix(layers[layer], f"states[{layer}]")
        # The encoding for a fixed head is affine, as the read-out must be.
        table = Table(unnamed(values.shape[1]), values, encoded, classes)
        dataset, width = Dataset.of(table, False, test_share=0), max(LEAST_WIDTH, len(classes))
        (case,) = selection.cases_for(dataset, "audit", width=width, seed=random_state, **PROBE)
        return case, dataset

    def validate(layer: int) -> Predictions:
        return validate_case(*probe(layer))

    with one_thread():
        index = pd.RangeIndex(len(layers), name="layer")
        depth, scores = selection.validate_all(validate, index, n_jobs, verbose)
    case, dataset = probe(depth)
    net = train_case(case, selection.tables_with(dataset)).net
    return Audit(depth, scores, *_one_affine_map(net, dataset), classes)
