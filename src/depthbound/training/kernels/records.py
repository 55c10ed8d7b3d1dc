"""The activations' and losses' records as compiled code, chosen by index at run time.

So one compilation serves them all.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

import depthbound.training.kernels.elementary  # noqa: F401 (teaches Numba the formulas' functions)
from depthbound.model.activations import ACTIVATIONS, Activation
from depthbound.model.losses import LOSSES, Loss
from depthbound.training.kernels.lanes import Lanes, full_like, inlined

ACTIVATION_INDEX = {name: index for index, name in enumerate(ACTIVATIONS)}
LOSS_INDEX = {
    name: index for index, (name, loss) in enumerate(LOSSES.items()) if not loss.is_constraint
}


def _switch(cases: dict[int, Callable]) -> Any:
    """A function of an index and a tuple of arguments, which calls that index's function."""

    def before(others: Callable, entry: tuple[int, Callable]) -> Callable:
        own_index, own = entry
        return inlined(
            lambda index, arguments: (
                own(*arguments) if index == own_index else others(index, arguments)
            )
        )

    (_, last), *rest = cases.items()
    return reduce(before, rest, inlined(lambda index, arguments: last(*arguments)))


def _activation(record: Activation) -> Callable:
    value_of, slope_of = inlined(record.value), inlined(record.slope)

    @inlined
    def value_and_slope(z: Lanes) -> tuple[Lanes, Lanes]:
        value = value_of(np, z)
        return value, full_like(z, slope_of(np, z, value))

    return value_and_slope


def _loss(record: Loss) -> Callable:
    value_of, slope_of = inlined(record.value), inlined(record.slope)
    return inlined(lambda size: (value_of(np, size), full_like(size, slope_of(np, size))))


def _error(squared: Callable) -> Callable:
    compiled = inlined(squared)
    return inlined(lambda outputs, targets, slopes: compiled(np, outputs, targets, slopes))


_ERRORS = list(dict.fromkeys(loss.error for loss in LOSSES.values()))
ERROR_INDEX = {name: _ERRORS.index(loss.error) for name, loss in LOSSES.items()}

activate = _switch({i: _activation(ACTIVATIONS[name]) for name, i in ACTIVATION_INDEX.items()})
final_loss = _switch({i: _loss(LOSSES[name]) for name, i in LOSS_INDEX.items()})
squared_error = _switch({i: _error(error.squared) for i, error in enumerate(_ERRORS)})
