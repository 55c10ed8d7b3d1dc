"""J and its gradient for every architecture, stage cost and loss, in either precision.

An input or a state ends in a row of ones, which turns each affine map into one product.

A state norm other than the quadratic one couples the samples. A first pass then measures every
squared error, and turns it into J's derivative in that square, for the second pass to use.
"""

import numpy as np

from depthbound.model.architecture import Architecture, Layout
from depthbound.model.losses import DIFFERENCE
from depthbound.training.kernels import records
from depthbound.training.kernels.arguments import SampleBlocks, Scratch, Shape, Terms
from depthbound.training.kernels.lanes import Lanes, full_like, inlined, jit, total
from depthbound.training.kernels.norms import Norm, price
from depthbound.training.kernels.path_norm import add_path_penalty
from depthbound.training.kernels.products import add_outer, add_product
from depthbound.training.kernels.records import activate, final_loss, squared_error
from depthbound.training.kernels.vectors import dot
from depthbound.training.kernels.views import as_lanes, matrix_in

_PLANAR, _DIFFERENCE = (
    Architecture(depth=1, width=2).layout,
    records.ERRORS.index(DIFFERENCE.squared),
)
_QUADRATIC = Norm.of(2, 2)


# The rows of `Scratch.rows`. ON_X is J's derivative in X.
ZERO, OUTPUT, ON_OUTPUT, ON_STATE, ON_UNITS = range(5)


@inlined
def _forward(
    terms: Terms, batch: SampleBlocks, scratch: Scratch, weights: np.ndarray, block: int
) -> None:
    layout, inputs = terms.shape.layout, as_lanes(batch.inputs)[block]
    state, move, slope = as_lanes(scratch.state), as_lanes(scratch.move), as_lanes(scratch.slope)
    zero, width, units = as_lanes(scratch.rows)[ZERO], layout.outer.rows, layout.inner.rows
    if layout.embedding.rows:
        add_product(state[0], zero, matrix_in(weights, layout.embedding, 0), inputs, width)
    else:
        for i in range(width):
            state[0, i] = inputs[i]
    for k in range(layout.depth):
        start = k * layout.block
        add_product(move[k], zero, matrix_in(weights, layout.inner, start), state[k], units)
        for i in range(units):
            value, rise = activate(terms.activation, move[k, i])
            move[k, i], slope[k, i] = terms.shape.step_size * value, terms.shape.step_size * rise
        if layout.outer.columns:
            outer = matrix_in(weights, layout.outer, start)
            add_product(state[k + 1], state[k], outer, move[k], width)
        else:
            for i in range(width):
                state[k + 1, i] = state[k, i] + move[k, i]


@inlined
def _add_block(
    layout: Layout, scratch: Scratch, weights: np.ndarray, k: int, gradient: np.ndarray
) -> None:
    """Add ∂J/∂u_k, and carry ∂J/∂x from layer k + 1 to layer k."""
    rows, slope, start = as_lanes(scratch.rows), as_lanes(scratch.slope), k * layout.block
    on_state, on_units, on_move = rows[ON_STATE], rows[ON_UNITS], rows[ON_STATE]
    if layout.outer.columns:
        add_outer(matrix_in(gradient, layout.outer, start), on_state, as_lanes(scratch.move)[k])
        outer = matrix_in(weights, layout.outer, start)
        add_product(on_units, rows[ZERO], outer.T, on_state, layout.inner.rows)
        on_move = on_units
    for i in range(layout.inner.rows):
        on_units[i] = slope[k, i] * on_move[i]
    add_outer(matrix_in(gradient, layout.inner, start), on_units, as_lanes(scratch.state)[k])
    if k or layout.embedding.rows:
        inner = matrix_in(weights, layout.inner, start)
        add_product(on_state, on_state, inner.T, on_units, layout.outer.rows)


@inlined
def _output_count(layout: Layout) -> int:
    return layout.readout.rows or layout.outer.rows


