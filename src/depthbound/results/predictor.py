"""A trained net between users' values and users' labels."""

from dataclasses import dataclass

import numpy as np

from depthbound.data.encoding import Encoding
from depthbound.data.labels import Labelling
from depthbound.errors import DepthboundError
from depthbound.model.losses import LOSSES
from depthbound.model.network import Net
from depthbound.model.tasks import Task, task_for


@dataclass(frozen=True, repr=False)
class Predictor:
    net: Net
    terminal: str
    encoding: Encoding
    labelling: Labelling

    @property
    def task(self) -> Task:
        return task_for(len(self.labelling.classes), LOSSES[self.terminal].error)

    def _outputs(self, values: np.ndarray, depth: float | None) -> np.ndarray:
        if depth is not None and depth not in range(self.net.depth + 1):
            raise DepthboundError(
                f"depth should be a whole number from 0 to {self.net.depth}, not {depth}"
            )
        net = self.net if depth is None else self.net.cropped(int(depth))
        return net.outputs(self.encoding.apply(values))

    def labels(self, values: np.ndarray, depth: float | None = None) -> np.ndarray:
        """Each row's class or value, from the whole net or its first `depth` layers."""
        return self.labelling.decode(self.task.predict(self._outputs(values, depth)))

    def probabilities(self, values: np.ndarray, depth: float | None = None) -> np.ndarray:
        """Shaped (rows, classes)."""
        if LOSSES[self.terminal].error.is_difference:
            raise DepthboundError(
                "probabilities need a net that was trained on classes with cross_entropy"
            )
        logits = self._outputs(values, depth)
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)
