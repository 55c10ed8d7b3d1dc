"""Every variable of the archive. Most are declared beside the code that computes them."""

from depthbound.analysis.nearby import Nearby
from depthbound.analysis.paths.covers import CompositeCover, Covering, Selection
from depthbound.analysis.paths.norms import Variation
from depthbound.analysis.quantities import Quantity, declared
from depthbound.analysis.scores import SCORES
from depthbound.analysis.summary import DepthBounds
from depthbound.model import ramps
from depthbound.results.solves.record import Record
from depthbound.study.case import AXES, Case

TITLE = "depthbound archive"
FORMAT_VERSION = 3  # of the store and the archive

COORDINATES = {
    "case": "case id, a hash of its parameters",
    "data_id": "equal for cases with identical training data",
    **{name: axis.label for name, axis in AXES.items()},
    "metric": "stage cost in which a bound is evaluated",
}

SOLVE = declared(Record)
SIZES = {
    "weight_count": Quantity((), "number of weights"),
    "input_count": Quantity((), "inputs of a learned head, without its ramps, else 0"),
    "ramp_count": Quantity((), "further inputs from the bins of numbers, or 0 if it uses none"),
    "output_count": Quantity((), "outputs of a learned head, else 0"),
}
DIGESTS = {
    "activation_digest": Quantity((), "names the formulas of a plugin's activation"),
    "loss_digest": Quantity((), "likewise for a plugin's loss"),
}
BOUNDS = declared(DepthBounds, Nearby)
PATHS = declared(Variation, Covering, CompositeCover, Selection)

UNSEEN = "validation", "test"
SIDE_SCORES = "log_loss", "auc"  # shown beside a table's score
VALIDATION = {
    "validation_score": Quantity((), "score on a table's validation rows"),
    "temperature": Quantity((), "divisor of the logits, fitted on the validation rows"),
    **{
        f"{rows}_{name}": Quantity((), f"{SCORES[name].label} on a table's {rows} rows")
        for name in SIDE_SCORES
        for rows in UNSEEN
    },
}

_RESULTS = SOLVE | SIZES | DIGESTS | BOUNDS | VALIDATION | PATHS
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
    "ramps": Quantity(("ramp", "ramp_field"), f"each ramp's {', '.join(ramps.FIELDS)}"),
}
STATES = {
    "state": Quantity(("layer", "point", "feature"), "state x_k, with a fixed head"),
    "target": Quantity(("point", "feature"), "target of each sample, with a fixed head"),
}
_OF_A_ROW = {  # the field of `Predictions`, further dimensions, and the meaning
    "label": ("labels", (), "index of a {} row's class, or its standardised value"),
    "prediction": ("predicted", (), "the same, as predicted for that {} row"),
    "probability": ("probabilities", ("class",), "calibrated probabilities for that {} row"),
    "unit": ("units", (), "equal for {} rows of one subject or period, and for copies"),
    "fold": ("folds", (), "equal for {} rows that one net predicted"),
}
ROW_FIELDS = {name: field for name, (field, _, _) in _OF_A_ROW.items()}
UNSEEN_ROWS = {
    f"{rows}_{name}": Quantity((f"{rows}_point", *dimensions), meaning.format(rows))
    for rows in UNSEEN
    for name, (_, dimensions, meaning) in _OF_A_ROW.items()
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
        ("sampled_case", "paths", "sampler", "statistic"), "root-mean-square error of a sampled net"
    ),
    "log10_bound": Quantity(("sampled_case", "paths"), "log10 of L·V/√M on the same inputs"),
    "log10_composite_bound": Quantity(("sampled_case", "paths"), "log10 of L·v/√M, for ReLU nets"),
}


def keeps_states(case: Case) -> bool:
    """A learned head's states would dwarf its weights, so its training samples are kept instead."""
    return not case.is_learned


def is_text(name: str) -> bool:
    usual = (Case._field_defaults | Record._field_defaults).get(name)
    return isinstance(usual, str) or name in ("case", "data_id", "metric")


def numeric_columns(metrics: list[str]) -> list[str]:
    """The numeric results as `to_frame` names them."""
    plain = [name for name in ROOT if not is_text(name) and name not in BY_METRIC]
    return plain + [f"{name}_{metric}" for name in BY_METRIC for metric in metrics]
