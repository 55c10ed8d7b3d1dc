"""A trained net between users' values and users' labels."""

from dataclasses import dataclass
from math import isnan
from numbers import Real

import numpy as np

from depthbound.analysis.predictions import softmax
from depthbound.data.facts import Facts
from depthbound.errors import DepthboundError
from depthbound.model.network import Net
from depthbound.model.tasks import Classification, Task


@dataclass(frozen=True, repr=False)
class Predictor:
    net: Net
    task: Task
    facts: Facts
    has_names: bool = True  # whether its features are known by name, and not just by position
    temperature: float = 1.0  # the divisor of its logits

    @property
    def has_probabilities(self) -> bool:
        return isinstance(self.task, Classification) and self.task.has_logits

    @property
    def class_order(self) -> np.ndarray:
        """The net's outputs, in the order of the sorted classes."""
        return np.argsort(self.facts.labelling.classes)

    def _outputs(self, values: np.ndarray, depth: float | None) -> np.ndarray:
        if isinstance(depth, Real) and isnan(depth):
            raise DepthboundError(
                "depth is NaN, which means that no layer of this net was good enough to crop at. "
                "Leave depth out to use the whole net, or train a deeper one"
            )
        if depth is not None and depth not in range(self.net.depth + 1):
            raise DepthboundError(
                f"depth should be a whole number from 0 to {self.net.depth}, not {depth}"
            )
        net = self.net if depth is None else self.net.with_depth(int(depth))
        return net.outputs(self.facts.encoding.apply(values))

    def labels(self, values: np.ndarray, depth: float | None = None) -> np.ndarray:
        """Each row's class or value, from the whole net or its first `depth` layers."""
        return self.facts.labelling.decode(self.task.predict(self._outputs(values, depth)))

    def probabilities(self, values: np.ndarray, depth: float | None = None) -> np.ndarray:
        """Shaped (rows, sorted classes)."""
        if not self.has_probabilities:
            raise DepthboundError(
                "probabilities need a net that was trained on classes with cross_entropy"
            )
        return softmax(self._outputs(values, depth)[:, self.class_order] / self.temperature)
