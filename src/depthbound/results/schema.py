"""Every variable of the archive, with its `long_name`. The docs' tables are made from these."""

FORMAT_VERSION = 1

COORDINATES = {
    "case": "case id, a hash of its parameters",
    "data_id": "equal for cases with identical training data",
    "dataset": "data set",
    "samples": "training samples D",
    "noise": "half-width of the input noise",
    "turns": "turns of each spiral arm",
    "seed": "seed of the noise and the subsample",
    "search_seed": "seed of the search",
    "depth": "depth N",
    "width": "width d",
    "activation": "activation",
    "s_x": "power of the state norm",
    "s_u": "power of the weight norm",
    "p_x": "state norm",
    "p_u": "weight norm",
    "q": "state factor q",
    "r": "weight factor r",
    "loss_weight": "loss weight γ/D",
    "terminal": "terminal loss",
    "solver": "solver",
    "effort": "search effort",
    "metric": "stage cost in which a bound is evaluated",
}

SOLVE = {
    "status": "converged, iteration_limit, infeasible or failed",
    "message": "the solver's remark, or why the case failed",
    "solver_version": "depthbound version that solved the case",
    "node": "machine that solved the case",
    "stationarity": "largest gradient entry over max(1, J), or IPOPT's KKT error",
    "cpu_seconds": "CPU time of the whole search, without compilation",
    "gamma_star": "γ*, above which the absolute loss is an exact penalty",
}

BOUNDS = {
    "objective": "objective J",
    "loss": "terminal loss",
    "risk": "share of samples that end δ or more from their target",
    "accuracy": "training accuracy",
    "test_accuracy": "test accuracy",
    "depth_floor": "no shallower net has zero risk",
    "depth_witness": "first layer with zero risk",
    "depth_accurate": "first layer with the wanted training accuracy",
    "test_accuracy_cropped": "test accuracy of the net cropped at depth_accurate",
    "beta": "β of the envelope βρ^k",
    "rho": "ρ of the envelope βρ^k",
    "bound_exponential": "exponential depth bound",
    "paper_beta": "β fitted with ρ^(k+1), as in the paper's tables",
    "paper_rho": "ρ fitted with ρ^(k+1), as in the paper's tables",
    "paper_bound_exponential": "exponential depth bound from paper_beta and paper_rho",
}

BY_METRIC = {
    "bound_transfer": "transfer depth bound",
    "bound_certified": "certified depth bound",
    "residual": "distance of the last state to the targets",
    "layers_outside": "layers farther than ε from the targets",
}

PATHS = {
    "log10_path_norm": "log10 of the path norm",
    "log10_norm_product": "log10 of the product of the layers' norms",
    "log10_variation": "log10 of the average path variation V on the training inputs",
    "log10_variation_worst": "log10 of a bound on V for all inputs of that size",
    "log10_remark1": "log10 of Remark 1's bound on V",
    "log10_variation_star": "log10 of V*, with each layer's largest row sum as reference",
    "log10_error_bound": "log10 of L·V/√M",
    "log10_paths_needed": "log10 of the paths that the error bound needs for paths.epsilon",
    "log_cardinality": "natural log of the size of the plain cover",
    "log_cardinality_rounded": "natural log of the size of the rounded cover",
    "log_cardinality_star": "natural log of the size of the cover with reference weights",
    "bits_plain": "bits of a plain sampled net",
    "bits_rounded": "bits of a rounded sampled net",
    "bits_original": "bits of the net itself",
    "log10_entropy": "log10 of the covering entropy, an order of growth",
    "log10_risk_rate": "log10 of the risk rate and selection penalty, an order of growth",
    "squared_error": "mean squared error of output coordinate 0",
    "log10_score": "log10 of the selection score, squared_error plus the penalty",
    "selected": "1 for the lowest score among the cases with this data_id, else 0",
}

ROOT = SOLVE | BOUNDS | BY_METRIC | PATHS
TEXT = {"case", "data_id", "dataset", "activation", "terminal", "solver", "metric"}
TEXT |= {"status", "message", "solver_version", "node"}

# The dimensions after `case`, and the long name
TRAJECTORIES = {
    "weights": (("layer", "row", "column"), "weight matrix A_k"),
    "bias": (("layer", "feature"), "bias b_k"),
    "state": (("layer", "point", "feature"), "state x_k"),
    "target": (("point", "feature"), "target of each sample"),
    "stage_cost": (("layer",), "stage cost ℓ_k"),
    "distance": (("layer",), "distance of x_k to the targets, in the training norm"),
    "log10_prefix": (("layer",), "log10 of the entry sum of |S_1|...|S_l|, for l = layer + 1"),
    "log10_suffix": (("layer",), "log10 of the entry sum of |S_l|...|S_L|, for l = layer + 1"),
}

SAMPLING = {
    "sampled_case": (("sampled_case",), "case id"),
    "paths": (("paths",), "number of paths M"),
    "sampler": (("sampler",), "sampler"),
    "statistic": (("statistic",), "mean or quantile over the draws"),
    "error": (
        ("sampled_case", "paths", "sampler", "statistic"),
        "root-mean-square error of a sampled net",
    ),
    "log10_bound": (("sampled_case", "paths"), "log10 of L·V/√M on the same inputs"),
}


def numeric_columns(metrics: list[str]) -> list[str]:
    """The numeric results as `to_frame` names them."""
    plain = [name for name in ROOT if name not in TEXT and name not in BY_METRIC]
    return plain + [f"{name}_{metric}" for name in BY_METRIC for metric in metrics]
