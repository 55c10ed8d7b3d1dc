"""The cases that match the depth paper's, and its printed results.

paper_tables.csv holds Tables 1 and 2 of Faulwasser, Hempel and Streif, "On the Turnpike to Design
of Deep Neural Nets: Explicit Depth Bounds".
"""

from pathlib import Path

import pandas as pd

from depthbound.model.costs import StageCost
from depthbound.results.archive.query import varying
from depthbound.study.case import AXES, SEED_AXES, Case
from depthbound.training.solution import Status

# The usual value of an axis is the paper's.
_FREE = {*SEED_AXES, "samples", "noise", "depth", "solver", "effort"}
SETTING = {name: Case._field_defaults[name] for name in AXES if name not in _FREE}
ROW = ["noise", "depth", "samples"]

# The paper's columns, and ours that mean the same
COLUMNS = {
    "beta": "paper_beta",
    "rho": "paper_rho",
    "bound_exponential": "paper_bound_exponential",
    "bound_l2": "bound_transfer_l2",
    "bound_linf": "bound_transfer_linf",
}


def has_papers_cost(frame: pd.DataFrame) -> pd.Series:
    usual = {
        name: SETTING[name]
        for name in (*StageCost._fields, "path_weight", "loss_weight", "terminal", "head")
    }
    return (frame[list(usual)] == pd.Series(usual)).all(axis=1)


def comparison(frame: pd.DataFrame, epsilon: float) -> pd.DataFrame:
    """Ours beside the printed values, for the first seed of each matching case."""
    printed = pd.read_csv(Path(__file__).with_name("paper_tables.csv"))
    printed = printed.rename(columns={name: f"printed_{name}" for name in COLUMNS})
    matches = frame[(frame[list(SETTING)] == pd.Series(SETTING)).all(axis=1) & (epsilon == 1)]
    matches = matches.sort_values([*ROW, "solver", "effort", "seed", "search_seed"]).merge(
        printed, on=ROW
    )
    matches = matches.drop_duplicates([*ROW, "solver", "effort"])
    matches = matches.rename(columns={ours: f"ours_{name}" for name, ours in COLUMNS.items()})
    pairs = [f"{source}_{name}" for name in COLUMNS for source in ("ours", "printed")]
    status = ["status"] if (matches["status"] != Status.CONVERGED).any() else []
    matches = matches.assign(paper_table=1 + (matches["noise"] > 0))
    return matches[["paper_table", *ROW, *varying(matches, ["solver", "effort"]), *status, *pairs]]
