"""Export any of our nets."""

from os import PathLike
from pathlib import Path
from typing import Any

from depthbound.errors import DepthboundError
from depthbound.results.using.export import write_onnx
from depthbound.results.using.predictor import Predictor


def _predictor(model: Any, filters: dict[str, Any]) -> Predictor:
    if own := getattr(model, "predictor", None) or getattr(model, "predictor_", None):
        if filters:
            raise DepthboundError("filters choose among the nets of an archive, not of a model")
        return own

    import xarray as xr

    from depthbound.results.archive.archived import ArchivedCase
    from depthbound.results.archive.picking import chosen_case
    from depthbound.results.archive.query import select
    from depthbound.results.archive.read import open_archive

    if not isinstance(model, str | PathLike | xr.Dataset):
        raise DepthboundError(
            f"export takes a fitted estimator, the result of train, or an archive, not {model!r}"
        )
    archive = select(model if isinstance(model, xr.Dataset) else open_archive(model), **filters)
    return ArchivedCase(archive, chosen_case(archive)).predictor


def export(model: Any, path: str | PathLike, /, **filters: Any) -> None:
    """Write an ONNX file that takes the raw columns.

    `model` is a fitted estimator, the result of `train`, or an archive or its path. From an
    archive it takes the chosen net, or the one that the `filters` of `select` leave.
    """
    write_onnx(_predictor(model, filters), Path(path).expanduser())
