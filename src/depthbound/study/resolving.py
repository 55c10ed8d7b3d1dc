"""From the values that a user gave to a case that can run, or to the reason why it cannot."""

from collections.abc import Mapping
from typing import Any

from depthbound import limits
from depthbound.errors import DepthboundError
from depthbound.model.tasks import task_for
from depthbound.study import estimates
from depthbound.study.case import Case
from depthbound.study.defaults import Dimensions, rules
from depthbound.study.plugins import NO_PARTS, Parts
from depthbound.training import solvers

_MOST_WEIGHTS = {
    "native": limits.WEIGHTS,
    "adam": limits.ADAM_WEIGHTS,
    "ipopt": limits.IPOPT_WEIGHTS,
}


def resolve(given: Mapping[str, Any], data: Dimensions, own: Parts = NO_PARTS) -> Case:
    """Fill in the defaults, choose the solver, and reset the axes that do not apply."""
    values: dict[str, Any] = dict(Case._field_defaults) | dict(given) | own.digests_for(given)
    for name, rule in rules(values["head"]).items():
        if name not in given:
            values[name] = rule(values, data)
    case = Case(**values)
    _check_fit(case, data)
    if case.is_learned:
        outputs = task_for(data.classes, case.loss.error).outputs
        case = case._replace(input_count=data.features, output_count=outputs)
    else:
        _check_fixed_head(case, data)
    try:
        solver = solvers.choose(case.solver, case.architecture, case.cost, case.loss)
    except DepthboundError as error:
        raise DepthboundError(f"{error}. The case is {case.describe()}") from None
    case = case._replace(solver=solver)
    if solver != "adam" or not case.is_validated:
        case = case.reset("stopping", "bins")
    if solver == "ipopt" and case.is_smooth:  # one start, with no search
        case = case.reset("effort")
        case = case.reset("search_seed") if case.architecture.is_plain else case
    if case.loss.is_constraint:
        case = case.reset("loss_weight")
    _check_size(case)
    return case


def _check_fixed_head(case: Case, data: Dimensions) -> None:
    if not case.loss.error.is_difference:
        raise DepthboundError(f"terminal: {case.terminal!r} needs 'head: learned'")
    if not case.depth:
        raise DepthboundError("depth: 0 needs 'head: learned', or there is nothing to train")
    if case.width < (least := data.least_width(case.loss)):
        raise DepthboundError(
            f"width: {case.width} should be at least {least}, to hold {data.features} features and "
            "the targets. 'head: learned' takes any width"
        )


def _check_fit(case: Case, data: Dimensions) -> None:
    if not case.loss.error.is_difference and not data.classes:
        raise DepthboundError(f"terminal: {case.terminal!r} needs classes; use 'squared'")
    if data.rows and not data.classes <= case.samples <= data.rows:
        raise DepthboundError(
            f"samples: {case.samples} should be from {data.classes} (one per class) to "
            f"{data.rows} (the training rows of {case.dataset!r})"
        )


def _check_size(case: Case) -> None:
    for size, limit, what in (
        (case.weight_count, _MOST_WEIGHTS[case.solver], f"weights with solver {case.solver}"),
        (case.output_entries, limits.OUTPUT_ENTRIES, "output entries"),
        (estimates.memory(case), limits.CASE_BYTES, f"bytes of memory with solver {case.solver}"),
    ):
        if size > limit:
            raise DepthboundError(
                f"depth {case.depth}, width {case.width} and {case.samples} samples need "
                f"{size:,} {what}; the limit is {limit:,}"
            )


def check_inputs(case: Case) -> None:
    if (entries := case.samples * case.input_count) > limits.INPUT_ENTRIES:
        raise DepthboundError(
            f"{case.dataset}: {case.samples:,} rows of {case.input_count:,} inputs are {entries:,} "
            f"entries, and the limit is {limits.INPUT_ENTRIES:,}. Each category is an input. Use "
            "fewer 'samples', or 'ignore' some columns of text"
        )
