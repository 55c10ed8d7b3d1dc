"""Problem (3) in CasADi, with the weights as the only variables besides the epigraphs'."""

import casadi as ca
import numpy as np

from depthbound.model.activations import ACTIVATIONS
from depthbound.model.costs import MARGIN, norms
from depthbound.model.problem import Problem
from depthbound.training.symbolic.program import Expression, Program


def layer(problem: Problem, state: Expression, control: Expression) -> Expression:
    """x_(k+1) from x_k, shaped (samples, width), and u_k, ordered as a layer of `Net.layers`."""
    transposed = ca.reshape(control, problem.width + 1, problem.width)
    with_ones = ca.horzcat(state, ca.DM.ones(state.shape[0]))
    return state + ACTIVATIONS[problem.activation].value(ca, with_ones @ transposed)


def _errors(problem: Problem, controls: list[Expression], rows: np.ndarray) -> list[Expression]:
    states = [ca.MX(ca.DM(problem.inputs[rows]))]
    for control in controls:
        states.append(layer(problem, states[-1], control))
    return [state - ca.DM(problem.targets[rows]) for state in states]


def formulate(
    problem: Problem, start: np.ndarray, watched: np.ndarray | None = None
) -> tuple[Program, Expression]:
    """The program and its weight variables. The rows of an absolute loss come first.

    `watched` marks the entries of x_k - x̄, k < N, that the state norm covers: by default all.
    """
    program, cost = Program(), problem.cost
    weights = program.variable(start)
    controls = ca.vertsplit(weights, start[0].size)
    errors, at_start = _errors(problem, controls, np.arange(problem.samples)), problem.errors(start)

    if problem.terminal == "absolute":
        loss = ca.sum1(program.ceiling(ca.vec(errors[-1]), np.abs(at_start[-1]).ravel("F")))
    elif problem.terminal == "margin":
        loss = ca.sumsqr(ca.fmax(ca.sum2(errors[-1] ** 2) - MARGIN, 0))
    else:
        loss = ca.sumsqr(errors[-1])
    program.objective = problem.loss_weight * loss

    if watched is not None:
        rows = np.flatnonzero(watched.any(axis=(0, 2)))
        errors, at_start, watched = (
            _errors(problem, controls, rows),
            at_start[:, rows],
            watched[:, rows],
        )
    for k, control in enumerate(controls):
        error, values = ca.vec(errors[k]), at_start[k].ravel("F")
        if watched is not None:
            entries = np.flatnonzero(watched[k].ravel("F"))
            error, values = error[entries], values[entries]
        if k == 0:  # no weight moves x_0
            program.objective += cost.q * norms(values[None, None], cost.p_x)[0] ** cost.s_x
        else:
            program.objective += cost.q * program.norm_power(error, values, cost.p_x, cost.s_x)
        program.objective += cost.r * program.norm_power(
            control, start[k].ravel(), cost.p_u, cost.s_u
        )
    return program, weights
