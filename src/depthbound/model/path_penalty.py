"""The path norm as a term of J.

With |w| smoothed to √(w² + 1e-4), it is the sum of n over the outputs:

n_0     = |E|·R + |e|                          or R, with a fixed head
n_(k+1) = n_k + h·|W_k|·(|A_k|·n_k + |b_k|)
n       = |P|·n_N + |p|                        or n_N, with a fixed head
"""

from typing import Any, NamedTuple

import numpy as np

from depthbound.model.network import Net, affine

SMOOTHING = 1e-4


class PathPenalty(NamedTuple):
    weight: float = 0.0
    radius: Any = 1.0  # R, the largest input entry. A batch has one for each net.
    outputs: int = 1  # those that count: the first ones, since a fixed head pads the others

    def of(self, net: Net) -> Any:
        """Its share of J."""
        if not self.weight:
            return 0.0
        sizes = Net(net.architecture, np.sqrt(net.parameters**2 + SMOOTHING))
        shape, radius = net.architecture, np.asarray(self.radius)[..., None, None]
        first, last = sizes.head_maps(shape.inputs)
        norms = affine(first, radius * np.ones((shape.inputs, 1)))
        for k in range(net.depth):
            units = affine(sizes.layers[..., k, :, :], norms)
            moves = sizes.outer[..., k, :, :] @ units if shape.hidden else units
            norms = norms + shape.step_size * moves
        return self.weight * affine(last, norms)[..., : self.outputs, 0].sum(axis=-1)
