"""The one case of an archive that a command is about."""

import xarray as xr

from depthbound.errors import DepthboundError
from depthbound.results.archive.contest import SAME_ROWS, contests
from depthbound.results.archive.criteria import Criterion
from depthbound.results.archive.query import to_frame, varying


def _spelt(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _only_case(archive: xr.Dataset) -> str:
    frame = to_frame(archive)
    if len(frame) > 1:
        choices = "; ".join(
            f"{axis}: {', '.join(map(_spelt, frame[axis].unique()[:8]))}" for axis in varying(frame)
        )
        raise DepthboundError(
            f"{len(frame):,} cases match, but one is needed. Add case=ID, or filter on {choices}"
        )
    return frame["case"].item()


def chosen_case(archive: xr.Dataset) -> str:
    """The only case, or the one that a table's validation rows choose, on its most samples."""
    frame = to_frame(archive)
    rivals = frame[Criterion.UNSEEN_ROWS.judges(archive, frame)]
    found = list(contests(archive, rivals[rivals["samples"] == rivals["samples"].max()], SAME_ROWS))
    if len(found) == 1 and rivals["dataset"].nunique() == 1:
        return found[0].chosen["case"]
    return _only_case(archive)
