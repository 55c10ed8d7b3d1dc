"""Select cases from an archive's root, and reshape them."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from depthbound.errors import DepthboundError
from depthbound.study.case import AXES
from depthbound.study.defaults import followers
from depthbound.study.values import snapped

LISTED = 30  # existing values in a message


def _columns(archive: xr.Dataset) -> dict[str, np.ndarray]:
    archive = archive if "case" in archive.dims else archive.expand_dims("case")
    first = [name for name in ("case", "data_id", *AXES) if name in archive.variables]
    columns: dict[str, np.ndarray] = {}
    for name in [*first, *map(str, archive.data_vars)]:
        if "metric" in archive[name].dims:
            by_metric = zip(archive["metric"].values, archive[name].transpose("metric", ...).values)
            columns |= {f"{name}_{metric}": values for metric, values in by_metric}
        else:
            columns[name] = archive[name].values
    return columns


def to_frame(archive: xr.Dataset) -> pd.DataFrame:
    """One row per case, with a column such as `bound_transfer_linf` for each metric."""
    return pd.DataFrame(_columns(archive))


def check_names(names: Iterable[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            hint = "".join(
                f" Did you mean {close!r}?" for close in get_close_matches(name, known, 1)
            )
            raise DepthboundError(f"unknown name {name!r}.{hint} These exist: {', '.join(known)}")


def _number(name: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise DepthboundError(f"{name}: {value!r} should be a number") from None


def _close(values: np.ndarray, number: float) -> np.ndarray:
    return np.isclose(values, number, rtol=1e-11, atol=0, equal_nan=True)


def _matches(name: str, values: np.ndarray, wanted: Any) -> np.ndarray:
    if values.dtype.kind in "OUT":
        return values == str(wanted)
    if isinstance(wanted, Mapping) and wanted.keys() <= {"from", "to", "step"}:
        wanted = slice(*map(wanted.get, ("from", "to", "step")))
    if isinstance(wanted, slice):
        return _within(name, values, wanted)
    exact = values == _number(name, wanted)
    return exact if exact.any() else _close(values, _number(name, wanted))


def _within(name: str, values: np.ndarray, span: slice) -> np.ndarray:
    low = -np.inf if span.start is None else _number(name, span.start)
    high = np.inf if span.stop is None else _number(name, span.stop)
    if high < low:
        raise DepthboundError(f"{name}={_spelt(span)} is backwards; write {high:g}..{low:g}")
    inside = ((low <= values) & (values <= high)) | _close(values, low) | _close(values, high)
    if span.step is None:
        return inside
    if not (step := _number(name, span.step)) > 0 or np.isinf(low):
        raise DepthboundError(f"{name}: a range with a step needs a start, and a positive step")
    steps = np.where(np.isfinite(values), values - low, step / 2) / step
    return inside & np.isclose(steps, steps.round(), rtol=0, atol=1e-9)


def _existing(values: np.ndarray) -> str:
    distinct = np.unique(values).tolist()
    shown = [
        f"{value:.12g}" if isinstance(value, float) else str(value) for value in distinct[:LISTED]
    ]
    return ", ".join(shown) + (
        f", ... ({len(distinct):,} in all)" if len(distinct) > LISTED else ""
    )


def _spelt(wanted: Any) -> str:
    if isinstance(wanted, slice):
        return "..".join("" if end is None else str(end) for end in (wanted.start, wanted.stop))
    return str(wanted)


def select(archive: xr.Dataset, /, **filters: Any) -> xr.Dataset:
    """The cases that pass every filter: a value, a list, or an inclusive `slice(low, high, step)`.

    Any column of `to_frame` can filter. Numbers match up to rounding.
    """
    columns = _columns(archive)
    check_names(filters, list(columns))
    keep, applied = np.ones(archive.sizes["case"], bool), ""
    for name, wanted in filters.items():
        if isinstance(wanted, xr.DataArray | np.ndarray):
            wanted = wanted.values.tolist() if isinstance(wanted, xr.DataArray) else wanted.tolist()
        several = isinstance(wanted, Iterable) and not isinstance(wanted, str | Mapping)
        choices = list(wanted) if several else [wanted]
        passed = np.zeros_like(keep)
        for choice in choices:
            matches = _matches(name, columns[name], choice)
            if not matches.any():
                raise DepthboundError(
                    f"no case has {name}={_spelt(choice)}. These exist: {_existing(columns[name])}"
                )
            passed |= matches
        spelt = f"{name}={','.join(map(_spelt, choices))}"
        if not (keep & passed).any():
            raise DepthboundError(
                f"no case has{applied} {spelt}. These exist there: {_existing(columns[name][keep])}"
            )
        keep, applied = keep & passed, f"{applied} {spelt}"
    return archive.isel(case=keep)


def varying(frame: pd.DataFrame, axes: Iterable[str] = AXES) -> list[str]:
    return [axis for axis in axes if frame[axis].nunique() > 1]


def cube(archive: xr.Dataset, *axes: str) -> xr.Dataset:
    """These axes as dimensions in place of `case`, with NaN where the grid has holes."""
    check_names(axes, list(AXES))
    if not axes or len(set(axes)) < len(axes):
        raise DepthboundError(
            f"name one or more different axes, such as {varying(to_frame(archive))}"
        )
    frame = to_frame(archive)
    others = varying(frame, [axis for axis in AXES if axis not in axes])
    # The solver follows from the stage cost, the sizes from the data set, and some defaults too.
    implied = {"solver", "samples", "width"} if "dataset" in axes else {"solver"}
    implied |= followers(axes, set(frame["head"]))
    if set(others) - implied or frame.duplicated(list(axes)).any():
        raise DepthboundError(
            f"these axes vary too: {', '.join(others)}. Add them, or select one value of each"
        )
    constant = {axis: frame[axis].iloc[0] for axis in AXES if axis not in (*axes, *others)}
    flat = archive.drop_vars(list(constant)).reset_coords(["data_id", *others])
    flat = flat.assign(case_id=("case", frame["case"].to_numpy(object))).drop_vars("case")
    for axis in axes:  # so that .sel(noise=0.3) finds 0.1 + 0.2
        if (short := frame[axis].map(snapped)).nunique() == frame[axis].nunique():
            flat = flat.assign_coords(
                {axis: flat[axis].copy(data=short.to_numpy(flat[axis].dtype))}
            )
    if len(axes) == 1:
        return flat.swap_dims(case=axes[0]).sortby(axes[0]).assign_coords(constant)
    stacked = flat.set_index(case=list(axes)).unstack("case")
    return stacked.sortby(list(axes)).transpose(*axes, ...).assign_coords(constant)
