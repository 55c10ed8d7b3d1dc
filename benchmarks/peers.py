"""Other ways to solve the same problem. Each returns its improving (CPU seconds, net) points."""

import time
from collections.abc import Iterator

import casadi as ca
import numpy as np
from scipy.optimize import minimize

from depthbound.model.network import Net
from depthbound.model.problem import Problem
from depthbound.training.symbolic.formulation import formulate, layer
from depthbound.training.symbolic.program import ITERATIONS, QUIET

Points = Iterator[tuple[float, Net]]

STARTS = 16  # at most, within the cap


def _starts(problem: Problem) -> np.ndarray:
    depth, width = problem.architecture[:2]
    scale = 0.5 * np.sqrt(2 / width * min(1, 5 / depth))
    return np.random.default_rng(0).normal(0, scale, (STARTS, depth, width, width + 1))


def ipopt(problem: Problem, cap: float) -> Points:
    """Weights only, from zero. The Hessian is exact unless building it would pass the cap."""
    began, options = time.process_time(), {"ipopt.max_cpu_time": cap}
    if problem.architecture.size > 1000:
        options |= {"ipopt.hessian_approximation": "limited-memory"}
    result = formulate(problem, Net.zeros(problem.architecture))[0].solve(options)
    yield time.process_time() - began, Net(problem.architecture, result.variables)


def ipopt_restarted(problem: Problem, starts: int) -> Points:
    """Weights only: the best of the start from zero and of random ones."""
    began, zero = time.process_time(), Net.zeros(problem.architecture)
    drawn = [Net(zero.architecture, each.ravel()) for each in _starts(problem)[: starts - 1]]
    results = (formulate(problem, start)[0].solve({}) for start in (zero, *drawn))
    best = min((Net(zero.architecture, each.variables) for each in results), key=problem.objective)
    yield time.process_time() - began, best


def ipopt_full_space(problem: Problem, cap: float) -> Points:
    """The paper's form: the states are variables too, and the dynamics are constraints."""
    began, shape = time.process_time(), problem.architecture
    controls = [ca.MX.sym("u", shape.layout.block) for _ in range(shape.depth)]
    states = [ca.MX.sym("x", *problem.inputs.shape) for _ in range(shape.depth)]
    objective, defects = problem.loss_weight * ca.sumsqr(states[-1] - problem.targets), []
    for before, control, after in zip([ca.DM(problem.inputs), *states], controls, states):
        objective += problem.cost.q * ca.sumsqr(
            before - problem.targets
        ) + problem.cost.r * ca.sumsqr(control)
        defects.append(after - layer(shape, before, control))
    nlp = {"x": ca.veccat(*controls, *states), "f": objective, "g": ca.veccat(*defects)}
    solver = ca.nlpsol(
        "full", "ipopt", nlp, {**QUIET, "ipopt.max_iter": ITERATIONS, "ipopt.max_cpu_time": cap}
    )
    found = solver(x0=0, lbg=0, ubg=0)["x"].full().ravel()
    yield time.process_time() - began, Net(shape, found[: shape.size])


def lbfgsb(problem: Problem, cap: float, starts: int = STARTS) -> Points:
    """SciPy's L-BFGS-B on CasADi's gradient: from zero, and then from random starts."""
    began = time.process_time()
    program, weights = formulate(problem, Net.zeros(problem.architecture))
    function = ca.Function(
        "f", [weights], [program.objective, ca.gradient(program.objective, weights)]
    )
    point, value, gradient = np.zeros(weights.numel()), np.zeros(1), np.zeros(weights.numel())
    buffer, call = function.buffer()  # spares the conversions to and from CasADi's matrices
    buffer.set_arg(0, memoryview(point))
    buffer.set_res(0, memoryview(value))
    buffer.set_res(1, memoryview(gradient))

    def evaluate(x: np.ndarray) -> tuple[float, np.ndarray]:
        point[:] = x
        call()
        return value[0], gradient.copy()

    def stop_at_cap(_: np.ndarray) -> None:
        if time.process_time() - began > cap:
            raise StopIteration

    for start in [np.zeros(problem.architecture.size), *_starts(problem)][:starts]:
        found = minimize(
            evaluate,
            start.ravel(),
            jac=True,
            method="L-BFGS-B",
            callback=stop_at_cap,
            options={"maxcor": 30},
        )
        yield time.process_time() - began, Net(problem.architecture, found.x)
        if time.process_time() - began > cap:
            return


def jax_training(problem: Problem, cap: float) -> Points:
    """Several starts of Adam and then L-BFGS, in compiled loops. Compilation is not counted."""
    import jax
    import jax.numpy as jnp
    import optax

    jax.config.update("jax_enable_x64", True)
    inputs, targets = jnp.array(problem.inputs.T), jnp.array(problem.targets.T)
    sigma, steps = getattr(jnp, problem.architecture.activation), 100

    def objective(layers: jax.Array) -> jax.Array:
        def advance(state: jax.Array, control: jax.Array) -> tuple:
            return state + sigma(control[:, :-1] @ state + control[:, -1:]), jnp.sum(
                (state - targets) ** 2
            )

        last, tracking = jax.lax.scan(
            advance, inputs, layers, unroll=problem.architecture.depth <= 10
        )
        loss = problem.loss_weight * jnp.sum((last - targets) ** 2)
        return problem.cost.q * tracking.sum() + problem.cost.r * jnp.sum(layers**2) + loss

    adam, lbfgs = optax.adam(0.03), optax.lbfgs(memory_size=30)

    def adam_step(_: int, carry: tuple) -> tuple:
        update, state = adam.update(jax.grad(objective)(carry[0]), carry[1])
        return carry[0] + update, state

    def lbfgs_step(_: int, carry: tuple) -> tuple:
        layers, state = carry
        value, gradient = optax.value_and_grad_from_state(objective)(layers, state=state)
        update, state = lbfgs.update(
            gradient, state, layers, value=value, grad=gradient, value_fn=objective
        )
        return layers + update, state

    starts = jnp.array(_starts(problem))
    phases = []
    for optimiser, step, rounds, share in ((adam, adam_step, 10, 0.3), (lbfgs, lbfgs_step, 50, 1)):
        loop = jax.jit(lambda carry, step=step: jax.lax.fori_loop(0, steps, step, carry))
        jax.block_until_ready(loop(loop((starts[0], optimiser.init(starts[0])))))
        phases.append((optimiser, loop, rounds, share))

    began = time.process_time()
    for layers in starts:
        own_start, best = time.process_time(), np.inf
        for optimiser, loop, rounds, share in phases:
            carry = layers, optimiser.init(layers)
            for _ in range(rounds):
                carry = jax.block_until_ready(loop(carry))
                layers = carry[0]
                value = float(optax.tree.get(carry[1], "value", default=np.nan))
                if value >= best or time.process_time() - own_start > share * cap / 4:
                    break
                best = min(best, value)
        yield time.process_time() - began, Net(problem.architecture, np.array(layers).ravel())
        if time.process_time() - began > cap:
            return
