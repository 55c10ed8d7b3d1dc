"""Every variable of the archive. Most are declared beside the code that computes them."""

from depthbound.analysis.paths.covers import Covering, Selection
from depthbound.analysis.paths.norms import Variation
from depthbound.analysis.quantities import Quantity, declared
from depthbound.analysis.summary import DepthBounds
from depthbound.results.record import Record
from depthbound.study.case import AXES, Case

TITLE = "depthbound archive"
FORMAT_VERSION = 2  # of the store and the archive

COORDINATES = {
    "case": "case id, a hash of its parameters",
    "data_id": "equal for cases with identical training data",
    **{name: axis.label for name, axis in AXES.items()},
    "metric": "stage cost in which a bound is evaluated",
}

SOLVE = declared(Record)
SIZES = {
    "weight_count": Quantity((), "number of weights"),
    "input_count": Quantity((), "inputs of a learned head, else 0"),
    "output_count": Quantity((), "outputs of a learned head, else 0"),
}
BOUNDS = declared(DepthBounds)
PATHS = declared(Variation, Covering, Selection)

VALIDATION = {"validation_score": Quantity((), "score on a table's validation rows")}

_RESULTS = SOLVE | SIZES | BOUNDS | VALIDATION | PATHS
ROOT = {name: each for name, each in _RESULTS.items() if each.dimensions != ("layer",)}
BY_METRIC = [name for name, each in ROOT.items() if each.dimensions]
BY_LAYER = {name: each for name, each in _RESULTS.items() if name not in ROOT}

NET = {
    "weights": Quantity(("layer", "row", "column"), "weight matrix A_k"),
    "bias": Quantity(("layer", "feature"), "bias b_k"),
    "outer_weights": Quantity(("layer", "feature", "row"), "second matrix W_k, with hidden units"),
    "embedding": Quantity(("feature", "input"), "matrix E of a learned head"),
    "embedding_bias": Quantity(("feature",), "its bias e"),
    "readout": Quantity(("output", "feature"), "matrix P of a learned head"),
    "readout_bias": Quantity(("output",), "its bias p"),
}
STATES = {
    "state": Quantity(("layer", "point", "feature"), "state x_k, with a fixed head"),
    "target": Quantity(("point", "feature"), "target of each sample, with a fixed head"),
}
UNSEEN_ROWS = {  # as indexes of classes, or as standardised values
    "validation_prediction": Quantity(("validation_point",), "prediction by the row's fold's net"),
    "validation_label": Quantity(("validation_point",), "label of that validation row"),
    "test_prediction": Quantity(("test_point",), "prediction for a table's test row"),
    "test_label": Quantity(("test_point",), "label of that test row"),
}
TRAJECTORIES = NET | STATES | BY_LAYER | UNSEEN_ROWS
BY_STEP = ("weights", "bias", "outer_weights", "stage_cost")  # one entry shorter than `layer`

DATA = {
    "inputs": Quantity(("point", "input"), "training inputs, as the net sees them"),
    "label": Quantity(("point",), "index of each sample's class, or its standardised value"),
}

SAMPLING = {
    "sampled_case": Quantity(("sampled_case",), "case id"),
    "paths": Quantity(("paths",), "number of paths M"),
    "sampler": Quantity(("sampler",), "sampler"),
    "statistic": Quantity(("statistic",), "mean or quantile over the draws"),
    "error": Quantity(
        ("sampled_case", "paths", "sampler", "statistic"),
        "root-mean-square error of a sampled net",
    ),
    "log10_bound": Quantity(("sampled_case", "paths"), "log10 of L·V/√M on the same inputs"),
}


def is_text(name: str) -> bool:
    usual = (Case._field_defaults | Record._field_defaults).get(name)
    return isinstance(usual, str) or name in ("case", "data_id", "metric")


def numeric_columns(metrics: list[str]) -> list[str]:
    """The numeric results as `to_frame` names them."""
    plain = [name for name in ROOT if not is_text(name) and name not in BY_METRIC]
    return plain + [f"{name}_{metric}" for name in BY_METRIC for metric in metrics]
