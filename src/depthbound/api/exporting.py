"""Export any of our nets."""

from os import PathLike
from pathlib import Path
from typing import Any

from depthbound.errors import DepthboundError
from depthbound.results.export import write_onnx
from depthbound.results.predictor import Predictor


def _predictor(model: Any, filters: dict[str, Any]) -> Predictor:
    if own := getattr(model, "predictor", None) or getattr(model, "predictor_", None):
        if filters:
            raise DepthboundError("filters choose among the nets of an archive, not of a model")
        return own

    import xarray as xr

    from depthbound.results.archived import ArchivedCase
    from depthbound.results.picking import chosen_case
    from depthbound.results.query import select
    from depthbound.results.read import open_archive

    if not isinstance(model, str | PathLike | xr.Dataset):
        raise DepthboundError(
            f"export takes a fitted estimator, the result of train, or an archive, not {model!r}"
        )
    study = select(model if isinstance(model, xr.Dataset) else open_archive(model), **filters)
    return ArchivedCase(study, chosen_case(study)).predictor


def export(model: Any, path: str | PathLike, /, **filters: Any) -> None:
    """Write an ONNX file that takes the raw columns.

    `model` is a fitted estimator, the result of `train`, or an archive or its path. From an
    archive it takes the chosen net, or the one that the `filters` of `select` leave.
    """
    write_onnx(_predictor(model, filters), Path(path).expanduser())
