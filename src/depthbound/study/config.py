"""The config's models. Their docstrings become the config reference and the JSON schema."""

# mypy: disable-error-code="valid-type"

from collections.abc import Callable
from math import inf
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_serializer, model_validator

from depthbound import limits
from depthbound.data.sheets import Dialect
from depthbound.data.tables import Table, read_table
from depthbound.model.activations import ACTIVATIONS
from depthbound.model.costs import TERMINAL_LOSSES, StageCost
from depthbound.study.case import AXES
from depthbound.study.values import Norm, Positive, Power, Section, Share, axis, real, whole

SPIRALS = ("spiral", "spiral_printed", "lang_witbrock")
BUILT_IN_METRICS = {"l2": StageCost(), "linf": StageCost(s_x=1.0, p_x=inf, q=1.0)}

Seeds = axis(whole(0, 2**32 - 1), integral=True)
Name = Annotated[str, Field(min_length=1, max_length=200)]
_OneOrMany = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])


class Grid(Section):
    """Every combination of these axes' values is a case."""

    dataset: axis(Name) = ["spiral"]
    """`spiral`, `spiral_printed`, `lang_witbrock`, or a name defined under `tables`."""
    samples: axis(whole(2, limits.SAMPLES), integral=True) | None = None
    """D, the number of training samples. By default 100 for the paper's spirals, else all."""
    noise: axis(real(ge=0, le=100)) = [0.0]
    """Half-width of the uniform noise on the inputs."""
    turns: axis(real(gt=0, le=100)) = [1.0]
    """Turns of each arm of `spiral` and `spiral_printed`."""
    seed: Seeds = [0]
    """Seeds the noise, the subsample and the spirals' test points."""
    search_seed: Seeds = [0]
    """Seeds the search, for restarts on fixed data."""
    depth: axis(whole(1, limits.DEPTH), integral=True) = [5]
    """N, the number of layers."""
    width: axis(whole(1, limits.WEIGHTS), integral=True) | None = None
    """d. Inputs and targets are padded with zeros. By default the least that fits the data."""
    activation: axis(Literal[*ACTIVATIONS]) = ["tanh"]
    """σ: `tanh` or `arctan`."""
    s_x: axis(Power) = [2.0]
    """Power of the state norm in the stage cost, from 1 to 16."""
    s_u: axis(Power) = [2.0]
    """Power of the weight norm, from 1 to 16."""
    p_x: axis(Norm) = [2.0]
    """The state norm, from 1 to `inf`."""
    p_u: axis(Norm) = [2.0]
    """The weight norm, from 1 to `inf`."""
    q: axis(Positive) = [0.01]
    """Factor of the state term."""
    r: axis(Positive) = [0.001]
    """Factor of the weight term."""
    loss_weight: axis(Positive) = [100.0]
    """γ/D, the factor of the terminal loss."""
    terminal: axis(Literal[*TERMINAL_LOSSES]) = ["squared"]
    """The terminal loss: `squared`, `margin`, `absolute`, or the constraint `exact`."""
    solver: axis(Literal["auto", "native", "ipopt"]) = ["auto"]
    """`native` (Numba) or `ipopt`. `auto` takes `native` where it applies."""
    effort: axis(real(gt=0, le=10_000)) = [1.0]
    """Scales the search for a better minimum, and about so its time."""


class MetricConfig(Section):
    """A stage cost π in which to evaluate the bounds. Its keys mean what the axes do."""

    s_x: Power = 2.0
    s_u: Power = 2.0
    p_x: Norm = 2.0
    p_u: Norm = 2.0
    q: Positive = 0.01
    r: Positive = 0.001


class BoundsConfig(Section):
    """Changing these solves nothing."""

    epsilon: Positive = 1.0
    """ε, the radius of the ball around the targets."""
    accuracy: Share = 1.0
    """The training accuracy that `depth_accurate` asks for."""
    metrics: dict[Name, MetricConfig] = Field({}, max_length=50)
    """Metrics besides `training`, `l2` and `linf`, such as `{l1: {s_x: 1, p_x: 1}}`."""

    @field_validator("metrics")
    @classmethod
    def _refuse_built_in_names(cls, metrics: dict) -> dict:
        if taken := metrics.keys() & {"training", *BUILT_IN_METRICS}:
            raise ValueError(f"{taken.pop()!r} is built in; choose another name")
        return metrics

    @property
    def metric_names(self) -> list[str]:
        return list(self.costs(StageCost()))

    def costs(self, training: StageCost) -> dict[str, StageCost]:
        own = {name: StageCost(**dict(metric)) for name, metric in self.metrics.items()}
        return {"training": training, **BUILT_IN_METRICS, **own}


