"""A data set, an activation and a loss of our own. `plugin.yaml` studies them."""

import numpy as np

import depthbound


def shells(samples, random):
    """Three nested spheres."""
    labels = np.arange(samples) % 3
    directions = random.normal(size=(samples, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return 0.8 * (1 + labels[:, None]) * directions, labels


softsign = depthbound.Activation(
    value=lambda math, z: z / (1 + math.fabs(z)),
    slope=lambda math, z, value: (1 - math.fabs(value)) ** 2,
    reach=1.0,
)
in_a_row = depthbound.Loss(targets=lambda classes: 2.0 * np.arange(classes)[:, None])

DATASETS = {"shells": shells}
ACTIVATIONS = {"softsign": softsign}
LOSSES = {"in_a_row": in_a_row}
