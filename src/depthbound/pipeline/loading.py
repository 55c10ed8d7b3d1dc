"""From config files to a study whose every setting is checked."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from depthbound.errors import DepthboundError
from depthbound.results.archive.schema import numeric_columns
from depthbound.study.loading import default_config, load_config
from depthbound.study.study import Study


def load_study(paths: Sequence[Path], overrides: Mapping | None = None) -> Study:
    """Without `paths`, the working directory's config is read."""
    config = load_config(paths or [default_config()], overrides)
    known = numeric_columns(config.bounds.metric_names)
    for value in (heat_map.value for heat_map in config.figures.heat_maps or []):
        if value not in known:
            raise DepthboundError(f"figures.heat_maps.value: {value!r} should be one of {known}")
    return Study.of(config)
