"""What each quantity is called, and what it means, in every table, figure and page."""

import re

from depthbound.report.markup import cell
from depthbound.results.archive import schema
from depthbound.study.case import AXES
from depthbound.study.values import AUTO_BINS

METRICS = {
    "training": "the norm that the net was trained in",
    "l2": "the Euclidean distance of all samples together from their targets",
    "linf": "the largest error of any coordinate of any sample",
    "worst": "the distance of the worst sample from its target",
    "mean": "the root-mean-square error of the samples",
}
_BOUNDS = {
    "transfer": "at most this many of the net's layers are not yet near the targets. It is what "
    "all its layers cost in training, over the least that such a layer costs",
    "certified": "from this depth on, every net that trains at least as well gets near the targets",
    "exponential": "the transfer bound, with an envelope βρᵏ in place of the layers' costs",
    "nearby": "the exponential bound for all data sets within the certified radius",
}
_PAPERS = {
    "beta": "β",
    "rho": "ρ",
    "bound_exponential": "N̂(β,ρ)",
    "bound_l2": "N₂",
    "bound_linf": "N∞",
}
STATUSES = {
    "converged": "at a local minimum",
    "acceptable": "near a local minimum",
    "iteration_limit": "stopped before a minimum",
    "stalled": "no step lowered the objective",
    "trained": "Adam has ended, early or after all its steps",
    "infeasible": "no net was found that ends exactly on the targets",
    "failed": "there is no net",
}
_TERMS = {
    "case": ("case", "the id of one trained net"),
    "status": ("status", "how its training ended"),
    "depth": ("depth", "the number of layers"),
    "dataset": ("dataset", ""),
    "samples": ("samples", "the number of training samples"),
    "width": ("width", "the length of the state that passes from layer to layer"),
    "q": ("q", "the factor on a layer's distance from the targets, in its cost"),
    "r": ("r", "the factor on the size of a layer's weights, in its cost"),
    "path_weight": ("path_weight", "the factor on the net's path norm, in its cost"),
    "terminal": ("terminal", "the loss on the last layer's outputs"),
    "s_x": ("s_x", "the power of a layer's distance from the targets, in its cost"),
    "p_x": ("p_x", "the norm of a layer's distance from the targets, in its cost"),
    "seeds": ("seeds", "the number of draws of the data or the folds"),
    "depth_floor": ("depth floor", "no net with fewer layers has zero risk; this is proved"),
    "depth_witness": ("depth that suffices", "the fewest layers at which a net reached zero risk"),
    "witness_case": ("case that suffices", "the net that shows it"),
    "witness_seeds": ("seeds that reach zero risk", "on the others no net did"),
    "depth_floor_accurate": (
        "floor to classify",
        "no net with fewer layers gets every class right",
    ),
    "depth_accurate": ("depth that classifies", "the fewest layers with the wanted accuracy"),
    "test_accuracy_cropped": ("test accuracy there", "of the net cut at the depth that classifies"),
    "paper_table": ("paper's table", ""),
    "largest_samples": ("largest set", "the most samples of this kind in the study"),
    "largest_depth": ("depth that suffices there", ""),
    "covers_linf": ("covers it (linf)", ""),
    "covers_worst": ("covers it (worst)", ""),
    "risk": ("risk", "the share of training samples that end 1 or more from their targets"),
    "accuracy": ("training accuracy", "the share of training samples in the right class"),
    "test_accuracy": ("test accuracy", "the accuracy on samples that the net has not seen"),
    "objective": (
        "objective",
        "what training minimises: a cost for each layer, and the final loss",
    ),
    "score": ("training score", "the accuracy, or R² for real values, on the training rows"),
    "validation_score": ("validation score", "the score on rows held out to choose the depth"),
    "test_score": ("test score", "the score on rows that took no part in any choice"),
    "depth_chosen": ("chosen depth", "the fewest layers that are not clearly worse than the best"),
    "scoring": ("kind of score", ""),
    "test_first_seed": ("test score, first seed", "of the net that predicts"),
    "ramp_count": ("ramps", "further inputs from the bins of numbers"),
    "chosen_case": ("chosen case", "the net of that depth"),
    "weight_count": ("weights", "the size of the net"),
    "deeper_gain": ("most that deeper nets gain", "a 95% upper limit, from the test rows"),
    "constant_score": ("score of a constant", "of always predicting the usual class, or the mean"),
    "linear_score": ("score of a linear model", "the validation score at depth 0"),
    "training_rows": ("training rows", "of this class"),
    "validation_recall": ("validation recall", "the share of the class's rows that the net finds"),
    "test_recall": ("test recall", "that share among its test rows"),
    "log10_risk_rate": ("log10 penalty", schema.ROOT["log10_risk_rate"].meaning),
    **{
        f"{rows}_{end}": (f"{rows} score, {words}", meaning)
        for rows in ("validation", "test")
        for end, words, meaning in [
            ("low", "low end", "of its 95% interval"),
            ("high", "high end", "of its 95% interval"),
            ("min", "worst seed", ""),
            ("max", "best seed", ""),
        ]
    },
    **{f"ours_{k}": (f"{symbol}, ours", "") for k, symbol in _PAPERS.items()},
    **{f"printed_{k}": (f"{symbol}, printed", "") for k, symbol in _PAPERS.items()},
}
_BOUND = re.compile(
    r"(bound_)?(?P<kind>transfer|certified|exponential|nearby)(?:_(?P<metric>.+?))??"
    r"(?(1)|_(?P<part>ratio|case|metric))"
)


def _described(column: str) -> tuple[str, dict[str, str]]:
    if not (bound := _BOUND.fullmatch(column)):
        meaning = schema.ROOT[column].meaning if column in schema.ROOT else ""
        name, meaning = _TERMS.get(column) or (
            column if column in AXES else column.replace("_", " "),
            schema.COORDINATES.get(column, meaning),
        )
        return name, {name: meaning} if meaning not in ("", name) else {}
    kind, metric, part = bound.group("kind", "metric", "part")
    metric = None if kind == "exponential" else metric or "worst"  # the answer's own
    name, terms = (
        f"{kind} bound" + (f" ({metric})" if metric else ""),
        {f"{kind} bound": _BOUNDS[kind]},
    )
    if metric:
        terms[f"({metric})"] = f"nearness is measured by {METRICS.get(metric, 'your own metric')}"
    if part == "ratio":
        return f"{name} ÷ depth that suffices", terms
    return f"{part} of the {name}" if part else name, terms


def name_of(column: str) -> str:
    return _described(column)[0]


def terms_of(column: str) -> dict[str, str]:
    """What a reader must know to read the column, by term."""
    return _described(column)[1]


def setting_of(axis: str, value: object) -> str:
    return "bins auto" if (axis, value) == ("bins", AUTO_BINS) else f"{axis} {cell(value)}"
