"""A case is one training problem, named by a hash of its parameters.

Each axis is declared here, once. The config, the archive, the answers and the docs follow.
"""

import json
from hashlib import sha256
from typing import Annotated, Any, Literal, NamedTuple, get_type_hints

from depthbound import limits
from depthbound.data.splits import fold_count
from depthbound.model import parts
from depthbound.model.activations import ACTIVATIONS
from depthbound.model.architecture import Architecture
from depthbound.model.costs import StageCost
from depthbound.model.losses import LOSSES, Loss
from depthbound.study.values import Bins, Name, Norm, Positive, Power, real, snapped, whole
from depthbound.training import solvers

_as_json = json.JSONEncoder(sort_keys=True).encode


def digest(value: Any) -> str:
    return sha256(_as_json(value).encode()).hexdigest()[:15]


class Axis(NamedTuple):
    kind: Any  # of one value in a config
    label: str  # in the archive and on figures
    meaning: str  # in the docs
    of_data: bool = False
    is_seed: bool = False
    pooled: bool = True  # whether one answer covers all its values


def _one_of(*names: str) -> Any:
    return Literal[*names]


def _spelt(*names: str) -> str:
    return ", ".join(f"`{name}`" for name in names[:-1]) + f" or `{names[-1]}`"


_SEED, _COST = whole(0, 2**32 - 1), StageCost()


