"""Problem (3) in CasADi, with the weights as the only variables besides the epigraphs'."""

import casadi as ca
import numpy as np

from depthbound.model.activations import Activation
from depthbound.model.architecture import Architecture, Slot
from depthbound.model.costs import norms
from depthbound.model.network import Net
from depthbound.model.path_penalty import SMOOTHING
from depthbound.model.problem import Problem
from depthbound.training.symbolic.program import Expression, Program

_IDENTITY = Activation(lambda math, z: z, lambda math, z, value: 1)


def _times(rows: Expression, vector: Expression, slot: Slot) -> Expression:
    """The matrix in `slot`, applied to each row. A spare column of it is a bias.

    A matrix that the net lacks passes the rows on.
    """
    if not slot.rows:
        return rows
    transposed = ca.reshape(vector[slot.start : slot.stop], slot.columns, slot.rows)
    ones = ca.DM.ones(rows.shape[0], slot.columns - rows.shape[1])
    return ca.horzcat(rows, ones) @ transposed


def layer(shape: Architecture, state: Expression, control: Expression) -> Expression:
    """x_(k+1) from x_k, shaped (samples, width), and u_k."""
    units = shape.sigma.value(ca, _times(state, control, shape.layout.inner))
    move = _times(units, control, shape.layout.outer) if shape.hidden else units
    return state + shape.step_size * move


def _controls(shape: Architecture, weights: Expression) -> list[Expression]:
    size = shape.layout.block
    return [weights[k * size : (k + 1) * size] for k in range(shape.depth)]


def _outputs(shape: Architecture, weights: Expression, inputs: np.ndarray) -> list[Expression]:
    states = [_times(ca.MX(ca.DM(inputs)), weights, shape.layout.embedding)]
    for control in _controls(shape, weights):
        states.append(layer(shape, states[-1], control))
    return [_times(x, weights, shape.layout.readout) for x in states]


def _squared_errors(problem: Problem, outputs: Expression) -> Expression:
    """‖e‖² of each sample."""
    targets = ca.DM(problem.targets)
    if problem.loss.error.is_difference:  # as one matrix, which CasADi differentiates quickest
        return ca.sum2((outputs - targets) ** 2)
    columns = ca.horzsplit(outputs)
    return problem.loss.error.squared(ca, columns, ca.horzsplit(targets), [0] * len(columns))


def _state_norms(
    program: Program,
    problem: Problem,
    outputs: list[Expression],
    targets: np.ndarray,
    at_start: np.ndarray,
    watched: np.ndarray,
) -> Expression:
    """Σ_(k<N) ‖e_k‖_(p_x)^(s_x) over the watched entries."""
    cost, result = problem.cost, 0
    for k, marks in enumerate(watched):
        entries = np.flatnonzero(marks.ravel("F"))
        values = at_start[k].ravel("F")[entries]
        if k < problem.architecture.least_depth:  # no weight moves x_0
            result += norms(values[None, None], cost.p_x)[0] ** cost.s_x
        else:
            error = ca.vec(outputs[k] - ca.DM(targets))
            error = error if marks.all() else error[entries]
            result += program.norm_power(error, values, cost.p_x, cost.s_x)
    return result


def _path_norm(problem: Problem, weights: Expression) -> Expression:
    """The net itself on the input R, with the sizes of its weights and without its activation."""
    shape = problem.architecture._replace(activation=_IDENTITY)
    inputs = np.full((1, shape.inputs), problem.paths.radius)
    outputs = _outputs(shape, ca.sqrt(weights**2 + SMOOTHING), inputs)[-1]
    return ca.sum2(outputs[:, : problem.paths.outputs])


def formulate(
    problem: Problem, start: Net, watched: np.ndarray | None = None
) -> tuple[Program, Expression]:
    """The program and its weight variables. The rows of an absolute loss come first.

    `watched` marks the entries of e_k, k < N, that the state norm covers: by default all.
    """
    program, shape, cost = Program(), problem.architecture, problem.cost
    weights = program.variable(start.parameters)
    outputs, at_start = _outputs(shape, weights, problem.inputs), problem.trajectory(start).errors

    if problem.loss.is_absolute:
        errors = outputs[-1] - ca.DM(problem.targets)
        ceilings = program.ceiling(ca.vec(errors), np.abs(at_start[-1]).ravel("F"))
        sizes = ca.sum2(ca.reshape(ceilings, errors.shape))
    else:
        sizes = _squared_errors(problem, outputs[-1])
    program.objective = problem.loss_weight * ca.sum1(problem.loss.value(ca, sizes))

    if not problem.loss.error.is_difference:
        tracking = sum(ca.sum1(_squared_errors(problem, each)) for each in outputs[:-1])
    elif watched is None:
        everything = np.ones(at_start[:-1].shape, bool)
        tracking = _state_norms(program, problem, outputs, problem.targets, at_start, everything)
    else:
        rows = np.flatnonzero(watched.any(axis=(0, 2)))
        outputs, targets = _outputs(shape, weights, problem.inputs[rows]), problem.targets[rows]
        tracking = _state_norms(
            program, problem, outputs, targets, at_start[:, rows], watched[:, rows]
        )
    program.objective += cost.q * tracking

    for control, values in zip(_controls(shape, weights), start.controls):
        program.objective += cost.r * program.norm_power(control, values, cost.p_u, cost.s_u)
    if head := list(range(shape.layout.embedding.start, shape.size)):
        program.objective += cost.r * ca.sumsqr(weights[head])
    if problem.paths.weight:
        program.objective += problem.paths.weight * _path_norm(problem, weights)
    return program, weights
