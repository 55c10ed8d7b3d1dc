"""The config's models. Their docstrings become the config reference and the JSON schema."""

# mypy: disable-error-code="valid-type"

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    ValidationInfo,
    create_model,
    field_validator,
    model_validator,
)

from depthbound import limits
from depthbound.analysis.metrics import PAPER_METRICS, SAMPLE_METRICS, TRAINING, Metric
from depthbound.analysis.scores import Scoring
from depthbound.data.datasets import Preparation
from depthbound.data.labels import TaskName
from depthbound.data.reading.dialect import Dialect
from depthbound.data.tables import Table
from depthbound.model.costs import StageCost
from depthbound.study.case import AXES, Case
from depthbound.study.values import Name, Positive, Section, Share, axis, real, whole

ARCHIVED = "archived"  # the context in which the config of an archive is read

_OneOrMany = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
_TaskAxis = Literal[*(name for name in AXES if name != "depth")]
SeriesFigure = Literal[
    "turnpike",
    "accuracy_by_depth",
    "bounds_by_samples",
    "radius_by_depth",
    "complexity_by_depth",
    "complexity_by_r",
    "error_by_variation",
]
_Column = Annotated[str, Field(min_length=1)]
_Cell = Annotated[str, BeforeValidator(lambda cell: "null" if cell is None else str(cell))]


class _Axes(Section):
    @property
    def given(self) -> dict[str, list]:
        """The distinct values of each axis that is set."""
        return {name: list(dict.fromkeys(values)) for name, values in self if values}


_AXIS_FIELDS: dict[str, Any] = {
    name: (axis(each.kind) | None, Field(None, description=each.meaning))
    for name, each in AXES.items()
}
_COST_FIELDS: dict[str, Any] = {
    name: (AXES[name].kind, usual) for name, usual in StageCost._field_defaults.items()
}


class Grid(create_model("Axes", __base__=_Axes, **_AXIS_FIELDS)):  # type: ignore[misc]
    """Every combination of these axes' values is a case."""

    @property
    def datasets(self) -> list[str]:
        return self.given.get("dataset", [Case().dataset])

    def heads(self, is_table: bool) -> list[str]:
        return self.given.get("head", ["learned" if is_table else "fixed"])


class MetricConfig(create_model("Cost", __base__=Section, **_COST_FIELDS)):  # type: ignore[misc]
    """A stage cost π in which to evaluate the bounds. Its keys mean what the axes do."""


class BoundsConfig(Section):
    """Changing these solves nothing."""

    epsilon: Positive = 1.0
    """ε, the radius of the ball around the targets."""
    accuracy: Share = 1.0
    """The training accuracy that `depth_accurate` asks for."""
    metrics: dict[Name, MetricConfig] = Field({}, max_length=50)
    """Metrics besides the built-in ones, such as `{l1: {s_x: 1, p_x: 1}}`."""

    robustness: bool = False
    """Whether to certify [a radius around the data](../docs/depth-bounds.md#all-data-nearby)."""

    @field_validator("metrics")
    @classmethod
    def _refuse_built_in_names(cls, metrics: dict, info: ValidationInfo) -> dict:
        taken = metrics.keys() & {TRAINING, *PAPER_METRICS, *SAMPLE_METRICS}
        if taken and info.context != ARCHIVED:  # an archive may be older than a built-in name
            raise ValueError(f"{taken.pop()!r} is built in; choose another name")
        return metrics

    @property
    def metric_names(self) -> list[str]:
        return list(self.metrics_for(StageCost()))

    def metrics_for(self, training: StageCost) -> dict[str, Metric]:
        own = {name: Metric(StageCost(**dict(each))) for name, each in self.metrics.items()}
        return {TRAINING: Metric(training), **PAPER_METRICS, **SAMPLE_METRICS, **own}


class _Selection(Section):
    cases: Annotated[list[Grid], _OneOrMany] | None = None
    """Only cases that match one of these filters, such as `[{depth: 5, noise: [0, 0.2]}]`."""

    @property
    def filters(self) -> list[dict[str, list]] | None:
        return None if self.cases is None else [each.given for each in self.cases]


class PathsConfig(_Selection):
    """Changing these solves nothing."""

    epsilon: Positive = 0.1
    """The accuracy that the paths needed and the covering entropy refer to."""
    paths: whole(1, limits.PATHS) = 10**6
    """The M that the log-cardinalities and bits refer to."""
    sampled_paths: axis(whole(1, limits.PATHS)) = [10**k for k in range(2, 15, 3)]
    """The values of M at which the samplers' errors are measured."""
    draws: whole(1, 100_000) = 200
    """Sampled nets for each sampler and M."""
    seed: whole(0, 2**32 - 1) = 0
    """Seeds the draws."""
    constant: Positive | None = None
    """The factor of the penalty that selects a net. By default, held-out rows choose it."""
    max_cases: whole(0, 10_000) = 12
    """The most cases to sample. They are spread over the depths."""


class HeatMapConfig(Section):
    """A result's median over two swept axes."""

    x: Literal[*AXES]
    """The horizontal axis."""
    y: Literal[*AXES]
    """The vertical axis."""
    value: Name = "bound_transfer_linf"
    """A numeric column of `depthbound query`."""


