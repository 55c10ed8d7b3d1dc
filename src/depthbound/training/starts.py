"""Random nets to start from."""

from math import sqrt

import numpy as np

from depthbound.model.architecture import Architecture
from depthbound.model.network import Net


def random_net(architecture: Architecture, scale: float, random: np.random.Generator) -> Net:
    """`scale` sets how far each block starts from the identity."""
    net = Net.zeros(architecture)

    def fill(matrix: np.ndarray, deviation: float) -> None:
        if matrix.size:
            matrix[:] = random.normal(0, deviation, matrix.shape)

    # Where there is an outer matrix, it alone is small, so that the hidden units start diverse.
    fill(net.layers, (1 if architecture.hidden else scale) * sqrt(2 / architecture.width))
    fill(net.outer, scale / sqrt(architecture.units))
    fill(net.embedding, 1 / sqrt(architecture.inputs + 1))
    fill(net.readout, scale / sqrt(architecture.width))
    return net