class Filter(Grid):
    """Picks the cases that have one of the given values on each given axis."""

    @model_serializer(mode="wrap")
    def _only_given(self, serialise: Callable) -> dict:
        return {
            axis: values
            for axis, values in serialise(self).items()
            if axis in self.model_fields_set and values
        }


class _Selection(Section):
    cases: Annotated[list[Filter], _OneOrMany] | None = None
    """Only cases that match one of these filters, such as `[{depth: 5, noise: [0, 0.2]}]`."""

    @property
    def filters(self) -> list[dict[str, list]] | None:
        return None if self.cases is None else [each.model_dump() for each in self.cases]


class PathsConfig(_Selection):
    """Changing these solves nothing."""

    epsilon: Positive = 0.1
    """The accuracy that the paths needed and the covering entropy refer to."""
    paths: whole(1, limits.PATHS) = 10**6
    """The M that the log-cardinalities and bits refer to."""
    sampled_paths: axis(whole(1, limits.PATHS), integral=True) = [10**k for k in range(2, 15, 3)]
    """The values of M at which the samplers' errors are measured."""
    draws: whole(1, 100_000) = 200
    """Sampled nets for each sampler and M."""
    seed: whole(0, 2**32 - 1) = 0
    """Seeds the draws."""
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
    """The most cases to draw, at four figures each. Those that prove an answer come first."""
    heat_maps: Annotated[list[HeatMapConfig], _OneOrMany] | None = None
    """By default one, over the two axes that span the largest grid."""


class RayConfig(Section):
    """Where the solves run."""

    address: Name | None = None
    """`HOST:PORT` of an existing cluster. By default the run starts a private one."""


class SheetConfig(Section):
    """How a text table is written."""

    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    """By default whichever of comma, semicolon, `tab` and bar splits the header."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. By default the one that the numbers use."""
    encoding: Name = "utf-8"
    """The text encoding, such as `cp1252` or `utf-16`."""

    @field_validator("separator", mode="before")
    @classmethod
    def _spell_tab(cls, separator: Any) -> Any:
        return "\t" if separator in ("tab", "\\t") else separator

    @property
    def dialect(self) -> Dialect:
        return Dialect(self.separator, self.decimal, self.encoding)


class TableConfig(SheetConfig):
    """A data set from a text table with numeric features and one label column."""

    path: Path
    """The file, relative to the working directory."""
    label: Name
    """The column of class names."""
    features: Annotated[list[Name], Field(min_length=1), _OneOrMany] | None = None
    """The columns to use as inputs. By default all others."""
    ignore: Annotated[list[Name], _OneOrMany] = []
    """Columns to leave out of the default features."""
    test_share: real(ge=0, lt=1) = 0.2
    """The share of each class that is held out for `test_accuracy`."""

    def read(self) -> Table:
        return read_table(
            self.path, self.label, self.dialect, self.features, self.ignore, self.test_share
        )


class Config(Section):
    """A study. It inherits nothing from any other config file."""

    output: Path
    """The folder for all results. By default `results/` and the config file's name."""
    sweep: Annotated[list[Grid], Field(min_length=1), _OneOrMany]
    """A list of grids. The study is their union."""
    tables: dict[Name, TableConfig] = {}
    """Data sets of your own, by name."""
    bounds: BoundsConfig = BoundsConfig()
    paths: PathsConfig = PathsConfig()
    figures: FiguresConfig = FiguresConfig()
    ray: RayConfig = RayConfig()

    @field_validator("output")
    @classmethod
    def _refuse_wildcards(cls, output: Path) -> Path:
        if set("{}") & set(str(output)):
            raise ValueError("should have no braces, which Snakemake reads as wildcards")
        return output.expanduser()

    @model_validator(mode="after")
    def _check_datasets(self) -> Self:
        if taken := self.tables.keys() & set(SPIRALS):
            raise ValueError(f"tables: {taken.pop()!r} is a built-in data set; choose another name")
        known = [*SPIRALS, *self.tables]
        for number, grid in enumerate(self.sweep):
            for name in grid.dataset:
                if name not in known:
                    raise ValueError(f"sweep[{number}].dataset: {name!r} should be one of {known}")
        return self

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
