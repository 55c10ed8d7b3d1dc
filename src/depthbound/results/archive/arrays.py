"""A net as the archive's named arrays."""

import numpy as np

from depthbound.model.network import Net


def arrays_of(net: Net) -> dict[str, np.ndarray]:
    """Views of the matrices that the net has, so filling them in rebuilds it."""
    arrays = {"weights": net.weights, "bias": net.bias}
    if net.architecture.hidden:
        arrays["outer_weights"] = net.outer
    others = {"ramps": net.ramps}
    for name, affine in {"embedding": net.embedding, "readout": net.readout}.items():
        others |= {name: affine[..., :-1], f"{name}_bias": affine[..., -1]}
    return arrays | {name: array for name, array in others.items() if array.size}
