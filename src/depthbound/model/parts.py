"""Activations and losses from outside the package: their checks, and their digests.

A case names such a part by the digest of what it computes. So editing one solves its cases again,
and a net is never run with another formula than it was trained with.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from hashlib import sha256
from typing import Any, NoReturn

import numpy as np

from depthbound.errors import DepthboundError
from depthbound.model.activations import POINTS, Activation
from depthbound.model.formulas import Formula
from depthbound.model.losses import DIFFERENCE, DIVERGENCE, Error, Loss

STEP = 1e-6  # of a finite difference
DIGESTED_CLASSES = range(2, 33)  # the numbers of classes at which targets are compared

_loaded: dict[str, Any] = {}  # by digest


def _require(holds: Any, points: np.ndarray, fault: str) -> None:
    for point in points[~np.broadcast_to(holds, points.shape)][:1]:
        raise DepthboundError(f"{fault} at {point:.6g}")


def _check_slope(value: Callable, slopes: Any, points: np.ndarray) -> None:
    points_apart = value(np, points + STEP) - value(np, points - STEP)
    _require(np.isfinite(points_apart + slopes), points, "its value or its slope is not finite")
    agrees = np.isclose(slopes, points_apart / (2 * STEP), rtol=1e-4, atol=1e-6)
    _require(agrees, points, "its slope is not the derivative of its value")


@np.errstate(all="ignore")
def _checked_activation(given: Activation) -> tuple[Activation, list]:
    value, slope = Formula.of(given.value, "z"), Formula.of(given.slope, "z", "value")
    if not abs(at_zero := value(np, np.zeros(1)) + np.zeros(1)) < 1e-12:
        raise DepthboundError(f"its value at 0 should be 0, not {at_zero.item():.6g}")
    slopes = slope(np, POINTS, value(np, POINTS))
    _check_slope(value, slopes, POINTS)
    far = np.outer([1, 1e2, 1e5], POINTS).ravel()
    is_beyond = np.abs(value(np, far)) > given.reach * (1 + 1e-12)
    _require(~is_beyond, far, f"its value is beyond its reach of {given.reach:g}")
    if given.is_odd_and_rising:
        is_odd = np.isclose(value(np, -POINTS), -value(np, POINTS), atol=1e-12)
        _require(is_odd & (slopes >= 0), POINTS, "it is not odd and rising, as it says,")
    if given.is_never_negative:
        _require(value(np, far) >= 0, far, "it says that it is never negative, but it is")
    checked = given._replace(value=value, slope=slope, reach=float(given.reach))
    return checked, list(checked)


@np.errstate(all="ignore")
def _checked_loss(given: Loss) -> tuple[Loss, list]:
    if given.error.squared not in (DIFFERENCE.squared, DIVERGENCE.squared):
        raise DepthboundError("it should keep the `error` of a built-in loss; `targets` may differ")
    value, slope = Formula.of(given.value, "size"), Formula.of(given.slope, "size")
    sizes = POINTS[POINTS > 0]
    _check_slope(value, slope(np, sizes), sizes)
    _require(value(np, sizes) >= 0, sizes, "its value is negative")
    error = given.error._replace(class_targets=given.targets or given.error.class_targets)
    if error != given.error and not error.is_difference:
        raise DepthboundError("cross-entropy takes no other targets")
    facts = [value, slope, error.is_difference, given.is_absolute, given.is_constraint]
    for classes in DIGESTED_CLASSES:
        with suppress(Exception):  # it may serve only some numbers of classes
            facts.append(np.asarray(error.class_targets(classes), np.float32).tolist())
    return given._replace(value=value, slope=slope, error=error), facts


def admit(part: Activation | Loss) -> str:
    """Check a part, and return the digest by which it can be found from now on."""
    checked = _checked_activation(part) if isinstance(part, Activation) else _checked_loss(part)
    digest = "p" + sha256(repr(checked[1]).encode()).hexdigest()[:15]
    _loaded[digest] = checked[0]
    return digest


def _ask_for_plugin(name: str, *_: Any) -> NoReturn:
    raise DepthboundError(
        f"this needs {name!r} from the study's plugin, as it was when the net was trained. Name "
        "that file: --plugin FILE, or open_archive(path, plugins=[FILE])"
    )


def activation(name: str, digest: str) -> Activation:
    """The activation with this digest.

    If its plugin is not loaded, using it raises an error that says so.
    """
    missing = partial(_ask_for_plugin, name)
    return _loaded.get(digest) or Activation(missing, missing)


def loss(name: str, digest: str) -> Loss:
    """The loss with this digest, or likewise one that asks for its plugin."""
    missing = partial(_ask_for_plugin, name)
    return _loaded.get(digest) or Loss(missing, missing, Error(missing, missing, True))