class Case(NamedTuple):
    """Resolved values of every axis. Some defaults are in `defaults.py`.

    An id leaves out the axes that have the values below, so a new axis keeps old ids valid. For
    the same reason these values must never change.
    """

    dataset: Annotated[
        str,
        Axis(
            Name,
            "data set",
            "`spiral`, `spiral_printed`, `lang_witbrock`, a name under `tables`, or a plugin's.",
            of_data=True,
            pooled=False,
        ),
    ] = "spiral"
    samples: Annotated[
        int,
        Axis(
            whole(2, limits.SAMPLES),
            "training samples D",
            "D, the number of training samples. By default 100 for the paper's spirals, else all.",
            of_data=True,
            pooled=False,
        ),
    ] = 100
    noise: Annotated[
        float,
        Axis(
            real(ge=0, le=100),
            "half-width of the input noise",
            "Half-width of the uniform noise on the inputs.",
            of_data=True,
            pooled=False,
        ),
    ] = 0.0
    turns: Annotated[
        float,
        Axis(
            real(gt=0, le=100),
            "turns of each spiral arm",
            "Turns of each arm of `spiral` and `spiral_printed`.",
            of_data=True,
            pooled=False,
        ),
    ] = 1.0
    radius: Annotated[
        float,
        Axis(
            real(ge=0, le=1000),
            "outer radius of the spiral",
            "The radius at which those arms end. By default, or at 0, it grows with the turns.",
            of_data=True,
            pooled=False,
        ),
    ] = 0.0
    seed: Annotated[
        int,
        Axis(
            _SEED,
            "seed of the noise, the subsample and the folds",
            "Seeds the noise, the subsample, the spirals' test points, and a table's folds.",
            of_data=True,
            is_seed=True,
        ),
    ] = 0
    search_seed: Annotated[
        int,
        Axis(
            _SEED,
            "seed of the search",
            "Seeds the starts and the minibatches, for restarts on fixed data.",
            is_seed=True,
        ),
    ] = 0
    head: Annotated[
        str,
        Axis(
            _one_of("fixed", "learned"),
            "head",
            "`fixed`: the state is the padded input, and is the output too. `learned`: affine "
            "maps lead into the state and out of it. Tables default to `learned`.",
            pooled=False,
        ),
    ] = "fixed"
    stopping: Annotated[
        str,
        Axis(
            _one_of("early", "never"),
            "when Adam stops",
            "On a table with a learned head, `early` by default: Adam stops where the validation "
            "rows do best, on averaged weights. With `never` it takes all its steps.",
        ),
    ] = "never"
    bins: Annotated[
        int,
        Axis(
            Bins,
            "bins of each number",
            "On a table with a learned head, the quantile bins that each number also gets, or 0 "
            "for none. The default `auto` tries 16 and none. It is -1 in the archive.",
            pooled=False,
        ),
    ] = 0
    depth: Annotated[
        int,
        Axis(
            whole(0, limits.DEPTH),
            "depth N",
            "N, the number of layers. 0 is a linear model, and needs a learned head. A table "
            "with a learned head defaults to 0, 1, 2, 3, 4 and 6.",
        ),
    ] = 5
    width: Annotated[
        int,
        Axis(
            whole(1, limits.WEIGHTS),
            "width d",
            "d, the length of the state. With a fixed head, by default the least that fits.",
            pooled=False,
        ),
    ] = 2
    hidden: Annotated[
        int,
        Axis(
            whole(0, limits.WEIGHTS),
            "hidden units of a block",
            "The units between a block's two matrices, or 0 for the paper's block of one matrix.",
            pooled=False,
        ),
    ] = 0
    activation: Annotated[
        str, Axis(Name, "activation", f"σ: {_spelt(*ACTIVATIONS)}, or a plugin's.", pooled=False)
    ] = "tanh"
    step_size: Annotated[
        float,
        Axis(real(ge=1e-6, le=1e6), "step size h", "h, the factor of each block.", pooled=False),
    ] = 1.0
    s_x: Annotated[
        float,
        Axis(
            Power,
            "power of the state norm",
            "Power of the state norm in the stage cost, from 1 to 16.",
        ),
    ] = _COST.s_x
    s_u: Annotated[
        float, Axis(Power, "power of the weight norm", "Power of the weight norm, from 1 to 16.")
    ] = _COST.s_u
    p_x: Annotated[float, Axis(Norm, "state norm", "The state norm, from 1 to `inf`.")] = _COST.p_x
    p_u: Annotated[float, Axis(Norm, "weight norm", "The weight norm, from 1 to `inf`.")] = (
        _COST.p_u
    )
    q: Annotated[float, Axis(Positive, "state factor q", "Factor of the state term.")] = _COST.q
    r: Annotated[float, Axis(Positive, "weight factor r", "Factor of the weight term.")] = _COST.r
    path_weight: Annotated[
        float,
        Axis(
            real(ge=0, le=1e12),
            "factor of the path norm",
            "Factor of the [path norm](../docs/path-variation.md#the-penalised-estimator) in J.",
        ),
    ] = 0.0
    loss_weight: Annotated[
        float, Axis(Positive, "loss weight γ/D", "γ/D, the factor of the terminal loss.")
    ] = 100.0
    terminal: Annotated[
        str, Axis(Name, "terminal loss", f"The terminal loss: {_spelt(*LOSSES)}, or a plugin's.")
    ] = "squared"
    solver: Annotated[
        str,
        Axis(
            _one_of("auto", *solvers.SOLVERS),
            "solver",
            f"{_spelt(*solvers.SOLVERS)}. By default `auto`: the first that applies of `adam` "
            "(for a learned head), `native` and `ipopt`.",
        ),
    ] = "native"
    effort: Annotated[
        float,
        Axis(
            real(gt=0, le=10_000),
            "search effort",
            "Multiplies the search for a better minimum, or Adam's steps. Time grows alike.",
        ),
    ] = 1.0
    # These follow from the data, and are no axes.
    table: str = ""  # the digest of a table's parsed values
    input_count: int = 0  # of a learned head
    output_count: int = 0
    # The digests of a plugin's parts
    points_digest: str = ""
    activation_digest: str = ""
    loss_digest: str = ""

    @property
    def unusual(self) -> dict[str, Any]:
        """The fields that differ from the values above."""
        usual = self._field_defaults
        return {name: value for name, value in zip(self._fields, self) if value != usual[name]}

    @property
    def id(self) -> str:
        return "c" + digest(self.unusual)  # the letter keeps a spreadsheet from seeing a number

    @property
    def is_learned(self) -> bool:
        return self.head == "learned"

    @property
    def is_validated(self) -> bool:
        """Whether it is trained on folds too, to be judged on rows that it has not seen."""
        return bool(self.table) and self.is_learned

    @property
    def folds(self) -> int:
        """How many it is trained on, as a rule."""
        return fold_count(self.samples) if self.is_validated else 0

    @property
    def architecture(self) -> Architecture:
        head = (self.input_count, self.output_count) if self.is_learned else None
        own = self.activation_digest and parts.activation(self.activation, self.activation_digest)
        sigma = own or self.activation
        return Architecture(self.depth, self.width, sigma, self.hidden, self.step_size, head)

    @property
    def loss(self) -> Loss:
        if self.loss_digest:
            return parts.loss(self.terminal, self.loss_digest)
        return LOSSES[self.terminal]

    @property
    def cost(self) -> StageCost:
        return StageCost(self.s_x, self.s_u, self.p_x, self.p_u, self.q, self.r)

    @property
    def is_smooth(self) -> bool:
        return self.cost.is_quadratic and self.loss.is_smooth

    @property
    def weight_count(self) -> int:
        return self.architecture.size

    @property
    def output_entries(self) -> int:
        """Of all samples at all layers."""
        return (self.depth + 1) * self.samples * self.architecture.outputs

    def matches(self, filters: list[dict[str, list]] | None) -> bool:
        """Whether one of the filters allows this case's value of each axis that it names."""
        return filters is None or any(
            all(snapped(getattr(self, a)) in map(snapped, values) for a, values in each.items())
            for each in filters
        )

    def describe(self) -> str:
        shown = {"dataset", "samples", "depth", *self.unusual} - set(
            () if self.depth else BLOCK_AXES
        )
        return " ".join(f"{axis}={getattr(self, axis)}" for axis in AXES if axis in shown)

    def reset(self, *axes: str) -> "Case":
        return self._replace(**{axis: self._field_defaults[axis] for axis in axes})


AXES: dict[str, Axis] = {
    name: hint.__metadata__[0]
    for name, hint in get_type_hints(Case, include_extras=True).items()
    if hasattr(hint, "__metadata__")
}
BLOCK_AXES = "hidden", "activation", "step_size"  # which mean nothing for a linear model
SEED_AXES = [name for name, axis in AXES.items() if axis.is_seed]