@inlined
def _error(
    terms: Terms, batch: SampleBlocks, scratch: Scratch, weights: np.ndarray, block: int, k: int
) -> Lanes:
    """Return ‖e_k‖², and leave its derivative in y_k in the row ON_OUTPUT."""
    layout, rows, output = terms.shape.layout, as_lanes(scratch.rows), as_lanes(scratch.state)[k]
    targets = matrix_in(as_lanes(batch.targets), (0, len(batch.counts), _output_count(layout)), 0)
    if layout.readout.rows:
        readout = matrix_in(weights, layout.readout, 0)
        add_product(rows[OUTPUT], rows[ZERO], readout, output, layout.readout.rows)
        output = rows[OUTPUT]
    return squared_error(terms.shape.error, (output, targets[block], rows[ON_OUTPUT]))


@inlined
def _last_cost(terms: Terms, size: Lanes, on_output: Lanes, count: Lanes) -> Lanes:
    """Return a sample's share of γ·ℓ_f, and turn `on_output` into J's derivative in y_N."""
    if terms.is_absolute:
        size = full_like(size, 0.0)
        for i in range(_output_count(terms.shape.layout)):
            length = np.sqrt(0.25 * on_output[i] * on_output[i] + terms.smoothing**2)
            size, on_output[i] = size + length, on_output[i] / (2 * length)
    loss, rise = final_loss(terms.loss, size)
    for i in range(_output_count(terms.shape.layout)):
        on_output[i] *= terms.loss_weight * rise * count
    return terms.loss_weight * loss


@inlined
def _backward(
    terms: Terms,
    batch: SampleBlocks,
    scratch: Scratch,
    weights: np.ndarray,
    block: int,
    gradient: np.ndarray,
    only_measures: bool,
) -> float:
    """The adjoint sweep. Return the block's share of J's terms that are sums over samples."""
    layout, rows, state = terms.shape.layout, as_lanes(scratch.rows), as_lanes(scratch.state)
    count, squares = as_lanes(batch.counts)[block], as_lanes(scratch.squares)
    on_output, on_state, width = rows[ON_OUTPUT], rows[ON_STATE], layout.outer.rows
    cost = full_like(count, 0.0)
    for i in range(width):
        on_state[i] = cost
    for k in range(layout.depth - only_measures, -1, -1):
        size = _error(terms, batch, scratch, weights, block, k)
        if only_measures:
            for i in range(squares.shape[2]):
                entry = 0.25 * on_output[i] * on_output[i]
                squares[k, block, i] = entry if terms.shape.is_difference else size
            continue
        if k == layout.depth:
            cost = _last_cost(terms, size, on_output, count)
        else:
            _add_block(layout, scratch, weights, k, gradient)
            if terms.state_norm.is_quadratic:
                cost += terms.q * size
            for i in range(_output_count(layout)):
                is_sum, entry = terms.state_norm.is_quadratic, i * terms.shape.is_difference
                on_output[i] *= terms.q * (count if is_sum else squares[k, block, entry])
        if layout.readout.rows:
            add_outer(matrix_in(gradient, layout.readout, 0), on_output, state[k])
            add_product(
                on_state, on_state, matrix_in(weights, layout.readout, 0).T, on_output, width
            )
        else:
            for i in range(width):
                on_state[i] += on_output[i]
    if layout.embedding.rows and not only_measures:
        add_outer(matrix_in(gradient, layout.embedding, 0), on_state, as_lanes(batch.inputs)[block])
    return total(count * cost)


