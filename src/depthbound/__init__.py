"""How many layers does a residual net need? Names load on first use, to keep start-up short."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from depthbound.version import __version__ as __version__

if TYPE_CHECKING:
    from depthbound.api.estimators import DepthClassifier, DepthRegressor
    from depthbound.api.exporting import export
    from depthbound.api.fit import Fit, depth_bounds, train
    from depthbound.api.probes import Audit, audit
    from depthbound.cli.project import SNAKEFILE
    from depthbound.errors import DepthboundError
    from depthbound.results.archived import trajectory
    from depthbound.results.query import cube, select, to_frame
    from depthbound.results.read import open_archive

_MODULES = {
    "results.query": ("cube", "select", "to_frame"),
    "results.read": ("open_archive",),
    "results.archived": ("trajectory",),
    "cli.project": ("SNAKEFILE",),
    "errors": ("DepthboundError",),
    "api.estimators": ("DepthClassifier", "DepthRegressor"),
    "api.exporting": ("export",),
    "api.probes": ("Audit", "audit"),
    "api.fit": ("Fit", "depth_bounds", "train"),
}

__all__ = [
    "SNAKEFILE",
    "Audit",
    "DepthClassifier",
    "DepthRegressor",
    "DepthboundError",
    "Fit",
    "audit",
    "cube",
    "depth_bounds",
    "export",
    "open_archive",
    "select",
    "to_frame",
    "train",
    "trajectory",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"depthbound.{module}"), name)
    raise AttributeError(f"module 'depthbound' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
