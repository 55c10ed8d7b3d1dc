"""A nonlinear program that is built piece by piece, with epigraphs for powers of norms."""

from math import inf
from typing import Any, NamedTuple

import casadi as ca
import numpy as np

from depthbound.model.costs import norms
from depthbound.threads import one_thread

Expression = Any  # casadi.MX

ITERATIONS = 3000
SLACK = 1e-4  # how far above its floor an epigraph variable starts
QUIET = {
    "print_time": False,
    "show_eval_warnings": False,
    "ipopt.print_level": 0,
    "ipopt.sb": "yes",
}

# IPOPT's own BLAS counts its threads as it loads. With one, the minimum found is the same anywhere.
with one_thread():
    ca.has_nlpsol("ipopt")


class Result(NamedTuple):
    variables: np.ndarray
    multipliers: np.ndarray  # of the rows, in the order they were required
    return_status: str
    kkt_error: float  # in IPOPT's own scaling
    gradient: np.ndarray  # of the objective


class Program:
    """Minimise `objective` over variables, subject to rows ≥ 0."""

    def __init__(self) -> None:
        self.objective: Expression = 0
        self._variables: list[Expression] = []
        self._starts: list[np.ndarray] = []
        self._floors: list[np.ndarray] = []
        self._rows: list[Expression] = []
        self._sums: list[Expression] = []  # dense rows, kept apart so that the rest colour well

    def variable(self, start: Any, floor: float = -inf) -> Expression:
        self._starts.append(np.ravel(start))
        self._floors.append(np.full(np.size(start), floor))
        self._variables.append(ca.MX.sym("v", np.size(start)))
        return self._variables[-1]

    def require(self, rows: Expression) -> None:
        self._rows.append(rows)

    def ceiling(self, vector: Expression, start: Any) -> Expression:
        """A new variable that is at least |vector|: one for all entries, or one for each."""
        ceiling = self.variable(start + SLACK, floor=0)
        self.require(ca.vertcat(ceiling - vector, ceiling + vector))
        return ceiling

    def norm_power(self, vector: Expression, start: np.ndarray, p: float, s: float) -> Expression:
        """‖vector‖_p^s, in a form that is twice differentiable wherever IPOPT evaluates it."""
        if p == s == 2:
            return ca.sumsqr(vector)
        size = norms(start[None, None], p)[0]
        if p == inf:
            return self.ceiling(vector, size) ** s
        entries = self.ceiling(vector, np.abs(start)) if p < 2 else ca.fabs(vector)
        if p == s:
            return ca.sum1(entries**p)
        # norm ≥ ‖v‖_p as a perspective, which stays convex and well scaled as both go to zero
        norm = self.variable(size + SLACK * len(start), floor=0)
        self._sums.append(
            norm - (ca.sum1(entries) if p == 1 else norm * ca.sum1((entries / norm) ** p))
        )
        return norm**s

    def solve(self, options: dict[str, Any], unit: float = 1) -> Result:
        """IPOPT sees the objective over `unit`."""
        variables = ca.vertcat(*self._variables)
        groups = [ca.vertcat(ca.MX(0, 1), *group) for group in (self._rows, self._sums)]
        rows = ca.vertcat(*groups)
        options = {**QUIET, "ipopt.max_iter": ITERATIONS, **options}
        if self._sums:
            jacobian = ca.vertcat(*(ca.jacobian(group, variables) for group in groups))
            options["jac_g"] = ca.Function("jac_g", [variables, ca.MX(0, 1)], [rows, jacobian])
        solver = ca.nlpsol(
            "net", "ipopt", {"x": variables, "f": self.objective / unit, "g": rows}, options
        )
        found = solver(x0=np.concatenate(self._starts), lbx=np.concatenate(self._floors), lbg=0)
        stats = solver.stats()
        history = stats.get("iterations", {"inf_pr": [inf], "inf_du": [inf]})
        error = max(history["inf_pr"][-1], history["inf_du"][-1])
        point, multipliers = (found[name].full().ravel() for name in ("x", "lam_g"))
        gradient = solver.get_function("nlp_grad_f")(point, [])[1].full().ravel()
        return Result(point, unit * multipliers, stats["return_status"], error, unit * gradient)
