"""The activations' and losses' records as compiled code.

The built-in ones are chosen by an index at run time, so one compilation serves them all. Any other
is chosen by a type of its own, for which Numba compiles the kernel anew.
"""

from collections import namedtuple
from collections.abc import Callable
from functools import cache, reduce
from hashlib import sha256
from typing import Any, cast

import numpy as np
from numba import types
from numba.extending import overload

import depthbound.training.kernels.elementary  # noqa: F401 (teaches Numba the formulas' functions)
from depthbound.model.activations import ACTIVATIONS, Activation
from depthbound.model.formulas import Formula
from depthbound.model.losses import LOSSES, Loss
from depthbound.training.kernels.lanes import HELPER, Lanes, full_like, inlined


def _switch(cases: list[Callable]) -> Any:
    """A function of an index and a tuple of arguments, which calls that index's function."""

    def before(others: Callable, entry: tuple[int, Callable]) -> Callable:
        own_index, own = entry
        return inlined(
            lambda index, arguments: (
                own(*arguments) if index == own_index else others(index, arguments)
            )
        )

    (_, last), *rest = enumerate(cases)
    return reduce(before, rest, inlined(lambda index, arguments: last(*arguments)))


def _activation(value: Callable, slope: Callable) -> Callable:
    value_of, slope_of = inlined(value), inlined(slope)

    @inlined
    def value_and_slope(z: Lanes) -> tuple[Lanes, Lanes]:
        value = value_of(np, z)
        return value, full_like(z, slope_of(np, z, value))

    return value_and_slope


def _loss(value: Callable, slope: Callable) -> Callable:
    value_of, slope_of = inlined(value), inlined(slope)
    return inlined(lambda size: (value_of(np, size), full_like(size, slope_of(np, size))))


def _error(squared: Callable) -> Callable:
    compiled = inlined(squared)
    return inlined(lambda outputs, targets, slopes: compiled(np, outputs, targets, slopes))


_ACTIVATIONS = [(each.value, each.slope) for each in ACTIVATIONS.values()]
_LOSSES = list(dict.fromkeys((each.value, each.slope) for each in LOSSES.values()))
ERRORS = list(dict.fromkeys(loss.error.squared for loss in LOSSES.values()))


@cache
def _own_type(value: Formula, slope: Formula) -> Any:
    """Numba's cache finds a type again by its name in this module."""
    name = "Own" + sha256((value.text + slope.text).encode()).hexdigest()[:16]
    own = globals()[name] = cast(Any, namedtuple)(name, "unused", module=__name__)
    own.formulas = value.function, slope.function
    return own(0)


def activation_key(record: Activation) -> Any:
    if (formulas := (record.value, record.slope)) in _ACTIVATIONS:
        return _ACTIVATIONS.index(formulas)
    return _own_type(Formula.of(record.value, "z"), Formula.of(record.slope, "z", "value"))


def loss_key(record: Loss) -> Any:
    if (formulas := (record.value, record.slope)) in _LOSSES:
        return _LOSSES.index(formulas)
    return _own_type(Formula.of(record.value, "size"), Formula.of(record.slope, "size"))


def _by_key(compile_record: Callable, built_in: list[tuple]) -> Callable:
    """A function of a key and an argument, which gives the record's value and slope there."""
    switch = _switch([compile_record(*formulas) for formulas in built_in])

    def value_and_slope(key: Any, argument: Lanes) -> Any:
        """It exists only inside compiled code."""

    @overload(value_and_slope, jit_options=HELPER | {"forceinline": True}, strict=False)
    def choose(key: Any, argument: Any) -> Callable:
        if isinstance(key, types.Integer):
            return lambda key, argument: switch(key, (argument,))
        own = compile_record(*key.instance_class.formulas)
        return lambda key, argument: own(argument)

    return value_and_slope


activate, final_loss = _by_key(_activation, _ACTIVATIONS), _by_key(_loss, _LOSSES)
squared_error = _switch(list(map(_error, ERRORS)))