class FiguresConfig(_Selection):
    """Changing these solves nothing."""

    max_cases: whole(0, 100) = 3
    """The most cases to draw, at up to five figures each. Those that prove an answer come first."""
    heat_maps: Annotated[list[HeatMapConfig], _OneOrMany] | None = None
    """By default one, over the two axes that span the largest grid."""
    series: dict[SeriesFigure, Annotated[list[Grid], _OneOrMany]] = {}
    """For a figure of the whole study, the cases to draw, such as `{turnpike: {samples: 300}}`."""
    least_depth: (
        list[Annotated[list[_TaskAxis], Field(min_length=1, max_length=2), _OneOrMany]] | None
    ) = None
    """One or two axes for each figure of the least depth, such as `[[turns, width], noise]`."""

    @property
    def series_filters(self) -> dict[str, list[dict[str, list]]]:
        return {name: [each.given for each in grids] for name, grids in self.series.items()}


class RayConfig(Section):
    """Where the solves run."""

    address: Name | None = None
    """`HOST:PORT` of an existing cluster. By default the run starts a private one."""


class SheetConfig(Section):
    """How a table's file is written."""

    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    """By default whichever of comma, semicolon, `tab` and bar splits the header."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. By default the one that the numbers use."""
    encoding: Name = "utf-8"
    """The text encoding, such as `cp1252` or `utf-16`."""
    missing: Annotated[list[_Cell], _OneOrMany] | None = None
    """What means no value, besides an empty cell. By default NA, N/A, #N/A, NaN, null and ?."""
    sheet: Name | None = None
    """The sheet of a workbook. By default the one that has the label."""

    @field_validator("separator", mode="before")
    @classmethod
    def _spell_tab(cls, separator: Any) -> Any:
        return "\t" if separator in ("tab", "\\t") else separator

    @property
    def dialect(self) -> Dialect:
        return Dialect(*(getattr(self, name) for name in Dialect._fields))


class TableConfig(SheetConfig):
    """A data set from a table with one label column."""

    path: Path
    """The file, relative to the working directory."""
    label: _Column
    """The column to predict."""
    task: TaskName | None = None
    """`classification` or `regression`. By default whichever the labels look like."""
    features: Annotated[list[_Column], Field(min_length=1), _OneOrMany] | None = None
    """The columns to use. By default all others but row numbers, identifiers and free text."""
    ignore: Annotated[list[_Column], _OneOrMany] = []
    """Columns to leave out of the default features."""
    categories: Annotated[list[_Column], _OneOrMany] = []
    """Columns to read as categories, besides those that hold only text."""
    test_share: real(ge=0, lt=1) = 0.2
    """The share of each class that is held out for the test score."""
    group: _Column | None = None
    """The column that names subjects, or `none`. By default one that plainly does."""
    time: _Column | None = None
    """The column that orders the rows, or `none`. By default a date that they are in order of."""
    scoring: Name | None = None
    """The [score](../docs/own-data.md#scores) to choose by and to show."""
    keep_repeats_together: bool = True
    """Whether the copies of a row stay on one side of each split."""
    robust_scaling: bool = True
    """Whether a number's scale is fitted without cells that lie far from all its others."""

    def read(self) -> Table:
        from depthbound.data.reading import assembly, formats  # pandas is slow to load

        names = [self.label, *(self.features or [])]
        sheet = formats.read_sheet(self.path.expanduser(), names, self.dialect)
        columns = self.features, self.ignore, self.categories, self.group, self.time
        table = assembly.table_of(sheet, self.label, self.task, *columns)
        Scoring.of(self.scoring, table.has_classes)  # to refuse it before any work
        return table

    @property
    def preparation(self) -> Preparation:
        return Preparation(*(getattr(self, name) for name in Preparation._fields))


class Config(Section):
    """A study. It inherits nothing from any other config file."""

    output: Path
    """The folder for all results. By default `results/` and the config file's name."""
    sweep: Annotated[list[Grid], Field(min_length=1), _OneOrMany]
    """A list of grids. The study is their union."""
    tables: dict[Name, TableConfig] = {}
    """Data sets of your own, by name."""
    plugins: Annotated[list[Path], _OneOrMany] = []
    """Python files with data sets, activations and losses of your own."""
    bounds: BoundsConfig = BoundsConfig()
    paths: PathsConfig = PathsConfig()
    figures: FiguresConfig = FiguresConfig()
    ray: RayConfig = RayConfig()

    @field_validator("output")
    @classmethod
    def _refuse_wildcards(cls, output: Path) -> Path:
        if set("{}<") & set(str(output)):
            raise ValueError("should have no braces and no <, which Snakemake reads as variables")
        return output.expanduser()

    @model_validator(mode="after")
    def _check_heat_maps(self) -> Self:
        for heat_map in self.figures.heat_maps or []:
            if heat_map.x == heat_map.y:
                raise ValueError(
                    f"figures.heat_maps: x and y should differ, but both are {heat_map.x!r}"
                )
        return self

    def as_json(self) -> str:
        return self.model_dump_json(exclude_none=True)
