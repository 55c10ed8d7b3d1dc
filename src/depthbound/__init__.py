"""How many layers does a residual net need? Names load on first use, to keep start-up short."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from depthbound.version import __version__ as __version__

if TYPE_CHECKING:
    from depthbound.analysis.scores import Score
    from depthbound.api.any_model import DepthChoice, choose_depth
    from depthbound.api.estimators import DepthClassifier, DepthRegressor
    from depthbound.api.exporting import export
    from depthbound.api.fit import Fit, depth_bounds, train
    from depthbound.api.probes import Audit, audit
    from depthbound.api.trajectories import trajectory_bounds
    from depthbound.cli.project import SNAKEFILE
    from depthbound.errors import DepthboundError
    from depthbound.model.activations import Activation
    from depthbound.model.losses import Loss
    from depthbound.results.archive.archived import trajectory
    from depthbound.results.archive.query import cube, select, to_frame
    from depthbound.results.archive.read import open_archive
    from depthbound.shortening.result import Shortened as Shortened
    from depthbound.shortening.shorten import shorten as shorten
    from depthbound.shortening.stand_ins import load_shortened as load_shortened

_MODULES = {
    "results.archive.query": ("cube", "select", "to_frame"),
    "results.archive.read": ("open_archive",),
    "results.archive.archived": ("trajectory",),
    "cli.project": ("SNAKEFILE",),
    "errors": ("DepthboundError",),
    "api.estimators": ("DepthClassifier", "DepthRegressor"),
    "api.exporting": ("export",),
    "api.probes": ("Audit", "audit"),
    "api.any_model": ("DepthChoice", "choose_depth"),
    "api.trajectories": ("trajectory_bounds",),
    "analysis.scores": ("Score",),
    "model.activations": ("Activation",),
    "model.losses": ("Loss",),
    "api.fit": ("Fit", "depth_bounds", "train"),
    "shortening.shorten": ("shorten",),
    "shortening.result": ("Shortened",),
    "shortening.stand_ins": ("load_shortened",),
}

# Without the names that need PyTorch, so that `import *` works where it is missing
__all__ = [
    "SNAKEFILE",
    "Activation",
    "Audit",
    "DepthChoice",
    "DepthClassifier",
    "DepthRegressor",
    "DepthboundError",
    "Fit",
    "Loss",
    "Score",
    "audit",
    "choose_depth",
    "cube",
    "depth_bounds",
    "export",
    "open_archive",
    "select",
    "to_frame",
    "train",
    "trajectory",
    "trajectory_bounds",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"depthbound.{module}"), name)
    raise AttributeError(f"module 'depthbound' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