@inlined
def _sweep(
    terms: Terms, batch: SampleBlocks, scratch: Scratch, weights: np.ndarray, gradient: np.ndarray
) -> float:
    objective, squares, counts = 0.0, as_lanes(scratch.squares), as_lanes(batch.counts)
    is_coupled = not terms.state_norm.is_quadratic
    is_kept = is_coupled and len(scratch.state) == len(counts)
    for passes_left in range(1 if is_coupled else 0, -1, -1):
        for block in range(len(counts)):
            slot = block if is_kept else 0
            own = Scratch(
                scratch.state[slot], scratch.move[slot], scratch.slope[slot], *scratch[3:]
            )
            if passes_left or not is_kept:
                _forward(terms, batch, own, weights, block)
            objective += _backward(terms, batch, own, weights, block, gradient, passes_left > 0)
        for k in range(terms.shape.layout.depth * passes_left):
            objective += terms.q * price(terms.state_norm, terms.smoothing, squares[k], counts)
    return objective


@inlined
def _weight_term(
    terms: Terms, scratch: Scratch, weights: np.ndarray, gradient: np.ndarray
) -> float:
    """Return its value, and write its gradient. The head's part is always quadratic."""
    layout, twice_r = terms.shape.layout, weights.dtype.type(2 * terms.r)
    for w in range(len(weights)):
        gradient[w] = twice_r * weights[w]
    if terms.weight_norm.is_quadratic:
        return terms.r * dot(weights, weights)
    head, control = weights[layout.embedding.start :], as_lanes(scratch.control)
    value, squares = dot(head, head), matrix_in(scratch.control, (0, 1, layout.block), 0)[0]
    for start in range(0, layout.embedding.start, layout.block):
        for w in range(layout.block):
            squares[w] = weights[start + w] ** 2
        column = matrix_in(control, (0, control.shape[1], 1), 0)
        value += price(terms.weight_norm, terms.smoothing, column, control[1])
        for w in range(layout.block):
            gradient[start + w] *= squares[w]
    return terms.r * value


@inlined
def _penalties(terms: Terms, scratch: Scratch, weights: np.ndarray, gradient: np.ndarray) -> float:
    """Return the value of the terms that need no samples, and write their gradient."""
    value, (layout, step_size, _, _) = _weight_term(terms, scratch, weights, gradient), terms.shape
    if terms.paths.weight:
        value += add_path_penalty(
            terms.paths, layout, step_size, scratch.path_norms, weights, gradient
        )
    return value


@inlined
def _knowing(terms: Terms, shape: Shape, is_absolute: bool, state_norm: Norm) -> Terms:
    """The terms with these parts as constants, for which LLVM unrolls loops and drops branches."""
    return Terms(
        shape,
        terms.is_planar,
        is_absolute,
        state_norm,
        terms.weight_norm,
        terms.activation,
        terms.loss,
        terms.smoothing,
        terms.q,
        terms.r,
        terms.loss_weight,
        terms.paths,
    )


@inlined
def evaluate_smooth(
    terms: Terms, batch: SampleBlocks, scratch: Scratch, weights: np.ndarray, gradient: np.ndarray
) -> float:
    """`evaluate` without the code for kinks and for the paper's net, which compiles sooner."""
    objective = _penalties(terms, scratch, weights, gradient)
    smooth = _knowing(terms, terms.shape, False, _QUADRATIC)
    return objective + _sweep(smooth, batch, scratch, weights, gradient)


@jit
def evaluate(
    terms: Terms, batch: SampleBlocks, scratch: Scratch, weights: np.ndarray, gradient: np.ndarray
) -> float:
    """Return J, and write its gradient."""
    objective = _penalties(terms, scratch, weights, gradient)
    if not terms.is_planar:
        return objective + _sweep(terms, batch, scratch, weights, gradient)
    planar = Shape(Layout(terms.shape.layout.depth, *_PLANAR[1:]), 1.0, _DIFFERENCE, True)
    if terms.is_absolute or not terms.state_norm.is_quadratic:
        kinked = _knowing(terms, planar, terms.is_absolute, terms.state_norm)
        return objective + _sweep(kinked, batch, scratch, weights, gradient)
    smooth = _knowing(terms, planar, False, _QUADRATIC)
    return objective + _sweep(smooth, batch, scratch, weights, gradient)
