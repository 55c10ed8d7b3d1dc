"""What each quantity is called, and what it means, in every table, figure and page."""

import re

from depthbound.results import schema

METRICS = {
    "training": "the stage cost that the net was trained with",
    "l2": "the Euclidean distance of all samples together from their targets",
    "linf": "the largest error of any coordinate of any sample",
    "worst": "the distance of the worst sample from its target",
    "mean": "the root-mean-square error of the samples",
}
_BOUNDS = {
    "transfer": "the net's summed stage costs, over the least that a layer far from the targets "
    "costs. No more layers than this are far from them",
    "certified": "like the transfer bound, but it also holds for the best net of any greater depth",
    "exponential": "like the transfer bound, from an exponential envelope over the stage costs",
}
_PAPERS = {  # the depth paper's symbol, and our name for it
    "beta": ("β", "β of the envelope"),
    "rho": ("ρ", "ρ of the envelope"),
    "bound_exponential": ("N̂(β,ρ)", "exponential bound, with the paper's fit"),
    "bound_l2": ("N₂", "transfer bound (l2)"),
    "bound_linf": ("N∞", "transfer bound (linf)"),
}
_TERMS = {
    "case": ("case", "the id of one trained net"),
    "status": ("status", "how its training ended"),
    "depth": ("depth", "the number of layers"),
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
    "risk": ("risk", "the share of training samples that end 1 or more from their targets"),
    "accuracy": ("training accuracy", "the share of training samples in the right class"),
    "test_accuracy": ("test accuracy", "the same share, of samples that the net has not seen"),
    "objective": ("objective", "what training minimises: the stage costs and the final loss"),
    "score": ("training score", "the accuracy, or R² for real values, on the training rows"),
    "validation_score": ("validation score", "that score on rows held out to choose the depth"),
    "test_score": ("test score", "that score on rows that took no part in any choice"),
    "depth_chosen": ("chosen depth", "the fewest layers that are not clearly worse than the best"),
    "chosen_case": ("chosen case", "the net of that depth"),
    "weight_count": ("weights", "the size of the net"),
    "deeper_gain": ("most that deeper nets gain", "a 95% upper limit, in validation score"),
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
    **{f"ours_{k}": (f"{symbol}, ours", f"our {ours}") for k, (symbol, ours) in _PAPERS.items()},
    **{f"printed_{k}": (f"{symbol}, printed", "") for k, (symbol, _) in _PAPERS.items()},
}
_BOUND = re.compile(
    r"(bound_)?(?P<kind>transfer|certified|exponential)(?:_(?P<metric>.+?))??"
    r"(?(1)|_(?P<part>ratio|case|metric))"
)


def _term(column: str) -> tuple[str, str]:
    if column in _TERMS:
        return _TERMS[column]
    if not (bound := _BOUND.fullmatch(column)):
        known = schema.COORDINATES | {name: each.meaning for name, each in schema.ROOT.items()}
        return column.replace("_", " "), known.get(column, "")
    kind, metric, part = bound.group("kind", "metric", "part")
    metric = None if kind == "exponential" else metric or "worst"  # the answer's own
    name = f"{kind} bound" + f" ({metric})" * bool(metric)
    if part == "ratio":
        return f"{name} ÷ depth that suffices", "how many times too large the bound is"
    if part:
        return f"{part} of the {name}", ""
    distance = f". Far means more than ε in {METRICS[metric]}" if metric in METRICS else ""
    return name, _BOUNDS[kind] + distance


def name_of(column: str) -> str:
    return _term(column)[0]


def meaning_of(column: str) -> str:
    return _term(column)[1]
